#include "backend/cuda/streams/idle.h"

atomic_int kt_open_captures;

bool kt_stream_has_finished(const struct kt_stream *stream)
{
    struct kt_context_guard guard;

    if (!kt_stream_is_reachable(stream))
        return !stream->unsynchronized;
    if (!kt_context_guard_begin(&guard, stream->owner))
        return false;
    bool finished = KT_CALL(cuStreamQuery, stream->handle);
    kt_context_guard_end(&guard);
    return finished;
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

bool kt_context_keep_idle(struct kt_cuda_context *context)
{
    if (pthread_mutex_trylock(&context->idle_lock) != 0)
        return false;
    context->kept_idle = true;
    context->obstacles++;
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
