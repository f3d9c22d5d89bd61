/* Handles: making, checking and reusing them. */
#include "driver/fake.h"

#include <string.h>

/* How many destroyed objects wait before a handle returns, where it should not return soon. */
enum { QUARANTINE = 4096, CACHE_LINE = 64 };

const char *const kind_names[KIND_COUNT] = {"context", "stream", "event", "module",
                                            "kernel",  "graph",  "node",  "executable"};

static struct pool {
    struct object *all;
    struct object *reusable; /* The last one destroyed comes first. */
    struct object *oldest, *newest;
    size_t quarantined;
} pools[KIND_COUNT];

void *zeroed(size_t bytes)
{
    void *memory = calloc(1, bytes ? bytes : 1);
    if (!memory)
        misuse("out of memory");
    return memory;
}

void *make_room(void *items, size_t count, size_t *room, size_t item_bytes)
{
    if (count < *room)
        return items;
    *room = *room ? *room * 2 : 4;
    items = reallocarray(items, *room, item_bytes);
    if (!items)
        misuse("out of memory");
    return items;
}

/* The program's handles return at once, to mislead the profiler. The profiler's stay dead for
 * long, so that a late use shows. */
static bool is_reused_at_once(bool profilers)
{
    return !profilers && !settings.no_reuse;
}

static struct object *take_slot(enum kind kind, size_t bytes)
{
    struct pool *pool = &pools[kind];
    struct object *object = pool->reusable;
    if (object && is_reused_at_once(thread.profiler)) {
        pool->reusable = object->next_free;
        return object;
    }
    if (pool->quarantined > QUARANTINE) {
        object = pool->oldest;
        pool->oldest = object->next_free;
        pool->quarantined--;
        return object;
    }
    object = aligned_alloc(CACHE_LINE, (bytes + CACHE_LINE - 1) / CACHE_LINE * CACHE_LINE);
    if (!object)
        misuse("out of memory");
    object->next_of_kind = pool->all;
    pool->all = object;
    return object;
}

void *object_new(enum kind kind, size_t bytes, CUcontext context)
{
    static uint64_t serials;

    struct object *object = take_slot(kind, bytes);
    struct object *next = object->next_of_kind;
    memset(object, 0, bytes);
    *object = (struct object){kind, true, thread.profiler, ++serials, context, next};
    return object;
}

void object_free(void *handle)
{
    struct object *object = handle;
    struct pool *pool = &pools[object->kind];
    object->alive = false;
    if (is_reused_at_once(object->profilers)) {
        object->next_free = pool->reusable;
        pool->reusable = object;
        return;
    }
    object->next_free = NULL;
    *(pool->quarantined++ ? &pool->newest->next_free : &pool->oldest) = object;
    pool->newest = object;
}

CUresult object_check(const void *handle, enum kind kind)
{
    const struct object *object = handle;
    if (!object || object->kind != kind)
        return kind >= GRAPH ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_INVALID_HANDLE;
    if (!object->alive)
        misuse("the %s was destroyed", kind_names[kind]);
    return CUDA_SUCCESS;
}

void *object_next(enum kind kind, const void *previous)
{
    struct object *object =
        previous ? ((const struct object *)previous)->next_of_kind : pools[kind].all;
    while (object && !object->alive)
        object = object->next_of_kind;
    return object;
}

bool is_profilers(const void *handle)
{
    return (uintptr_t)handle > (uintptr_t)CU_STREAM_PER_THREAD &&
           ((const struct object *)handle)->profilers;
}
