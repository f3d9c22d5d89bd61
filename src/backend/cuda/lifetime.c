#include "backend/cuda/lifetime.h"

#include "backend/cuda/code/provenance.h"
#include "backend/cuda/function.h"
#include "backend/cuda/graph/twin_cache.h"
#include "backend/cuda/streams/ordering.h"
#include "core/model/notes.h"

void kt_lifetime_context_made(CUcontext handle)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = kt_cuda_context_get(handle);
    if (context && !context->streams_seen)
        kt_cuda_context_set_up_timers(context);
}

static bool primary_is_active(CUdevice device)
{
    unsigned flags;
    int active;
    return KT_CALL(cuDevicePrimaryCtxGetState, device, &flags, &active) && active;
}

static CUcontext primary_of(CUdevice device)
{
    CUcontext handle;
    if (!primary_is_active(device) || !KT_CALL(cuDevicePrimaryCtxRetain, &handle, device))
        return NULL;
    kt_driver.cuDevicePrimaryCtxRelease_v2(device);
    return handle;
}

void kt_lifetime_green_context_made(CUgreenCtx handle, CUdevice device)
{
    KT_KEEP_ERRNO;
    CUcontext primary = primary_of(device), green;

    kt_lifetime_context_made(primary);
    if (KT_CALL(cuCtxFromGreenCtx, &green, handle))
        kt_cuda_context_alias(green, kt_cuda_context_find(primary));
}

static struct kt_teardown begin(CUcontext handle, bool is_certain)
{
    struct kt_cuda_context *context = kt_cuda_context_find(handle);
    if (context) {
        kt_ordering_before_wait(context, NULL);
        pthread_mutex_lock(&context->lifetime_lock);
        kt_event_pairs_read(&context->timers.events);
    }
    return (struct kt_teardown){context, NULL, is_certain};
}

struct kt_teardown kt_teardown_context(CUcontext handle)
{
    KT_KEEP_ERRNO;
    return begin(handle, true);
}

static void retire_streams(struct kt_cuda_context *context, CUcontext owner)
{
    for (struct kt_stream *stream = context->streams; stream; stream = stream->next)
        if (!owner || stream->owner == owner)
            kt_stream_retire(stream);
}

/* A green context holds a reference to its primary context, perhaps the last. */
struct kt_teardown kt_teardown_green_context(CUgreenCtx handle)
{
    KT_KEEP_ERRNO;
    CUcontext green;

    if (!KT_CALL(cuCtxFromGreenCtx, &green, handle))
        return (struct kt_teardown){0};
    kt_twin_cache_give_up(false);
    struct kt_teardown teardown = begin(green, false);
    teardown.green = green;
    if (teardown.context) {
        pthread_mutex_lock(&teardown.context->idle_lock);
        retire_streams(teardown.context, green);
        pthread_mutex_unlock(&teardown.context->idle_lock);
    }
    return teardown;
}

struct kt_teardown kt_teardown_reset(CUdevice device)
{
    KT_KEEP_ERRNO;
    return begin(kt_cuda_contexts ? primary_of(device) : NULL, true);
}

struct kt_teardown kt_teardown_release(CUdevice device)
{
    struct kt_teardown teardown = kt_teardown_reset(device);
    teardown.is_certain = false;
    return teardown;
}

/* The stamps are in ktrace's own memory, so what finished can still be read. */
static void bury(struct kt_cuda_context *context)
{
    kt_ordering_drop_deferred(context);
    kt_note_count("cuda-context-ended",
                  kt_timers_abandon(&context->timers) + kt_twins_abandon(context),
                  "Launches that had not finished when their context was destroyed");
    for (struct kt_trail *trail = context->trails; trail; trail = trail->next)
        kt_trail_finish(trail, kt_now_ns(), 0);
    retire_streams(context, NULL);
    kt_functions_expire();
    kt_provenance_end_with(context);
    kt_cuda_context_retire(context);
}

void kt_teardown_end(const struct kt_teardown *teardown, CUresult result)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = teardown->context;

    if (!context)
        return;
    if (result == CUDA_SUCCESS) {
        if (teardown->green)
            kt_cuda_context_alias(teardown->green, NULL);
        if (context->handle == teardown->green || teardown->is_certain ||
            !primary_is_active(context->ordinal))
            bury(context);
    }
    pthread_mutex_unlock(&context->lifetime_lock);
}
