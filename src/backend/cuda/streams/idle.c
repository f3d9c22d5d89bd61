#include "backend/cuda/streams/idle.h"

atomic_int kt_open_captures;

static CUresult query(const struct kt_stream *stream)
{
    uint64_t asked_ns = kt_now_ns();
    struct kt_context_guard guard;

    if (!kt_driver.cuStreamQuery || !kt_context_guard_begin(&guard, stream->owner))
        return CUDA_ERROR_NOT_INITIALIZED;
    CUresult result = kt_driver.cuStreamQuery(stream->handle);
    kt_context_guard_end(&guard);
    if (result == CUDA_SUCCESS)
        kt_trail_finish(stream->trail, asked_ns, 0);
    return result;
}

bool kt_stream_has_finished(const struct kt_stream *stream)
{
    return kt_stream_is_reachable(stream) ? query(stream) == CUDA_SUCCESS : !stream->unsynchronized;
}

static bool is_idle(const struct kt_cuda_context *context)
{
    if (kt_open_captures || context->has_orphaned_work || kt_exclusion_others_are_launching())
        return false;
    for (const struct kt_stream *stream = context->streams; stream; stream = stream->next)
        if (stream->key && (stream->exclusion.holder || !kt_stream_has_finished(stream)))
            return false;
    return true;
}

static bool hold_commands(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->idle_lock) != 0)
        return false;
    context->kept_idle = true;
    context->obstacles++;
    return true;
}

bool kt_context_is_busy(struct kt_cuda_context *context)
{
    bool busy = false;

    if (!hold_commands(context))
        return false;
    for (const struct kt_stream *stream = context->streams; stream && !kt_open_captures;
         stream = stream->next)
        if (stream->key && kt_stream_is_reachable(stream) && kt_trail_may_be_busy(stream->trail))
            busy |= query(stream) == CUDA_ERROR_NOT_READY;
    kt_context_release_idle(context);
    return busy;
}

bool kt_context_keep_idle(struct kt_cuda_context *context)
{
    if (!hold_commands(context))
        return false;
    if (is_idle(context))
        return true;
    kt_context_release_idle(context);
    return false;
}

void kt_context_release_idle(struct kt_cuda_context *context)
{
    context->obstacles--;
    context->kept_idle = false;
    pthread_mutex_unlock(&context->idle_lock);
}
