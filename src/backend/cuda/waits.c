#include "backend/cuda/waits.h"

#include "backend/cuda/graph/twin_cache.h"
#include "backend/cuda/streams/idle.h"
#include "backend/cuda/streams/ordering.h"

static struct kt_wait begin(struct kt_cuda_context *context, struct kt_stream *stream, bool drains)
{
    /* Readings are taken before the wait, while the GPU still has work. */
    if (context)
        kt_timers_read(&context->timers);
    return (struct kt_wait){context, stream, drains, kt_now_ns()};
}

static struct kt_cuda_context *find_context(CUcontext handle)
{
    return handle || KT_CALL(cuCtxGetCurrent, &handle) ? kt_cuda_context_find(handle) : NULL;
}

struct kt_wait kt_wait_for_context(CUcontext handle)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = find_context(handle);
    if (context)
        kt_ordering_before_wait(context, NULL);
    return begin(context, NULL, true);
}

struct kt_wait kt_wait_for_stream(CUstream handle)
{
    KT_KEEP_ERRNO;
    struct kt_stream *stream = kt_stream_find(handle);
    if (stream)
        kt_ordering_before_wait(stream->context, stream);
    return begin(stream ? stream->context : NULL, stream, true);
}

struct kt_wait kt_wait_for_event(void)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = find_context(NULL);
    kt_ordering_before_query();
    /* An event's stream is known only where there is just one. */
    if (context && context->streams_seen == 1)
        kt_ordering_before_wait(context, NULL);
    return begin(context, NULL, false);
}

struct kt_wait kt_wait_for_copy(CUstream handle, bool is_certain)
{
    KT_KEEP_ERRNO;
    bool unreadable;
    struct kt_stream *stream = kt_stream_get(handle, &unreadable);
    if (!stream)
        return begin(NULL, NULL, false);
    if (is_certain)
        kt_ordering_before_wait(stream->context, stream);
    kt_ordering_before_command(stream, false);
    return begin(stream->context, stream, false);
}

/* For a context that was made in a way that ktrace does not know. */
static void set_up_late(struct kt_cuda_context *context)
{
    if (kt_context_keep_idle(context)) {
        kt_cuda_context_set_up_timers(context);
        kt_context_release_idle(context);
    }
}

void kt_wait_end(const struct kt_wait *wait, CUresult result)
{
    KT_KEEP_ERRNO;
    struct kt_queue queue = {wait->stream ? wait->stream->key : 0,
                             wait->context ? wait->context->device : 0};

    kt_record_wait(queue, wait->since_ns, wait->context && wait->drains && result == CUDA_SUCCESS);
    if (result != CUDA_SUCCESS)
        return;
    if (wait->context && wait->drains)
        kt_ordering_after_wait(wait->context, wait->stream);
    if (wait->context && !wait->context->timers_tried)
        set_up_late(wait->context);
    kt_twin_cache_after_wait();
}

void kt_driver_call_returned(const char *name, uint64_t called_ns)
{
    KT_KEEP_ERRNO;
    kt_record_driver_call(name, called_ns);
}
