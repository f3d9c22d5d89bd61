#include "driver/stream.h"

static bool is_special(CUstream stream)
{
    return stream == CU_STREAM_LEGACY || stream == CU_STREAM_PER_THREAD;
}

CUstream stream_new(CUcontext context, bool blocking)
{
    CUstream stream = object_new(STREAM, sizeof *stream, context);
    stream->blocking = blocking;
    stream->number = context->streams_made++;
    stream->inherited = context->orphan;
    context->orphan = NULL;
    return stream;
}

void stream_free(CUstream stream)
{
    operation_keep(&stream->tail, NULL);
    operation_keep(&stream->trigger, NULL);
    operation_keep(&stream->inherited, NULL);
    free(stream->captured_tail.items);
    object_free(stream);
}

void streams_end(CUcontext context)
{
    EACH(CUstream, stream, STREAM)
        if (stream->object.context == context)
            stream_free(stream);
    operation_keep(&context->orphan, NULL);
    operation_keep(&context->blocking_orphan, NULL);
}

CUresult stream_context(CUstream stream, CUcontext *context)
{
    if (is_special(stream))
        return context_peek(context);
    TRY(object_check(stream, STREAM));
    *context = stream->object.context;
    return CUDA_SUCCESS;
}

static CUstream own_stream(CUcontext context)
{
    EACH(CUstream, stream, STREAM)
        if (stream->object.context == context && stream->owner == thread.id)
            return stream;
    CUstream stream = stream_new(context, true);
    stream->owner = thread.id;
    stream->object.profilers = false;
    return stream;
}

CUresult stream_resolve(CUstream *stream)
{
    CUcontext context;
    TRY(stream_context(*stream, &context));
    if (is_special(*stream))
        *stream = *stream == CU_STREAM_LEGACY ? context->legacy : own_stream(context);
    return context_fault(context);
}

CUresult stream_open(CUstream *stream)
{
    TRY(stream_resolve(stream));
    CUcontext context = (*stream)->object.context;
    if (*stream == context->legacy)
        TRY(capture_forbid_blocking(context));
    if ((*stream)->capture && thread.profiler)
        misuse("the profiler uses a stream that is capturing");

    /* A launch that took no lock left only its length, for the events around it to read. */
    if (thread.unqueued_ns) {
        struct work work = {STEP_JOB, START_PLAIN_NS, .job.spin_ns = thread.unqueued_ns};
        stream_enqueue(*stream, &work, HOLD_TO_START, NULL);
        thread.unqueued_ns = 0;
    }
    return CUDA_SUCCESS;
}

CUresult stream_capture_status(CUstream stream, CUstreamCaptureStatus *status)
{
    CUcontext context;
    TRY(stream_context(stream, &context));
    if (stream == CU_STREAM_LEGACY && context->blocking_captures)
        return CUDA_ERROR_STREAM_CAPTURE_IMPLICIT;
    if (is_special(stream))
        stream = stream == CU_STREAM_LEGACY ? NULL : thread.captured_own_stream;
    bool known = stream && stream->object.context == context;
    *status = known ? stream->capture_status : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

/* The legacy stream and the blocking streams of its context wait for each other. */
static struct operation *next_in(CUstream stream, const struct work *work)
{
    CUcontext context = stream->object.context;
    struct operation *operation = operation_new(context, work);
    operation_follow(operation, stream->tail);
    if (stream == context->legacy) {
        operation_follow(operation, context->blocking_orphan);
        EACH(CUstream, other, STREAM)
            if (other != stream && other->blocking && other->object.context == context)
                operation_follow(operation, other->tail);
    } else if (stream->blocking) {
        operation_follow(operation, context->legacy->tail);
    }
    return operation;
}

void stream_prepare(CUstream stream, uint64_t host_ns)
{
    engine_spend(host_ns);
    queue_wait_for_room(queue_of(stream->object.context, stream->number));
}

static void hold_until_start(CUstream stream, enum hold hold, struct operation *earlier)
{
    CUcontext context = stream->object.context;
    const struct work nothing = {STEP_NOTHING};
    struct operation *issue =
        hold == HOLD_TO_START ? next_in(stream, &nothing) : operation_new(context, &nothing);
    operation_follow(issue, earlier);
    queue_hold(queue_of(context, stream->number), issue);
    operation_submit(issue);
    operation_release(issue);
}

void stream_enqueue(CUstream stream, const struct work *work, enum hold hold,
                    struct operation *earlier)
{
    struct queue *queue = queue_of(stream->object.context, stream->number);
    if (hold == HOLD_FOR_EARLIER || hold == HOLD_TO_START)
        hold_until_start(stream, hold, earlier);
    struct operation *operation = next_in(stream, work);
    operation_follow(operation, earlier);
    if (hold != HOLD_ON_COPY_ENGINE) {
        operation_follow(operation, queue->barrier);
        queue_add(queue, operation);
    }
    if (hold == HOLD_TO_END)
        queue_hold(queue, operation);
    stream->on_copy_engine = hold == HOLD_ON_COPY_ENGINE;
    if (hold != HOLD_NEVER)
        operation_keep(&stream->trigger, NULL);
    if (hold >= HOLD_TO_START)
        stream->last_kernel = STEP_NOTHING;
    operation_keep(&stream->tail, operation);
    operation_submit(operation);
    operation_release(operation);
}

/* Leaves the caller a reference to the end of all that the stream has to finish. */
static CUresult find_end(CUstream *stream, struct operation **end)
{
    TRY(stream_open(stream));
    TRY(capture_forbid((*stream)->capture, CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED));
    TRY(capture_check_unsafe());
    if (*stream == (*stream)->object.context->legacy) {
        *end = next_in(*stream, &(struct work){STEP_NOTHING});
        operation_submit(*end);
    } else {
        operation_keep(end, (*stream)->tail);
    }
    return CUDA_SUCCESS;
}

CUresult stream_synchronize(CUstream stream)
{
    struct operation *end = NULL;
    TRY(find_end(&stream, &end));
    CUcontext context = stream->object.context;
    operation_wait(end);
    operation_release(end);
    return context_fault(context);
}

static CUresult query(CUstream stream)
{
    struct operation *end = NULL;
    TRY(find_end(&stream, &end));
    bool complete = operation_poll(end);
    operation_release(end);
    TRY(context_fault(stream->object.context));
    return complete ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuStreamCreate(CUstream *stream, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    *stream = stream_new(context, !(flags & CU_STREAM_NON_BLOCKING));
    (*stream)->green = context_green();
    return CUDA_SUCCESS;
}

CUresult cuStreamDestroy_v2(CUstream stream)
{
    ENTER_ON(stream);
    if (is_special(stream))
        return CUDA_ERROR_INVALID_HANDLE;
    TRY(object_check(stream, STREAM));
    if (stream->capture)
        misuse("the stream is capturing");
    operation_keep(&stream->object.context->orphan, stream->tail);
    if (stream->blocking)
        operation_keep(&stream->object.context->blocking_orphan, stream->tail);
    stream_free(stream);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuStreamGetCtx, _ptsz, (CUstream stream, CUcontext *context), {
    if (!shortcuts_allowed) {
        ENTER();
    }
    TRY(stream_context(stream, context));
    CUcontext green = is_special(stream) ? context_green() : stream->green;
    *context = green ? green : *context;
    return CUDA_SUCCESS;
})

WITH_TWIN(cuStreamGetFlags, _ptsz, (CUstream stream, unsigned *flags), {
    ENTER_ON(stream);
    TRY(stream_resolve(&stream));
    *flags = stream->blocking ? 0 : CU_STREAM_NON_BLOCKING;
    return CUDA_SUCCESS;
})

WITH_TWIN(cuStreamIsCapturing, _ptsz, (CUstream stream, CUstreamCaptureStatus *status), {
    if (!shortcuts_allowed) {
        ENTER();
    }
    return stream_capture_status(stream, status);
})

WITH_TWIN(cuStreamQuery, _ptsz, (CUstream stream), {
    ENTER();
    return query(stream);
})

WITH_TWIN(cuStreamSynchronize, _ptsz, (CUstream stream), {
    ENTER_ON(stream);
    return stream_synchronize(stream);
})
