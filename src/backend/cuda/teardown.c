#include "backend/cuda/teardown.h"

#include "backend/cuda/event_pair.h"
#include "backend/cuda/function.h"
#include "backend/cuda/source.h"
#include "core/model/bounds.h"

#define LONGEST_DRAIN_NS (2 * KT_SECOND)

/* Retains of each primary context: only a hint of which release is the last, and worth a wait. */
static atomic_int references[KT_MAX_DEVICES];

static atomic_int *references_of(CUdevice device)
{
    return &references[(unsigned)device % KT_MAX_DEVICES];
}

void kt_primary_was_retained(CUdevice device)
{
    ++*references_of(device);
}

bool kt_primary_is_gone(CUdevice device)
{
    KT_KEEP_ERRNO;
    unsigned flags;
    int active;
    return !KT_CALL(cuDevicePrimaryCtxGetState, device, &flags, &active) || !active;
}

static CUcontext primary_of(CUdevice device)
{
    CUcontext handle;
    if (!kt_cuda_contexts || kt_primary_is_gone(device) ||
        !KT_CALL(cuDevicePrimaryCtxRetain, &handle, device))
        return NULL;
    kt_driver.cuDevicePrimaryCtxRelease_v2(device);
    return handle;
}

static struct kt_cuda_context *begin(CUcontext handle, uint64_t wait_ns)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = kt_cuda_context_find(handle);
    if (context) {
        kt_cuda_drain(context, kt_now_ns() + wait_ns);
        /* Held across the driver's call, so that no other thread reads an event as it goes. */
        pthread_mutex_lock(&context->lock);
    }
    return context;
}

struct kt_cuda_context *kt_teardown_context(CUcontext handle)
{
    return begin(handle, LONGEST_DRAIN_NS);
}

struct kt_cuda_context *kt_teardown_green_context(CUgreenCtx handle)
{
    KT_KEEP_ERRNO;
    CUcontext context;
    return begin(KT_CALL(cuCtxFromGreenCtx, &context, handle) ? context : NULL, LONGEST_DRAIN_NS);
}

struct kt_cuda_context *kt_teardown_reset(CUdevice device)
{
    KT_KEEP_ERRNO;
    return begin(primary_of(device), LONGEST_DRAIN_NS);
}

struct kt_cuda_context *kt_teardown_release(CUdevice device)
{
    KT_KEEP_ERRNO;
    bool last = --*references_of(device) <= 0;
    if (last)
        *references_of(device) = 0;
    return begin(primary_of(device), last ? LONGEST_DRAIN_NS : 0);
}

void kt_teardown_end(struct kt_cuda_context *context, bool destroyed)
{
    KT_KEEP_ERRNO;
    if (!context)
        return;
    if (destroyed) {
        kt_cuda_context_unlist(context);
        kt_functions_expire();
        kt_event_pairs_abandon(context);
        context->handle = NULL;
    }
    pthread_mutex_unlock(&context->lock);
}
