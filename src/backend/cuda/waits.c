#include "backend/cuda/waits.h"

#include "backend/cuda/graph/twin_cache.h"
#include "backend/cuda/streams/idle.h"
#include "backend/cuda/streams/ordering.h"

static struct kt_wait begin(struct kt_cuda_context *context, struct kt_stream *stream, bool drains)
{
    /* Readings are taken before the wait, while the GPU still has work. */
    if (context)
        kt_timers_read(&context->timers);
    uint64_t now_ns = kt_now_ns();
    if (context)
        context->waiting_since_ns = now_ns;
    return (struct kt_wait){context, stream, drains, now_ns};
}

static struct kt_cuda_context *find_context(CUcontext *handle)
{
    return *handle || KT_CALL(cuCtxGetCurrent, handle) ? kt_cuda_context_find(*handle) : NULL;
}

struct kt_wait kt_wait_for_context(CUcontext handle)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = find_context(&handle);
    if (context)
        kt_ordering_before_wait(context, NULL);
    struct kt_wait wait = begin(context, NULL, true);
    wait.green = context && handle != context->handle ? handle : NULL;
    return wait;
}

struct kt_wait kt_wait_for_stream(CUstream handle)
{
    KT_KEEP_ERRNO;
    struct kt_stream *stream = kt_stream_find(handle);
    if (stream)
        kt_ordering_before_wait(stream->context, stream);
    return begin(stream ? stream->context : NULL, stream, true);
}

struct kt_wait kt_wait_for_event(CUevent event)
{
    KT_KEEP_ERRNO;
    struct kt_cuda_context *context = find_context(&(CUcontext){NULL});
    kt_ordering_before_query();
    /* An event's stream is known only where there is just one. */
    if (context && context->streams_seen == 1)
        kt_ordering_before_wait(context, NULL);
    struct kt_wait wait = begin(context, NULL, false);
    wait.event = kt_event_point(event);
    return wait;
}

/* For a context that was made in a way that ktrace does not know. */
static void set_up_late(struct kt_cuda_context *context)
{
    if (kt_context_keep_idle(context)) {
        kt_cuda_context_set_up_timers(context);
        kt_context_release_idle(context);
    }
}

static void advance_trails(const struct kt_wait *wait)
{
    uint64_t now_ns = kt_now_ns();

    if (wait->stream) {
        kt_trail_finish(wait->stream->trail, wait->since_ns, now_ns);
        return;
    }
    for (struct kt_trail *trail = wait->context->trails; trail; trail = trail->next)
        if (!wait->green || trail->owner == wait->green)
            kt_trail_finish(trail, wait->since_ns, now_ns);
}

static KT_RARE void follow_orphans(const struct kt_wait *wait)
{
    const struct kt_stream *stream = wait->stream;

    if (wait->drains && stream && stream->handle == CU_STREAM_LEGACY)
        for (struct kt_trail *trail = wait->context->trails; trail; trail = trail->next)
            if (trail->blocks_legacy && trail->owner == stream->owner)
                kt_trail_finish(trail, wait->since_ns, 0);
    kt_events_settle(wait->context->trails);
}

void kt_wait_end(const struct kt_wait *wait, CUresult result)
{
    KT_KEEP_ERRNO;
    struct kt_queue queue = {wait->stream ? wait->stream->key : 0,
                             wait->context ? wait->context->device : 0};

    kt_record_wait(queue, wait->since_ns, wait->context && wait->drains && result == CUDA_SUCCESS);
    if (wait->context)
        atomic_compare_exchange_strong(&wait->context->waiting_since_ns,
                                       &(uint64_t){wait->since_ns}, 0);
    if (result != CUDA_SUCCESS)
        return;
    kt_point_reached(wait->event);
    if (wait->context && wait->drains) {
        kt_ordering_after_wait(wait->context, wait->stream);
        advance_trails(wait);
    }
    if (wait->context && wait->context->orphans.finished < wait->context->orphans.count)
        follow_orphans(wait);
    if (wait->context)
        kt_event_pairs_read(&wait->context->timers.events);
    if (wait->context && !wait->context->timers_tried)
        set_up_late(wait->context);
    kt_twin_cache_after_wait();
}

void kt_stream_found_idle(CUstream handle, uint64_t asked_ns)
{
    const struct kt_stream *stream = kt_stream_find(handle);
    if (stream)
        kt_trail_finish(stream->trail, asked_ns, asked_ns);
}

void kt_driver_call_returned(const char *name, uint64_t called_ns)
{
    KT_KEEP_ERRNO;
    kt_record_driver_call(name, called_ns);
}
