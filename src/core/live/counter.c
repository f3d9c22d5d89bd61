#include "core/live/counter.h"

#include <pthread.h>
#include <stdlib.h>

enum { NO_SLOT, LAUNCHES, EXPECTED_NS, WAIT_NS, DROPPED_ENTRIES, FIRST_FREE_SLOT };

struct kt_counter kt_launch_counter = {LAUNCHES}, kt_expected_ns_counter = {EXPECTED_NS},
                  kt_wait_ns_counter = {WAIT_NS}, kt_dropped_entry_counter = {DROPPED_ENTRIES};

static _Atomic(struct kt_shard *) shards;
static struct kt_shard no_shard;
KT_THREAD_LOCAL struct kt_shard *kt_own_shard = &no_shard;
static pthread_key_t thread_end;
static bool has_thread_end;

static void leave_shard(void *shard)
{
    kt_own_shard = &no_shard;
    ((struct kt_shard *)shard)->taken = false;
}

static void watch_thread_ends(void)
{
    has_thread_end = pthread_key_create(&thread_end, leave_shard) == 0;
}

static struct kt_shard *take_shard(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct kt_shard *shard = shards;

    while (shard && atomic_exchange(&shard->taken, true))
        shard = shard->next;
    if (!shard) {
        shard = calloc(1, sizeof *shard);
        if (!shard)
            return &no_shard;
        shard->taken = true;
        shard->next = shards;
        while (!atomic_compare_exchange_weak(&shards, &shard->next, shard))
            ;
    }
    pthread_once(&once, watch_thread_ends);
    if (has_thread_end)
        pthread_setspecific(thread_end, shard);
    return shard;
}

_Atomic uint64_t *kt_shard_make_page(uint32_t page)
{
    if (kt_own_shard == &no_shard)
        kt_own_shard = take_shard();
    if (kt_own_shard == &no_shard)
        return NULL;
    if (!kt_own_shard->pages[page])
        kt_own_shard->pages[page] = calloc(KT_PAGE_SLOTS, sizeof(uint64_t));
    return kt_own_shard->pages[page];
}

void kt_counter_init(struct kt_counter *counter)
{
    static uint32_t next_slot = FIRST_FREE_SLOT;
    if (next_slot < KT_SHARD_PAGES * KT_PAGE_SLOTS)
        counter->slot = next_slot++;
}

uint64_t kt_counter_read(struct kt_counter *counter)
{
    uint64_t sum = counter->spilled;
    for (struct kt_shard *shard = shards; shard; shard = shard->next) {
        _Atomic uint64_t *page = shard->pages[counter->slot / KT_PAGE_SLOTS];
        if (page)
            sum += page[counter->slot % KT_PAGE_SLOTS];
    }
    return sum - counter->baseline;
}

void kt_counter_reset(struct kt_counter *counter)
{
    counter->baseline += kt_counter_read(counter);
}
