/* The live profile as a whole: its start, its backends, snapshots of it, and resets. */
#pragma once

#include "core/model/profile.h"

#include <stdatomic.h>

/* A backend, as the report writer sees it. Each function may be NULL. */
struct kt_source {
    /* Reads what has finished. Waits for work in flight until deadline_ns, on kt_now_ns()'s clock;
     * with 0 it does not wait. Any thread, so it must not count on a current context. */
    void (*collect)(uint64_t deadline_ns);
    /* Names this backend's rows in a snapshot, and may add notes. Calls no driver. Runs on a large
     * stack. When memory runs out it leaves a name as it was. */
    void (*describe)(struct kt_profile *profile);
    /* Whether work may be in flight, so that collecting could find a fault or a hang.
     * Async-signal-safe. */
    bool (*may_have_failed)(void);
    struct kt_source *next;
};

/* Any thread. The source must live until exit. Adding it again does nothing. */
void kt_session_add_source(struct kt_source *source);

/* `started` runs once for each API in each process, forked children too, on the thread that records
 * its first call. No lock of core is held, but the backend's may be, so it must not collect. */
void kt_session_on_first_call(void (*started)(void));

/* Whether this process has recorded a call. Async-signal-safe. */
bool kt_session_has_calls(void);

/* Whether any source says so. Async-signal-safe. */
bool kt_session_may_have_failed(void);

void kt_session_collect(uint64_t deadline_ns);

/* Copies the profile, named and filtered, without collecting first. Of `process` it fills only
 * the budget and the elapsed time. False means no memory, and leaves the profile empty.
 * Launches go on meanwhile: the rows are from different moments, and each adds up. */
bool kt_session_snapshot(struct kt_profile *profile);

/* Forgets every call, reading and note, up to its return. A forked child does so by itself. */
void kt_session_reset(void);

/* The bit of kt_epoch that is set during a reset. */
enum { KT_EPOCH_RESETTING = 1 };

/* For record.c, which reads these two at every launch. */
extern _Atomic uint32_t kt_epoch;      /* Goes up as each reset begins, and as it ends. */
extern atomic_uint kt_apis_with_calls; /* A bit for each enum kt_api. */
/* Without the core lock, when the API's bit is not yet set. */
void kt_session_first_call(enum kt_api api);
