#include "backend/cuda/copy/copy.h"

/* A call that may block, and has returned sooner than this, did not. */
#define QUICK_CALL_NS (30 * KT_MICROSECOND)
/* An event in an idle stream completes within some microseconds, and so within these queries. */
enum { MOST_QUERIES = 64 };

bool kt_copy_call_prepare(struct kt_copy_call *call, CUstream stream)
{
    call->saved_errno = errno;
    call->batch.length = 0;
    call->batch.is_list = false;
    call->request = (struct kt_launch_request){.stream = stream};
    call->launch.request = &call->request;
    call->launch.stream = kt_stream_get(stream, &call->launch.unreadable);
    errno = call->saved_errno;
    return call->launch.stream;
}

void kt_copy_call_begin(struct kt_copy_call *call, bool is_synchronous)
{
    struct kt_stream *stream = call->launch.stream;

    if (call->batch.length) {
        kt_batch_classify(&call->batch, is_synchronous);
        if (call->batch.drains)
            call->wait = kt_wait_for_stream(stream->handle);
        kt_launch_begin_copy(&call->launch, stream, &call->batch);
    }
    errno = call->saved_errno;
}

/* The copy may be the program's last call, and at its exit the driver no longer reads events. */
static void read_last_event(struct kt_event_pairs *pairs, const struct kt_event_pair *pair)
{
    KT_KEEP_ERRNO;
    for (int i = 0; pair->pending && i < MOST_QUERIES; i++)
        kt_event_pairs_read(pairs);
}

void kt_copy_call_end(struct kt_copy_call *call, CUresult result)
{
    struct kt_launch *launch = &call->launch;

    if (launch->stream && !call->batch.length)
        return;
    kt_launch_end(launch, result);
    if (!launch->stream || !call->batch.may_block)
        return;

    struct kt_cuda_context *context = launch->stream->context;
    /* Its wait began before it was queued, and so does not cover it. */
    if (call->batch.drains && result == CUDA_SUCCESS)
        kt_trail_set_queued(launch->entry, 0);
    if (call->batch.drains && launch->events)
        read_last_event(&context->timers.events, launch->events);
    if (call->batch.drains)
        kt_wait_end(&call->wait, result);
    else if (kt_now_ns() - launch->work_began_ns > QUICK_CALL_NS)
        kt_wait_end(&(struct kt_wait){context, launch->stream, false, launch->work_began_ns},
                    result);
}
