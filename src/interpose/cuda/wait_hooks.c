/* The calls in which a program waits for the GPU. */
#include "backend/cuda/waits.h"
#include "interpose/cuda/hook.h"

#define WAIT(begin, call)            \
    __extension__({                  \
        struct kt_wait wait = begin; \
        CUresult result = call;      \
        kt_wait_end(&wait, result);  \
        result;                      \
    })
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define WAIT_HOOK(name, parameters, arguments, begin) \
    KT_HOOK(name, parameters, arguments, WAIT(begin, real arguments))

KT_HOOK_WITHOUT_PARAMETERS(cuCtxSynchronize, WAIT(kt_wait_for_context(NULL), real()))
WAIT_HOOK(cuCtxSynchronize_v2, (CUcontext context), (context), kt_wait_for_context(context))
WAIT_HOOK(cuEventSynchronize, (CUevent event), (event), kt_wait_for_event(event))

#define STREAM_HOOKS(async_suffix, suffix, meaning_of_0)                           \
    WAIT_HOOK(cuStreamSynchronize##async_suffix, (CUstream stream), (stream),      \
              kt_wait_for_stream(kt_stream_or(stream, meaning_of_0)))              \
    WAIT_HOOK(cuMemcpy##suffix, (CUdeviceptr to, CUdeviceptr from, size_t bytes),  \
              (to, from, bytes), kt_wait_for_copy(meaning_of_0, true))             \
    WAIT_HOOK(cuMemcpyDtoH_v2##suffix, (void *to, CUdeviceptr from, size_t bytes), \
              (to, from, bytes), kt_wait_for_copy(meaning_of_0, true))             \
    WAIT_HOOK(cuMemcpyDtoHAsync_v2##async_suffix,                                  \
              (void *to, CUdeviceptr from, size_t bytes, CUstream stream),         \
              (to, from, bytes, stream),                                           \
              kt_wait_for_copy(kt_stream_or(stream, meaning_of_0), false))
STREAM_HOOKS(, , CU_STREAM_LEGACY)
STREAM_HOOKS(_ptsz, _ptds, CU_STREAM_PER_THREAD)
