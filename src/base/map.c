#include "base/map.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct slot {
    _Atomic uint64_t key;
    _Atomic(void *) value; /* NULL in a free slot. */
};

struct kt_map_table {
    /* A reader may still be in an outgrown table. Together they are smaller than this one. */
    struct kt_map_table *outgrown;
    size_t mask;
    struct slot slots[];
};

enum { FIRST_SLOTS = 16 };

static pthread_mutex_t writers = PTHREAD_MUTEX_INITIALIZER;

void kt_map_lock_writers(void)
{
    pthread_mutex_lock(&writers);
}

void kt_map_unlock_writers(void)
{
    pthread_mutex_unlock(&writers);
}

static size_t home_of(const struct kt_map_table *table, uint64_t key)
{
    return (size_t)(((key ^ (key >> 32)) * UINT64_C(0x9e3779b97f4a7c15)) >> 32) & table->mask;
}

/* The key's slot, or else the free one where it belongs. */
static inline struct slot *probe(struct kt_map_table *table, uint64_t key, void **value)
{
    for (size_t at = home_of(table, key);; at = (at + 1) & table->mask) {
        struct slot *slot = &table->slots[at];
        *value = slot->value;
        if (!*value || slot->key == key)
            return slot;
    }
}

static void fill(struct slot *slot, uint64_t key, void *value)
{
    slot->key = key;
    slot->value = value;
}

/* False when a removal moved entries meanwhile: the version is odd then, and differs afterwards. */
static inline bool try_get(struct kt_map *map, uint64_t key, void **value)
{
    unsigned version = map->version;
    struct kt_map_table *table = map->table;

    *value = NULL;
    if (table)
        probe(table, key, value);
    return version % 2 == 0 && map->version == version;
}

static KT_RARE void *get_after_removal(struct kt_map *map, uint64_t key)
{
    void *value;
    while (!try_get(map, key, &value))
        sched_yield();
    return value;
}

void *kt_map_get(struct kt_map *map, uint64_t key)
{
    void *value;
    return try_get(map, key, &value) ? value : get_after_removal(map, key);
}

static bool grow(struct kt_map *map)
{
    struct kt_map_table *old = map->table;
    size_t slots = old ? 2 * (old->mask + 1) : FIRST_SLOTS;
    struct kt_map_table *table = calloc(1, sizeof *table + slots * sizeof(struct slot));
    if (!table)
        return false;

    table->outgrown = old;
    table->mask = slots - 1;
    for (size_t i = 0; old && i <= old->mask; i++) {
        struct slot *slot = &old->slots[i];
        void *unused;
        if (slot->value)
            fill(probe(table, slot->key, &unused), slot->key, slot->value);
    }
    map->table = table;
    return true;
}

static bool put(struct kt_map *map, uint64_t key, void *value)
{
    struct kt_map_table *table = map->table;
    bool has_room = (table && map->count <= table->mask / 2) || kt_map_get(map, key) || grow(map);
    if (has_room) {
        void *before;
        fill(probe(map->table, key, &before), key, value);
        map->count += !before;
    }
    return has_room;
}

bool kt_map_put(struct kt_map *map, uint64_t key, void *value)
{
    if (map->is_private)
        return put(map, key, value);

    kt_map_lock_writers();
    bool has_room = put(map, key, value);
    kt_map_unlock_writers();
    return has_room;
}

/* Moves later entries back, so that no probe stops early at the freed slot. */
static void close_gap(struct kt_map_table *table, size_t gap)
{
    for (size_t at = (gap + 1) & table->mask; table->slots[at].value; at = (at + 1) & table->mask) {
        struct slot *slot = &table->slots[at];
        if (((at - home_of(table, slot->key)) & table->mask) >= ((at - gap) & table->mask)) {
            fill(&table->slots[gap], slot->key, slot->value);
            gap = at;
        }
    }
    table->slots[gap].value = NULL;
}

void *kt_map_remove(struct kt_map *map, uint64_t key)
{
    void *value = NULL;

    kt_map_lock_writers();
    struct kt_map_table *table = map->table;
    struct slot *slot = table ? probe(table, key, &value) : NULL;
    if (value) {
        map->version++;
        close_gap(table, (size_t)(slot - table->slots));
        map->version++;
        map->count--;
    }
    kt_map_unlock_writers();
    return value;
}

void kt_map_free(struct kt_map *map)
{
    for (struct kt_map_table *table = map->table, *next; table; table = next) {
        next = table->outgrown;
        free(table);
    }
    map->table = NULL;
    map->count = 0;
}

void kt_map_free_all(struct kt_map *map, void (*free_value)(void *value))
{
    struct kt_map_table *table = map->table;
    for (size_t i = 0; table && i <= table->mask; i++)
        if (table->slots[i].value)
            free_value(table->slots[i].value);
    kt_map_free(map);
}
