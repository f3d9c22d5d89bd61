#include "backend/attribution/origins/memo.h"

#include <stdatomic.h>

enum { BUCKETS = 4096, WAYS = 8, VALUE_BITS = 20 };

/* A word has the top of its key and its value, so a race can lose an entry but not mix two. */
static _Alignas(64) _Atomic uint64_t buckets[BUCKETS][WAYS];

uint32_t kt_memo_get(uint64_t key)
{
    for (size_t way = 0; way < WAYS; way++) {
        uint64_t word = buckets[key % BUCKETS][way];
        if (word >> VALUE_BITS == key >> VALUE_BITS)
            return word & ((1U << VALUE_BITS) - 1);
    }
    return 0;
}

void kt_memo_put(uint64_t key, uint32_t value)
{
    _Atomic uint64_t *bucket = buckets[key % BUCKETS];

    for (size_t way = WAYS - 1; way > 0; way--)
        atomic_store_explicit(&bucket[way], bucket[way - 1], memory_order_release);
    atomic_store_explicit(bucket, key >> VALUE_BITS << VALUE_BITS | value, memory_order_release);
}
