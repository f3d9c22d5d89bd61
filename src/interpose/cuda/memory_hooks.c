/* The calls that take memory on the GPU. None may fail for the sake of ktrace's twins. */
#include "backend/cuda/graph/twin_cache.h"
#include "interpose/cuda/hook.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define MEMORY_HOOK(name, parameters, arguments) \
    KT_HOOK(name, parameters, arguments, KT_WITH_MEMORY_OF_TWINS(real arguments))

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
