#include "backend/cuda/function.h"

#include "backend/cuda/code/provenance.h"
#include "base/hash.h"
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

static struct kt_map entries;
_Atomic uint64_t kt_function_generation = 1;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void kt_functions_expire(void)
{
    kt_function_generation++;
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

/* Each kind's functions refuse the other, so only a handle of unknown provenance costs a failed
 * call. A CUkernel is the rarer of the two there. */
static CUfunction find_function(struct kt_resources *resources, CUfunction handle, bool is_kernel)
{
    CUfunction function;

    if (!is_kernel && read_resources(resources, handle))
        return handle;
    if (!KT_CALL(cuKernelGetFunction, &function, (CUkernel)handle))
        return is_kernel && read_resources(resources, handle) ? handle : NULL;
    kt_provenance_function_of_kernel(function, (CUkernel)handle, NULL);
    return read_resources(resources, function) ? function : NULL;
}

static CUfunction ask_driver(struct kt_kernel_key *key, CUfunction handle, bool is_kernel)
{
    CUfunction function = find_function(&key->resources, handle, is_kernel);
    const char *name;

    if (function && kt_driver.cuFuncLoad)
        kt_driver.cuFuncLoad(function);
    if (KT_CALL(cuFuncGetName, &name, function ? function : handle) ||
        KT_CALL(cuKernelGetName, &name, (CUkernel)handle))
        key->symbol = name;
    return function;
}

/* Resources count too: the image may be unknown, or compiled with other options. */
static uint32_t build_of(const struct kt_kernel_key *key, uint64_t image_hash)
{
    const struct kt_resources *resources = &key->resources;
    uint32_t sizes[] = {resources->registers, resources->static_shared_bytes,
                        resources->local_bytes};
    uint32_t build = (uint32_t)kt_hash_text(key->symbol, kt_hash(sizes, sizeof sizes, image_hash));
    return resources->known ? build + !build : 0;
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
    struct kt_provenance provenance = kt_provenance_of(handle);
    struct kt_context_guard guard;

    if (handle && kt_context_guard_begin(&guard, context->handle)) {
        function.loaded = ask_driver(&key, handle, provenance.kind == KT_HANDLE_KERNEL);
        kt_context_guard_end(&guard);
    }

    pthread_mutex_lock(&lock);
    if (!key.symbol)
        key.symbol = provenance.name;
    /* With no name the handle is most likely bad, and may be a good one's later. */
    bool named = key.symbol;
    if (named)
        key.build = build_of(&key, provenance.image_hash);
    else
        key.symbol = KT_UNNAMED_KERNEL;
    function.kernel = kt_kernel_get(&key);
    struct entry *expired = kt_map_get(&entries, map_key);
    function.is_new = named && (!expired || expired->kernel != function.kernel);
    if (named)
        remember(map_key, seen_in, function);
    pthread_mutex_unlock(&lock);
    free(provenance.name);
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

static struct kt_residency residency_of(const struct kt_cuda_context *context, CUfunction function,
                                        const struct kt_dims *dims)
{
    uint64_t threads = (uint64_t)dims->block[0] * dims->block[1] * dims->block[2];
    uint64_t warp = context->warp_threads;
    struct kt_context_guard guard;
    int blocks;

    if (!function || !threads || !warp || threads > context->multiprocessor_threads ||
        !kt_context_guard_begin(&guard, context->handle))
        return (struct kt_residency){0};
    bool known = KT_CALL(cuOccupancyMaxActiveBlocksPerMultiprocessor, &blocks, function,
                         (int)threads, dims->shared_bytes);
    kt_context_guard_end(&guard);
    if (!known || blocks <= 0)
        return (struct kt_residency){0};

    uint64_t whole_warps = (threads + warp - 1) / warp * warp;
    double grid = (double)dims->grid[0] * dims->grid[1] * dims->grid[2];
    return (struct kt_residency){
        .occupancy = blocks * (double)whole_warps / context->multiprocessor_threads,
        .waves = context->multiprocessors ? grid / blocks / context->multiprocessors : 0,
    };
}

struct kt_shape *kt_function_shape(struct kt_cuda_context *context, struct kt_function function,
                                   const struct kt_dims *dims)
{
    struct kt_shape *shape = kt_shape_get(function.kernel, dims);
    if (kt_shape_claim_residency(shape))
        kt_shape_set_residency(shape, residency_of(context, function.loaded, dims));
    return shape;
}

void kt_functions_forget(void)
{
    pthread_mutex_init(&lock, NULL);
    kt_provenance_forget();
    kt_functions_expire();
}
