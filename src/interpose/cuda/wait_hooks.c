/* The calls in which a program waits for the GPU, which are the natural time to read events. */
#include "backend/cuda/source.h"
#include "interpose/cuda/hook.h"

#define WAIT(call)                       \
    __extension__({                      \
        uint64_t since_ns = kt_now_ns(); \
        CUresult result = call;          \
        kt_cuda_waited(since_ns);        \
        result;                          \
    })
/* NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments bring their own. */
#define WAIT_HOOK(name, parameters, arguments) \
    KT_HOOK(name, parameters, arguments, WAIT(real arguments))

KT_HOOK_WITHOUT_PARAMETERS(cuCtxSynchronize, WAIT(real()))
WAIT_HOOK(cuCtxSynchronize_v2, (CUcontext context), (context))
WAIT_HOOK(cuEventSynchronize, (CUevent event), (event))
WAIT_HOOK(cuStreamSynchronize, (CUstream stream), (stream))
WAIT_HOOK(cuStreamSynchronize_ptsz, (CUstream stream), (stream))
WAIT_HOOK(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes))
WAIT_HOOK(cuMemcpy_ptds, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes))
WAIT_HOOK(cuMemcpyDtoH_v2, (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes))
WAIT_HOOK(cuMemcpyDtoH_v2_ptds, (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes))

/* These wait too, when the memory is not pinned. */
WAIT_HOOK(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t bytes, CUstream stream),
          (to, from, bytes, stream))
WAIT_HOOK(cuMemcpyDtoHAsync_v2_ptsz, (void *to, CUdeviceptr from, size_t bytes, CUstream stream),
          (to, from, bytes, stream))
