#include "driver/graph.h"

static void event_free(CUevent event)
{
    operation_keep(&event->record, NULL);
    free(event->captured_tail.items);
    object_free(event);
}

void events_end(CUcontext context)
{
    EACH(CUevent, event, EVENT)
        if (event->object.context == context)
            event_free(event);
}

CUresult cuEventCreate(CUevent *event, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    *event = object_new(EVENT, sizeof **event, context);
    (*event)->timed = !(flags & CU_EVENT_DISABLE_TIMING);
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy_v2(CUevent event)
{
    ENTER_ON(event);
    TRY(object_check(event, EVENT));
    event_free(event);
    return CUDA_SUCCESS;
}

static CUresult check_context(CUevent event, CUcontext context)
{
    if (event->object.context == context)
        return CUDA_SUCCESS;
    if (thread.profiler)
        misuse("the event belongs to another context");
    return CUDA_ERROR_INVALID_HANDLE;
}

static enum hold hold_in(CUstream stream, enum hold among_kernels)
{
    return stream->on_copy_engine ? HOLD_ON_COPY_ENGINE : among_kernels;
}

static CUresult record(CUevent event, CUstream stream, unsigned flags)
{
    TRY(object_check(event, EVENT));
    TRY(stream_open(&stream));
    TRY(check_context(event, stream->object.context));
    if (flags > (stream->capture ? CU_EVENT_RECORD_EXTERNAL : 0))
        return CUDA_ERROR_INVALID_VALUE;
    if (flags) {
        struct content content;
        TRY(content_of(&content, PARAMETERS(EVENT_RECORD, eventRecord.event, event)));
        return capture_add(stream, &content, false);
    }
    if (stream->capture)
        return capture_record(stream, event);

    stream_prepare(stream, HOST_RECORD_NS);
    stream_enqueue(stream, &(struct work){event->timed ? STEP_EVENT : STEP_NOTHING},
                   hold_in(stream, event->timed ? HOLD_TO_START : HOLD_NEVER), NULL);
    operation_keep(&event->record, stream->tail);
    event->captured = false;
    event->capture = NULL;
    return CUDA_SUCCESS;
}

WITH_TWIN(cuEventRecord, _ptsz, (CUevent event, CUstream stream), {
    ENTER_ON(event);
    return record(event, stream, 0);
})

WITH_TWIN(cuEventRecordWithFlags, _ptsz, (CUevent event, CUstream stream, unsigned flags), {
    ENTER_ON(event);
    return record(event, stream, flags);
})

static CUresult wait_in_stream(CUstream stream, CUevent event)
{
    TRY(object_check(event, EVENT));
    TRY(stream_open(&stream));
    if (stream->capture || event->capture)
        return capture_wait(stream, event);
    stream_prepare(stream, HOST_RECORD_NS);
    stream_enqueue(stream, &(struct work){STEP_NOTHING}, hold_in(stream, HOLD_FOR_EARLIER),
                   event->record);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuStreamWaitEvent, _ptsz, (CUstream stream, CUevent event, unsigned flags), {
    ENTER_ON(event);
    return flags ? CUDA_ERROR_INVALID_VALUE : wait_in_stream(stream, event);
})

static CUresult check_readable(CUevent event)
{
    TRY(object_check(event, EVENT));
    TRY(capture_forbid(event->capture, CUDA_ERROR_CAPTURED_EVENT));
    return event->captured ? CUDA_ERROR_INVALID_VALUE : capture_check_unsafe();
}

static CUresult query(CUevent event)
{
    TRY(check_readable(event));
    bool complete = operation_poll(event->record);
    TRY(context_fault(event->object.context));
    return complete ? CUDA_SUCCESS : CUDA_ERROR_NOT_READY;
}

CUresult cuEventQuery(CUevent event)
{
    ENTER_ON(event);
    return query(event);
}

CUresult cuEventSynchronize(CUevent event)
{
    ENTER_ON(event);
    TRY(check_readable(event));
    CUcontext context = event->object.context;
    operation_wait(event->record);
    return context_fault(context);
}

static CUresult elapsed(float *milliseconds, CUevent start, CUevent end)
{
    TRY(query(start));
    TRY(query(end));
    TRY(check_context(end, start->object.context));
    if (!start->timed || !end->timed || !start->record || !end->record)
        return CUDA_ERROR_INVALID_HANDLE;
    int64_t ns = (int64_t)(operation_start_ns(end->record) - operation_start_ns(start->record));
    *milliseconds = (float)((double)ns / 1e6);
    return CUDA_SUCCESS;
}

CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end)
{
    ENTER_ON(start);
    return elapsed(milliseconds, start, end);
}

CUresult cuEventElapsedTime_v2(float *milliseconds, CUevent start, CUevent end)
{
    ENTER_ON(start);
    return elapsed(milliseconds, start, end);
}
