/* Times a copy with a timing event on either side. A stamp is a kernel: it would wait for room on
 * the GPU, and hold up the kernels that the copy was to overlap. An event needs no room, and stays
 * with the copy engine. Any thread. No function here waits for the GPU. */
#pragma once

#include "backend/cuda/driver.h"
#include "core/live/record.h"

#include <pthread.h>

/* Few, since each event may take a place in a hardware queue. */
enum { KT_EVENT_PAIRS = 16 };

struct kt_event_pair {
    CUevent start, end;
    atomic_bool taken, pending;
    struct kt_ticket ticket;
    struct kt_reading reading; /* Until it is read, it starts when the first event was recorded. */
    uint64_t copies;           /* Between the events. */
    uint32_t submission;       /* From kt_record_submission(). */
};

/* One context's. */
struct kt_event_pairs {
    atomic_bool ready;
    _Atomic uint32_t pending;
    pthread_mutex_t lock; /* A reader's, which others only try. It guards the anchor. */
    CUevent anchor;       /* Events have no clock, so each start is measured from the last one. */
    uint64_t anchor_ns;
    struct kt_event_pair pool[KT_EVENT_PAIRS];
};

/* With the context current and idle. */
void kt_event_pairs_set_up(struct kt_event_pairs *pairs);

/* Records the first event. NULL, with a note, when it cannot. */
struct kt_event_pair *kt_event_pair_start(struct kt_event_pairs *pairs, CUstream stream);

/* Records the second. False, with a note, when it cannot. */
bool kt_event_pair_stop(struct kt_event_pair *pair, CUstream stream);

/* Gives the pair back. If it `has_reading` to come, its other fields have been filled in. */
void kt_event_pair_submit(struct kt_event_pairs *pairs, struct kt_event_pair *pair,
                          bool has_reading);

/* Records the readings that are in, which takes calls into the driver. */
void kt_event_pairs_read(struct kt_event_pairs *pairs);

/* Once the events are gone, or will never complete. Returns how many readings that lost. */
uint64_t kt_event_pairs_abandon(struct kt_event_pairs *pairs);
