/* Contexts: primary and created ones, each thread's stack of them, and their end. */
#include "driver/stream.h"

static CUcontext primaries[MAX_DEVICES];

static CUcontext top(void)
{
    return thread.depth ? thread.contexts[thread.depth - 1] : NULL;
}

CUcontext context_green(void)
{
    return top() && top()->object.context ? top() : NULL;
}

CUresult context_peek(CUcontext *context)
{
    *context = top();
    if (!*context)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (!(*context)->object.alive)
        return CUDA_ERROR_CONTEXT_IS_DESTROYED;
    *context = context_home(*context);
    return (*context)->active ? CUDA_SUCCESS : CUDA_ERROR_CONTEXT_IS_DESTROYED;
}

CUresult context_fault(CUcontext context)
{
    return engine_now_ns() >= context->fault_ns ? context->fault : CUDA_SUCCESS;
}

CUresult context_current(CUcontext *context)
{
    TRY(context_peek(context));
    return context_fault(*context);
}

static void activate(CUcontext context)
{
    context->fault = CUDA_SUCCESS;
    context->local_bytes = 1024;
    context->legacy = stream_new(context, true);
    context->active = true;
}

static void deactivate(CUcontext context)
{
    if (!context->active)
        return;
    context_wait_locked(context);
    context->active = false;
    streams_end(context);
    queues_end(context);
    events_end(context);
    modules_end(context);
    memory_end(context);
}

static CUcontext context_new(CUdevice device)
{
    CUcontext context = object_new(CONTEXT, sizeof *context, NULL);
    context->device = device;
    return context;
}

CUresult primary_retain(CUcontext *context, CUdevice device)
{
    TRY(device_check(device));
    if (!primaries[device]) {
        primaries[device] = context_new(device);
        primaries[device]->primary = true;
    }
    *context = primaries[device];
    (*context)->retains++;
    if (!(*context)->active)
        activate(*context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device)
{
    ENTER_FORWARDED();
    return primary_retain(context, device);
}

CUresult primary_release(CUdevice device)
{
    TRY(device_check(device));
    CUcontext context = primaries[device];
    if (!context || !context->retains)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (--context->retains == 0)
        deactivate(context);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device)
{
    ENTER_FORWARDED();
    return primary_release(device);
}

CUresult cuDevicePrimaryCtxRelease_v2(CUdevice device)
{
    ENTER_FORWARDED();
    return primary_release(device);
}

/* The handle and its retains outlive a reset. */
static CUresult reset_primary(CUdevice device)
{
    TRY(device_check(device));
    if (primaries[device])
        deactivate(primaries[device]);
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice device)
{
    ENTER_FORWARDED();
    return reset_primary(device);
}

CUresult cuDevicePrimaryCtxReset_v2(CUdevice device)
{
    ENTER_FORWARDED();
    return reset_primary(device);
}

CUresult cuDevicePrimaryCtxGetState(CUdevice device, unsigned *flags, int *active)
{
    ENTER();
    TRY(device_check(device));
    *flags = 0;
    *active = primaries[device] && primaries[device]->active;
    return CUDA_SUCCESS;
}

static CUresult push(CUcontext context)
{
    if (object_check(context, CONTEXT))
        return CUDA_ERROR_INVALID_CONTEXT;
    if (thread.depth == MAX_CONTEXT_DEPTH)
        misuse("contexts are pushed and not popped");
    thread.contexts[thread.depth++] = context;
    return CUDA_SUCCESS;
}

static CUresult create(CUcontext *context, CUdevice device)
{
    TRY(device_check(device));
    *context = context_new(device);
    activate(*context);
    return push(*context);
}

CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device)
{
    ENTER_FORWARDED();
    (void)flags;
    return create(context, device);
}

CUresult cuCtxCreate_v3(CUcontext *context, CUexecAffinityParam *affinities, int count,
                        unsigned flags, CUdevice device)
{
    ENTER_FORWARDED();
    (void)affinities, (void)flags;
    return count ? CUDA_ERROR_NOT_SUPPORTED : create(context, device);
}

CUresult cuCtxCreate_v4(CUcontext *context, CUctxCreateParams *parameters, unsigned flags,
                        CUdevice device)
{
    ENTER_FORWARDED();
    (void)parameters, (void)flags;
    return create(context, device);
}

void context_free(CUcontext context)
{
    thread.depth -= top() == context;
    object_free(context);
}

CUresult cuCtxDestroy_v2(CUcontext context)
{
    ENTER_FORWARDED();
    if (object_check(context, CONTEXT) || context_home(context)->primary)
        return CUDA_ERROR_INVALID_CONTEXT;
    deactivate(context);
    context_free(context);
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    if (!shortcuts_allowed) {
        ENTER();
    }
    *context = top();
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    ENTER();
    thread.depth -= thread.depth > 0;
    return context ? push(context) : CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent_v2(CUcontext context)
{
    ENTER();
    return push(context);
}

CUresult cuCtxPopCurrent_v2(CUcontext *context)
{
    ENTER();
    if (!thread.depth)
        return CUDA_ERROR_INVALID_CONTEXT;
    if (context)
        *context = top();
    thread.depth--;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    ENTER();
    CUcontext context;
    TRY(context_peek(&context));
    *device = context->device;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetStreamPriorityRange(int *least, int *greatest)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    if (least)
        *least = 0;
    if (greatest)
        *greatest = -5;
    return CUDA_SUCCESS;
}

static CUresult synchronize(CUcontext context)
{
    if (context)
        TRY(object_check(context, CONTEXT));
    else
        TRY(context_current(&context));
    context = context_home(context);
    TRY(capture_forbid_in(context));
    context_wait(context);
    return context_fault(context);
}

CUresult cuCtxSynchronize(void)
{
    ENTER_FORWARDED();
    return synchronize(NULL);
}

CUresult cuCtxSynchronize_v2(CUcontext context)
{
    ENTER_FORWARDED();
    return synchronize(context);
}
