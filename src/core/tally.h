/* Counters that each thread keeps for itself, so that counting shares no cache line. */
#pragma once

#include "core/base.h"

#include <stdatomic.h>

struct kt_counter {
    uint32_t slot;
    uint64_t baseline;        /* Its sum at the last reset. Needs the core lock. */
    _Atomic uint64_t spilled; /* From threads that had no memory for a slot of their own. */
};

/* These exist from the start. Others get their slot from kt_counter_init(). */
extern struct kt_counter kt_launch_counter, kt_expected_ns_counter, kt_wait_ns_counter;

/* Any thread. Returns this thread's new sum. */
uint64_t kt_counter_add(struct kt_counter *counter, uint64_t amount);

/* These need the core lock. A counter that is still all zero works, but shares its cache line. */
void kt_counter_init(struct kt_counter *counter);
uint64_t kt_counter_read(struct kt_counter *counter);
void kt_counter_reset(struct kt_counter *counter);
