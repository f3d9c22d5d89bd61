/* Keeps other threads' launches from landing between a timed launch's stamps. As with a
 * reader-writer lock, untimed launches share a stream and a timed one has it alone. Every wait is
 * short and bounded: past it the launch goes ahead, and the reading is dropped. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

/* One for each stream. */
struct kt_exclusion {
    _Atomic uint64_t holder; /* A stream's key, or 0. */
    atomic_bool disturbed;
};

/* Threads are numbered from 1 at their first launch, and no number is given twice. */
uint64_t kt_launching_thread_number(void);
bool kt_only_this_thread_has_launched(void);

/* Around a launch that is not timed. They write only the calling thread's own cache line. */
void kt_exclusion_share(struct kt_exclusion *exclusion, uint64_t stream);
void kt_exclusion_unshare(void);

/* Around a timed launch. If acquiring fails, launch untimed. Until the release, `disturbed` tells
 * whether another thread has gone ahead all the same. */
bool kt_exclusion_acquire(struct kt_exclusion *exclusion, uint64_t stream);
void kt_exclusion_release(struct kt_exclusion *exclusion);

/* Whether another thread is inside a launch that is not timed. */
bool kt_exclusion_others_are_launching(void);

/* For a forked child, which has none of the other threads. */
void kt_exclusion_forget(void);
