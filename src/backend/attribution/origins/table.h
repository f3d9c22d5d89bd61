/* Numbers distinct things from 1, by their hashes, and keeps them until exit. Any thread. Only
 * adding takes a lock, which is core's. */
#pragma once

#include "base/map.h"

struct kt_table {
    void **items; /* By number. */
    uint32_t limit;
    _Atomic uint32_t last;
    struct kt_map by_hash;
};

/* The initializer of a table at file scope. */
#define KT_TABLE(limit)                  \
    {                                    \
        (void * [(limit) + 1]){0}, limit \
    }

/* 0 when there is none. */
static inline uint32_t kt_table_find(struct kt_table *table, uint64_t hash)
{
    return (uint32_t)(uintptr_t)kt_map_get(&table->by_hash, hash);
}

/* Adds a copy of the item, unless its hash is there. 0, with a note, when there is no room. */
uint32_t kt_table_intern(struct kt_table *table, uint64_t hash, const void *item, size_t bytes);

/* For what may come without end, and must leave room for the rest. */
static inline bool kt_table_is_half_full(const struct kt_table *table)
{
    return table->last >= table->limit / 2;
}
