/* The calls that take and give back memory. They are slow, and none may fail for the sake of
 * ktrace's twins. */
#include "backend/cuda/graph/twin_cache.h"
#include "interpose/cuda/hook.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define MEMORY_HOOK(name, parameters, arguments) \
    KT_SLOW_HOOK(name, parameters, arguments, KT_WITH_MEMORY_OF_TWINS(real arguments))

MEMORY_HOOK(cuMemAlloc_v2, (CUdeviceptr * made, size_t bytes), (made, bytes))
MEMORY_HOOK(cuMemAllocPitch_v2,
            (CUdeviceptr * made, size_t *pitch, size_t width, size_t height, unsigned element),
            (made, pitch, width, height, element))
MEMORY_HOOK(cuMemAllocManaged, (CUdeviceptr * made, size_t bytes, unsigned flags),
            (made, bytes, flags))
MEMORY_HOOK(cuMemCreate, (void *made, size_t bytes, const void *kind, unsigned long long flags),
            (made, bytes, kind, flags))
MEMORY_HOOK(cuArrayCreate_v2, (void *made, const void *layout), (made, layout))
MEMORY_HOOK(cuArray3DCreate_v2, (void *made, const void *layout), (made, layout))
MEMORY_HOOK(cuMipmappedArrayCreate, (void *made, const void *layout, unsigned levels),
            (made, layout, levels))

#define POOL_HOOKS(suffix)                                                                    \
    MEMORY_HOOK(cuMemAllocAsync##suffix, (CUdeviceptr * made, size_t bytes, CUstream stream), \
                (made, bytes, stream))                                                        \
    MEMORY_HOOK(cuMemAllocFromPoolAsync##suffix,                                              \
                (CUdeviceptr * made, size_t bytes, void *pool, CUstream stream),              \
                (made, bytes, pool, stream))
POOL_HOOKS()
POOL_HOOKS(_ptsz)

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define PLAIN_HOOK(name, parameters, arguments) \
    KT_SLOW_HOOK(name, parameters, arguments, real arguments)

PLAIN_HOOK(cuMemFree_v2, (CUdeviceptr memory), (memory))
PLAIN_HOOK(cuMemAllocHost_v2, (void **made, size_t bytes), (made, bytes))
PLAIN_HOOK(cuMemHostAlloc, (void **made, size_t bytes, unsigned flags), (made, bytes, flags))
PLAIN_HOOK(cuMemFreeHost, (void *memory), (memory))
PLAIN_HOOK(cuMemHostRegister_v2, (void *memory, size_t bytes, unsigned flags),
           (memory, bytes, flags))
PLAIN_HOOK(cuMemHostUnregister, (void *memory), (memory))
PLAIN_HOOK(cuMemSetAccess, (CUdeviceptr memory, size_t bytes, const void *rights, size_t count),
           (memory, bytes, rights, count))
PLAIN_HOOK(cuMemUnmap, (CUdeviceptr memory, size_t bytes), (memory, bytes))
PLAIN_HOOK(cuMemRelease, (unsigned long long memory), (memory))
