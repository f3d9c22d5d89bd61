/* A device's timestamps: what they cost, and where they lie on the host's clock.
 * Changes need the lock of pending.c. The costs may be read from any thread. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>

enum { KT_VK_COST_SAMPLES = 31 };

/* The median of the latest measurements; a guess until there is one. */
struct kt_vk_cost {
    _Atomic float ns;
    _Atomic uint64_t sample_count;
    float samples[KT_VK_COST_SAMPLES];
};

struct kt_vk_clock {
    double period_ns;
    uint64_t mask;           /* The bits that all of the device's queues have. */
    struct kt_vk_cost stamp; /* What an empty pair reads: the offset, and one timestamp's cost. */
    struct kt_vk_cost block; /* Resetting a block of queries and copying out its results. */
    atomic_uint blocks_opened;
    uint64_t anchor_ticks, anchor_ns; /* One moment on both clocks; 0 ns before the first. */
};

void kt_vk_clock_init(struct kt_vk_clock *clock, double period_ns, uint64_t mask);
void kt_vk_cost_add(struct kt_vk_cost *cost, double ns);

/* The host's time at a timestamp, which is known to lie between the two bounds. */
uint64_t kt_vk_clock_place(struct kt_vk_clock *clock, uint64_t ticks, uint64_t earliest_ns,
                           uint64_t latest_ns);
