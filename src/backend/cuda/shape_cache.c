#include "backend/cuda/shape_cache.h"

#include "backend/cuda/function.h"
#include "base/map.h"

enum { MAX_ENTRIES = 32768 };

struct entry {
    _Alignas(32) uint64_t key; /* Constant once it is in the map. */
    _Atomic uint64_t generation;
    _Atomic(struct kt_shape *) shape;
    _Atomic(struct entry *) next; /* The one that last came after it on some thread. */
};

static struct kt_map entries;
static struct entry pool[MAX_ENTRIES];
static atomic_uint entry_count;
/* A launch that finds this set is not cached, which only costs time. */
static atomic_bool editing;
static KT_THREAD_LOCAL uint64_t history;
static KT_THREAD_LOCAL struct entry *previous;

/* Field by field: a wider load of fields just stored one by one would stall. */
static uint64_t hash_launch(uint64_t function, const struct kt_dims *dims)
{
    uint64_t sum = function * UINT64_C(0x8cb92ba72f3d8dd7) +
                   dims->grid[0] * UINT64_C(0xd6e8feb86659fd93) +
                   dims->grid[1] * UINT64_C(0xa0761d6478bd642f) +
                   dims->grid[2] * UINT64_C(0xe7037ed1a0b428db) +
                   dims->block[0] * UINT64_C(0x8ebc6af09c88c6e3) +
                   dims->block[1] * UINT64_C(0x589965cc75374cc3) +
                   dims->block[2] * UINT64_C(0xc2b2ae3d27d4eb4f) +
                   dims->shared_bytes * UINT64_C(0xbf58476d1ce4e5b9);
    return sum ^ sum >> 29;
}

static void keep_entry(uint64_t key, uint64_t generation, struct kt_shape *shape)
{
    if ((entry_count == MAX_ENTRIES && !kt_map_get(&entries, key)) ||
        atomic_exchange(&editing, true))
        return;

    struct entry *entry = kt_map_get(&entries, key);
    if (!entry && entry_count < MAX_ENTRIES) {
        pool[entry_count].key = key;
        if (kt_map_put(&entries, key, &pool[entry_count]))
            entry = &pool[entry_count++];
    }
    if (entry) {
        entry->shape = shape;
        entry->generation = generation;
    }
    editing = false;
}

static KT_APART struct kt_shape *look_up_and_cache(struct kt_cuda_context *context,
                                                   CUfunction handle, const struct kt_dims *dims,
                                                   uint64_t before, uint64_t key, bool *is_new)
{
    uint64_t generation = kt_function_generation;
    struct kt_function function = kt_function_get(context, handle);
    struct kt_shape *shape = kt_function_shape(context, function, dims);
    struct kt_shape *variant = kt_shape_variant(shape, before);
    *is_new = function.is_new;
    if (variant && function.loaded)
        keep_entry(key, generation, variant);
    return variant ? variant : shape;
}

static KT_APART struct entry *find_and_link(uint64_t key)
{
    struct entry *entry = kt_map_get(&entries, key);
    if (entry && previous)
        atomic_store_explicit(&previous->next, entry, memory_order_release);
    return entry;
}

/* A step evicts what the last one's launches used, and each miss would wait for the one before.
 * Launches repeat in order, so every line that is read here was asked for one launch ago. */
static inline void prefetch_successors(const struct entry *entry)
{
    const struct entry *first = entry->next, *second = first ? first->next : NULL;
    const struct kt_shape *near = first ? first->shape : NULL, *far = second ? second->shape : NULL;

    if (near && far) {
        kt_shape_prefetch_cell(near);
        kt_shape_prefetch(far);
        __builtin_prefetch(second->next);
    }
}

struct kt_shape *kt_shape_cache_get(struct kt_cuda_context *context, CUfunction handle,
                                    const struct kt_dims *dims, bool *is_new)
{
    uint64_t launch = hash_launch(kt_function_key(context, handle), dims);
    uint64_t before = history;
    uint64_t key = launch + before * UINT64_C(0x9e3779b97f4a7c15);

    history = kt_history_after(before, launch);
    *is_new = false;
    struct entry *entry = previous ? previous->next : NULL;
    if (!entry || entry->key != key)
        entry = find_and_link(key);
    previous = entry;
    if (!entry || entry->generation != kt_function_generation)
        return look_up_and_cache(context, handle, dims, before, key, is_new);
    prefetch_successors(entry);
    return entry->shape;
}
