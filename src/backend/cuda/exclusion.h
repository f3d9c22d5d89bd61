/* Keeps other threads' launches from landing between a timed launch's events. As with a
 * reader-writer lock, untimed launches share a stream and a timed one has it alone. Every wait is
 * short and bounded: past it the launch goes ahead, and the reading is dropped. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

/* One for each lane, so several streams may use the same. */
struct kt_exclusion {
    _Atomic uint64_t holder; /* A stream's key, or 0. */
    atomic_bool disturbed;
};

/* Tells streams apart. Each thread's per-thread stream has its own. Never 0. */
uint64_t kt_stream_key(CUcontext context, CUstream stream);

/* Around a launch that is not timed. They write only the calling thread's own cache line. */
void kt_exclusion_share(struct kt_exclusion *exclusion, uint64_t stream);
void kt_exclusion_unshare(void);

/* Around a timed launch. If acquiring fails, launch untimed. Releasing returns whether the stream
 * was the caller's alone throughout. */
bool kt_exclusion_acquire(struct kt_exclusion *exclusion, uint64_t stream);
bool kt_exclusion_release(struct kt_exclusion *exclusion);

/* For a forked child, which has none of the other threads. */
void kt_exclusion_forget(void);
