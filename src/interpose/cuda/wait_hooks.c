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

WAIT_HOOK(cuStreamSynchronize, (CUstream stream), (stream),
          kt_wait_for_stream(kt_stream_or(stream, CU_STREAM_LEGACY)))
WAIT_HOOK(cuStreamSynchronize_ptsz, (CUstream stream), (stream),
          kt_wait_for_stream(kt_stream_or(stream, CU_STREAM_PER_THREAD)))
