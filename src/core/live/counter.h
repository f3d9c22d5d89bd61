/* Counters that each thread keeps for itself, so that counting shares no cache line. */
#pragma once

#include "base/base.h"
#include "core/model/bounds.h"

#include <stdatomic.h>

struct kt_counter {
    uint32_t slot;
    uint64_t baseline;        /* Its sum at the last reset. */
    _Atomic uint64_t spilled; /* From threads that had no memory for a slot of their own. */
};

/* These exist from the start. Others get their slot from kt_counter_init(). */
extern struct kt_counter kt_launch_counter, kt_expected_ns_counter, kt_wait_ns_counter,
    kt_dropped_entry_counter;

enum {
    KT_PAGE_SLOTS = 512,
    KT_SHARD_PAGES =
        (2 * KT_MAX_KERNELS + KT_MAX_SHAPES + KT_MAX_VARIANTS + KT_MAX_CELLS + 2 * KT_MAX_SCOPES) /
            KT_PAGE_SLOTS +
        1,
};

/* One thread's part of every counter. A thread that ends leaves it to the next that starts. */
struct kt_shard {
    struct kt_shard *next;
    atomic_bool taken;
    struct kt_journal *journal; /* Only its owner may read this. */
    _Atomic(_Atomic uint64_t *) pages[KT_SHARD_PAGES];
};

/* Never NULL: a thread that has none of its own has one that stays empty. */
extern KT_THREAD_LOCAL struct kt_shard *kt_own_shard;

/* NULL when there is no memory. */
KT_RARE _Atomic uint64_t *kt_shard_make_page(uint32_t page);

/* Any thread. Returns this thread's new sum. Inline, since every launch does it three times. */
static inline uint64_t kt_counter_add(struct kt_counter *counter, uint64_t amount)
{
    uint32_t slot = counter->slot;
    _Atomic uint64_t *page = kt_own_shard->pages[slot / KT_PAGE_SLOTS];
    if (!page)
        page = kt_shard_make_page(slot / KT_PAGE_SLOTS);
    if (!page || !slot)
        return atomic_fetch_add(&counter->spilled, amount) + amount;

    /* Only this thread writes the slot, so a plain store will do. */
    uint64_t sum = page[slot % KT_PAGE_SLOTS] + amount;
    atomic_store_explicit(&page[slot % KT_PAGE_SLOTS], sum, memory_order_relaxed);
    return sum;
}

/* Needs the core lock. A counter that is still all zero works, but shares its cache line. */
void kt_counter_init(struct kt_counter *counter);

/* Each visits every thread's shard. A reset must not overlap another call for the same counter. */
uint64_t kt_counter_read(struct kt_counter *counter);
void kt_counter_reset(struct kt_counter *counter);
