/* Keeps other threads' launches from landing between a timed launch's events. The timed launch
 * takes the stream's turn, and the others wait for it. Every wait is short and bounded: past it
 * the launch goes ahead, and the reading is dropped. */
#pragma once

#include "backend/cuda/driver.h"

#include <stdatomic.h>

/* Streams may share one. */
struct kt_turn {
    _Atomic uint64_t holder; /* A stream's key, or 0. */
    atomic_bool disturbed;
};

/* Tells streams apart. Each thread's per-thread stream has its own. Never 0. */
uint64_t kt_stream_key(CUcontext context, CUstream stream);

/* Around a launch that is not timed. They write only the calling thread's own cache line. */
void kt_turn_pass_begin(struct kt_turn *turn, uint64_t stream);
void kt_turn_pass_end(void);

/* Around a timed launch. After false from the first, pass instead. The second returns whether the
 * stream was the caller's alone throughout. */
bool kt_turn_take(struct kt_turn *turn, uint64_t stream);
bool kt_turn_release(struct kt_turn *turn);

/* For a forked child, which has none of the other threads. */
void kt_turns_forget(void);
