/* Green contexts. Each is a handle of its own, but its work, code and memory are those of the
 * primary context, which it retains. */
#include "driver/kernel.h"
#include "driver/stream.h"

CUresult cuDeviceGetDevResource(CUdevice device, CUdevResource *resource, CUdevResourceType type)
{
    ENTER();
    TRY(device_check(device));
    *resource = (CUdevResource){type, .sm = {MULTIPROCESSORS}};
    return CUDA_SUCCESS;
}

CUresult cuDevSmResourceSplitByCount(CUdevResource *groups, unsigned *count,
                                     const CUdevResource *whole, CUdevResource *rest,
                                     unsigned flags, unsigned each)
{
    ENTER();
    if (rest || flags || *count * each > whole->sm.smCount)
        return CUDA_ERROR_NOT_SUPPORTED;
    for (unsigned i = 0; i < *count; i++)
        groups[i] = (CUdevResource){whole->type, .sm = {each}};
    return CUDA_SUCCESS;
}

CUresult cuDevResourceGenerateDesc(CUdevResourceDesc *description, CUdevResource *resources,
                                   unsigned count)
{
    ENTER();
    *description = (CUdevResourceDesc)resources;
    return count ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGreenCtxCreate(CUgreenCtx *green, CUdevResourceDesc description, CUdevice device,
                          unsigned flags)
{
    ENTER_FORWARDED();
    CUcontext primary;
    if (!description || flags != CU_GREEN_CTX_DEFAULT_STREAM)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(primary_retain(&primary, device));
    CUcontext context = object_new(CONTEXT, sizeof *context, primary);
    context->device = device;
    *green = (CUgreenCtx)context;
    return CUDA_SUCCESS;
}

static CUresult context_of(CUcontext *context, CUgreenCtx green)
{
    *context = (CUcontext)green;
    return object_check(green, CONTEXT) || !(*context)->object.context ? CUDA_ERROR_INVALID_CONTEXT
                                                                       : CUDA_SUCCESS;
}

CUresult cuCtxFromGreenCtx(CUcontext *context, CUgreenCtx green)
{
    ENTER();
    return context_of(context, green);
}

CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx green, unsigned flags, int priority)
{
    ENTER();
    (void)priority;
    CUcontext context;
    TRY(context_of(&context, green));
    if (flags != CU_STREAM_NON_BLOCKING)
        return CUDA_ERROR_INVALID_VALUE;
    *stream = stream_new(context_home(context), false);
    (*stream)->green = context;
    return CUDA_SUCCESS;
}

CUresult cuGreenCtxDestroy(CUgreenCtx green)
{
    ENTER_FORWARDED();
    CUcontext context;
    TRY(context_of(&context, green));
    EACH(CUstream, stream, STREAM)
        if (stream->green == context)
            stream_free(stream);
    context_free(context);
    return primary_release(context->device);
}
