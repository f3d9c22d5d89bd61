/* A map from 64-bit keys to pointers, for handles and hashes. Lookups take no lock and write no
 * shared memory, so launching threads do not slow each other. Any thread; safe across fork. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>

struct kt_map_table;

/* All zero is an empty map. */
struct kt_map {
    _Atomic(struct kt_map_table *) table;
    atomic_uint version;
    size_t count;
    /* Only one thread uses it, so kt_map_put() takes no lock: while a large map grows, as in a
     * report, other maps can change. */
    bool is_private;
};

/* NULL when the key is absent. The map does not keep a value alive: its owner must. */
void *kt_map_get(struct kt_map *map, uint64_t key);

/* Adds or replaces; value is not NULL. False means no memory, and the map is as it was. */
bool kt_map_put(struct kt_map *map, uint64_t key, void *value);

/* Returns the value that the key had, or NULL. */
void *kt_map_remove(struct kt_map *map, uint64_t key);

/* Frees the table but no value. No other thread may be using the map. */
void kt_map_free(struct kt_map *map);

/* Passes each value to free_value, then does kt_map_free(). */
void kt_map_free_all(struct kt_map *map, void (*free_value)(void *value));

/* Held across fork by the session, so that the child inherits no half-made change. */
void kt_map_lock_writers(void);
void kt_map_unlock_writers(void);
