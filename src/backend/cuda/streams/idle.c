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

bool kt_stream_takes_stamps(const struct kt_stream *stream)
{
    struct kt_cuda_context *context = stream->context;

    if (context->orphans.finished >= stream->orphans_before || !context->timers.stamps.programmatic)
        return true;
    if (pthread_mutex_trylock(&context->idle_lock) != 0)
        return false;
    bool finished = kt_orphans_have_finished(&context->orphans, stream->orphans_before);
    pthread_mutex_unlock(&context->idle_lock);
    return finished;
}

static bool is_idle(struct kt_cuda_context *context)
{
    if (kt_open_captures || kt_exclusion_others_are_launching() ||
        !kt_orphans_have_finished(&context->orphans, context->orphans.count))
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
