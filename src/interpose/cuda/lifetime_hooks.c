/* The calls that begin or end the life of a context, a stream, a function or a profile. */
#include "backend/cuda/function.h"
#include "backend/cuda/graph/replay.h"
#include "backend/cuda/source.h"
#include "backend/cuda/teardown.h"
#include "interpose/cuda/hook.h"

#define TEARDOWN_HOOK(name, type, begin, is_gone)                                        \
    KT_HOOK(name, (type handle), (handle), __extension__({                               \
                struct kt_cuda_context *context = begin(handle);                         \
                CUresult result = real(handle);                                          \
                kt_teardown_end(context, context &&result == CUDA_SUCCESS && (is_gone)); \
                result;                                                                  \
            }))
TEARDOWN_HOOK(cuCtxDestroy, CUcontext, kt_teardown_context, true)
TEARDOWN_HOOK(cuCtxDestroy_v2, CUcontext, kt_teardown_context, true)
/* The context may outlive this, and is then set up afresh at its next launch. */
TEARDOWN_HOOK(cuCtxDetach, CUcontext, kt_teardown_context, true)
TEARDOWN_HOOK(cuGreenCtxDestroy, CUgreenCtx, kt_teardown_green_context, true)
TEARDOWN_HOOK(cuDevicePrimaryCtxReset, CUdevice, kt_teardown_reset, true)
TEARDOWN_HOOK(cuDevicePrimaryCtxReset_v2, CUdevice, kt_teardown_reset, true)
TEARDOWN_HOOK(cuDevicePrimaryCtxRelease, CUdevice, kt_teardown_release, kt_primary_is_gone(handle))
TEARDOWN_HOOK(cuDevicePrimaryCtxRelease_v2, CUdevice, kt_teardown_release,
              kt_primary_is_gone(handle))

KT_HOOK(cuDevicePrimaryCtxRetain, (CUcontext * context, CUdevice device), (context, device),
        KT_THEN(real(context, device), kt_primary_was_retained(device)))

KT_HOOK(cuStreamDestroy, (CUstream stream), (stream), (kt_replay_stream_ending(), real(stream)))
KT_HOOK(cuStreamDestroy_v2, (CUstream stream), (stream), (kt_replay_stream_ending(), real(stream)))

KT_HOOK(cuModuleUnload, (CUmodule module), (module), (kt_functions_expire(), real(module)))
KT_HOOK(cuLibraryUnload, (CUlibrary library), (library), (kt_functions_expire(), real(library)))

KT_HOOK(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name),
        (function, module, name),
        KT_THEN(real(function, module, name), kt_function_was_named(*function, name)))
KT_HOOK(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
        (kernel, library, name),
        KT_THEN(real(kernel, library, name), kt_function_was_named(*kernel, name)))
KT_HOOK(cuKernelGetFunction, (CUfunction * function, CUkernel kernel), (function, kernel),
        KT_THEN(real(function, kernel), kt_function_was_derived(*function, kernel)))

KT_HOOK_WITHOUT_PARAMETERS(cuProfilerStart, KT_THEN(real(), kt_cuda_follow_profiler(true)))
KT_HOOK_WITHOUT_PARAMETERS(cuProfilerStop, KT_THEN(real(), kt_cuda_follow_profiler(false)))
