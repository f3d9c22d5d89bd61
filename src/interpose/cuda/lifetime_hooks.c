/* The calls that begin or end the life of a context, a stream or a profile. */
#include "backend/cuda/lifetime.h"
#include "backend/cuda/source.h"
#include "backend/cuda/streams/ordering.h"
#include "interpose/cuda/hook.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define CREATE_HOOK(name, parameters, arguments) \
    KT_HOOK(name, parameters, arguments, KT_THEN(real arguments, kt_lifetime_context_made(*made)))
CREATE_HOOK(cuDevicePrimaryCtxRetain, (CUcontext * made, CUdevice device), (made, device))
CREATE_HOOK(cuCtxCreate, (CUcontext * made, unsigned flags, CUdevice device), (made, flags, device))
CREATE_HOOK(cuCtxCreate_v2, (CUcontext * made, unsigned flags, CUdevice device),
            (made, flags, device))
CREATE_HOOK(cuCtxCreate_v3,
            (CUcontext * made, void *affinities, int count, unsigned flags, CUdevice device),
            (made, affinities, count, flags, device))
CREATE_HOOK(cuCtxCreate_v4, (CUcontext * made, void *params, unsigned flags, CUdevice device),
            (made, params, flags, device))
KT_HOOK(cuGreenCtxCreate, (CUgreenCtx * made, void *resources, CUdevice device, unsigned flags),
        (made, resources, device, flags),
        KT_THEN(real(made, resources, device, flags),
                kt_lifetime_green_context_made(*made, device)))

#define TEARDOWN_HOOK(name, type, begin)                     \
    KT_HOOK(name, (type handle), (handle), __extension__({   \
                struct kt_teardown teardown = begin(handle); \
                CUresult result = real(handle);              \
                kt_teardown_end(&teardown, result);          \
                result;                                      \
            }))
TEARDOWN_HOOK(cuCtxDestroy, CUcontext, kt_teardown_context)
TEARDOWN_HOOK(cuCtxDestroy_v2, CUcontext, kt_teardown_context)
/* The context may outlive this, and is then set up afresh after its next wait. */
TEARDOWN_HOOK(cuCtxDetach, CUcontext, kt_teardown_context)
TEARDOWN_HOOK(cuGreenCtxDestroy, CUgreenCtx, kt_teardown_green_context)
TEARDOWN_HOOK(cuDevicePrimaryCtxReset, CUdevice, kt_teardown_reset)
TEARDOWN_HOOK(cuDevicePrimaryCtxReset_v2, CUdevice, kt_teardown_reset)
TEARDOWN_HOOK(cuDevicePrimaryCtxRelease, CUdevice, kt_teardown_release)
TEARDOWN_HOOK(cuDevicePrimaryCtxRelease_v2, CUdevice, kt_teardown_release)

#define STREAM_DESTROY_HOOK(name) \
    KT_HOOK(name, (CUstream stream), (stream), (kt_ordering_stream_ending(stream), real(stream)))
STREAM_DESTROY_HOOK(cuStreamDestroy)
STREAM_DESTROY_HOOK(cuStreamDestroy_v2)

KT_HOOK_WITHOUT_PARAMETERS(cuProfilerStart, KT_THEN(real(), kt_cuda_follow_profiler(true)))
KT_HOOK_WITHOUT_PARAMETERS(cuProfilerStop, KT_THEN(real(), kt_cuda_follow_profiler(false)))
