#include "backend/cuda/function.h"

#include "base/map.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

/* Rewritten in place when it has expired, since readers take no lock. */
struct entry {
    _Atomic uint64_t generation;
    _Atomic(struct kt_kernel *) kernel;
    _Atomic(CUfunction) loaded;
};

static struct kt_map entries, given_names;
_Atomic uint64_t kt_function_generation = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void kt_functions_expire(void)
{
    kt_function_generation++;
}

static void keep_name(const void *handle, const char *name)
{
    char *copy = name ? strdup(name) : NULL;
    free(kt_map_remove(&given_names, (uintptr_t)handle));
    if (copy && !kt_map_put(&given_names, (uintptr_t)handle, copy))
        free(copy);
}

void kt_function_was_named(const void *handle, const char *name)
{
    if (kt_driver.cuFuncGetName)
        return;
    pthread_mutex_lock(&lock);
    keep_name(handle, name);
    pthread_mutex_unlock(&lock);
}

void kt_function_was_derived(CUfunction handle, CUkernel from)
{
    if (kt_driver.cuFuncGetName)
        return;
    pthread_mutex_lock(&lock);
    keep_name(handle, kt_map_get(&given_names, (uintptr_t)from));
    pthread_mutex_unlock(&lock);
}

/* On a driver with no cuFuncLoad, asking for these loads the code too. */
static bool read_resources(struct kt_resources *resources, CUfunction function)
{
    int registers, shared_bytes, local_bytes;

    if (!KT_CALL(cuFuncGetAttribute, &registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function) ||
        !KT_CALL(cuFuncGetAttribute, &shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                 function) ||
        !KT_CALL(cuFuncGetAttribute, &local_bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function))
        return false;
    *resources = (struct kt_resources){true, (uint32_t)registers, (uint32_t)shared_bytes,
                                       (uint32_t)local_bytes};
    return true;
}

/* Nothing says which of the two kinds a handle is, but each kind's functions refuse the other. */
static CUfunction ask_driver(struct kt_kernel_key *key, CUfunction handle)
{
    CUfunction function = handle;
    const char *name;

    if (!read_resources(&key->resources, function) &&
        !(KT_CALL(cuKernelGetFunction, &function, (CUkernel)handle) &&
          read_resources(&key->resources, function)))
        function = NULL;
    if (function && kt_driver.cuFuncLoad)
        kt_driver.cuFuncLoad(function);
    if (KT_CALL(cuFuncGetName, &name, function ? function : handle) ||
        KT_CALL(cuKernelGetName, &name, (CUkernel)handle))
        key->symbol = name;
    return function;
}

static void remember(uint64_t map_key, uint64_t seen_in, struct kt_function function)
{
    struct entry *entry = kt_map_get(&entries, map_key);
    if (!entry) {
        entry = calloc(1, sizeof *entry);
        if (!entry || !kt_map_put(&entries, map_key, entry)) {
            free(entry);
            return;
        }
    }
    entry->kernel = function.kernel;
    entry->loaded = function.loaded;
    entry->generation = seen_in;
}

static KT_APART struct kt_function resolve(struct kt_cuda_context *context, CUfunction handle,
                                           uint64_t map_key)
{
    struct kt_kernel_key key = {.api = KT_API_CUDA, .device = context->device};
    struct kt_function function = {0};
    uint64_t seen_in = kt_function_generation;
    struct kt_context_guard guard;

    if (handle && kt_context_guard_begin(&guard, context->handle)) {
        function.loaded = ask_driver(&key, handle);
        kt_context_guard_end(&guard);
    }

    pthread_mutex_lock(&lock);
    if (!key.symbol)
        key.symbol = kt_map_get(&given_names, (uintptr_t)handle);
    /* With no name the handle is most likely bad, and may be a good one's later. */
    bool named = key.symbol;
    if (!named)
        key.symbol = KT_UNNAMED_KERNEL;
    function.kernel = kt_kernel_get(&key);
    struct entry *expired = kt_map_get(&entries, map_key);
    function.is_new = named && (!expired || expired->kernel != function.kernel);
    if (named)
        remember(map_key, seen_in, function);
    pthread_mutex_unlock(&lock);
    return function;
}

struct kt_function kt_function_get(struct kt_cuda_context *context, CUfunction handle)
{
    uint64_t map_key = kt_function_key(context, handle);
    struct entry *entry = kt_map_get(&entries, map_key);
    if (entry && entry->generation == kt_function_generation)
        return (struct kt_function){entry->kernel, entry->loaded};
    return resolve(context, handle, map_key);
}

static double occupancy_of(const struct kt_cuda_context *context, CUfunction function,
                           const struct kt_dims *dims)
{
    uint64_t threads = (uint64_t)dims->block[0] * dims->block[1] * dims->block[2];
    uint64_t warp = context->warp_threads;
    struct kt_context_guard guard;
    int blocks;

    if (!function || !threads || !warp || threads > context->multiprocessor_threads ||
        !kt_context_guard_begin(&guard, context->handle))
        return 0;
    bool known = KT_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function,
                         (int)threads, dims->shared_bytes);
    kt_context_guard_end(&guard);

    uint64_t whole_warps = (threads + warp - 1) / warp * warp;
    return known ? blocks * (double)whole_warps / context->multiprocessor_threads : 0;
}

struct kt_shape *kt_function_shape(struct kt_cuda_context *context, struct kt_function function,
                                   const struct kt_dims *dims)
{
    struct kt_shape *shape = kt_shape_get(function.kernel, dims);
    if (kt_shape_claim_occupancy(shape))
        kt_shape_set_occupancy(shape, occupancy_of(context, function.loaded, dims));
    return shape;
}

void kt_functions_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    kt_functions_expire();
}
