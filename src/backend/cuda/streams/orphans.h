/* An orphan is the work of a stream that was destroyed before it had finished. The driver gives
 * that stream's resources to a later one, whose programmatic launches can then wait for the orphan.
 */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

enum { KT_ORPHAN_EVENTS = 64 };

/* One context's. They are numbered from 1, and all zero is none. */
struct kt_orphans {
    _Atomic uint64_t count;
    _Atomic uint64_t finished; /* All up to this one are known to have. */
    /* Each event was recorded behind the orphan with that number. */
    struct kt_orphan_event {
        CUevent handle;
        uint64_t number;
    } events[KT_ORPHAN_EVENTS];
};

/* The next two need the context's idle lock. With a NULL stream, the work cannot be followed, and
 * counts as running until the program waits for the whole context. */
void kt_orphans_add(struct kt_orphans *orphans, CUcontext context, CUstream stream);
bool kt_orphans_have_finished(struct kt_orphans *orphans, CUcontext context, uint64_t up_to);

/* After a wait for the whole context. Any thread. */
static inline void kt_orphans_finish_all(struct kt_orphans *orphans)
{
    orphans->finished = orphans->count;
}
