/* Fits ktrace's own work in among the program's commands, so that it adds no order to them.
 *
 * Some end stamps would hold up their hardware queue, and other streams with it: all of them before
 * compute capability 9.0, and any after a graph. Such a stamp is deferred until the program's next
 * command in that stream holds the queue anyway. Any thread. */
#pragma once

#include "backend/cuda/copy/transfer.h"
#include "backend/cuda/streams/stream.h"

void kt_ordering_clear_obstacles(struct kt_stream *stream, bool holds_queue);

/* Before each command of the program's. `holds_queue`: the command is known to hold up its
 * hardware queue until the work before it has ended. */
static inline void kt_ordering_before_command(struct kt_stream *stream, bool holds_queue)
{
    if (stream->context->obstacles)
        kt_ordering_clear_obstacles(stream, holds_queue);
    if (!stream->unsynchronized)
        stream->unsynchronized = true;
    if (stream->tail && (holds_queue || stream->tail == KT_TAIL_COPY))
        stream->tail = KT_TAIL_OTHER;
}

/* Before a launch with no timer. kt_exclusion_unshare() follows the launch. */
static inline void kt_ordering_before_untimed(struct kt_stream *stream)
{
    kt_exclusion_share(&stream->exclusion, stream->key);
    kt_ordering_before_command(stream, true);
}

/* kt_ordering_before_command() for a handle. Keeps errno. */
void kt_ordering_before_command_in(CUstream handle, bool holds_queue);

/* Before the program records an event. Keeps errno. */
void kt_ordering_before_record(CUevent event, CUstream handle);

/* Before the program asks whether a stream has finished. Keeps errno. */
void kt_ordering_before_query(void);

/* In place of kt_ordering_before_command(), for a launch that was drawn: see kt_timer_start(). */
struct kt_timer *kt_ordering_start_timer(struct kt_stream *stream,
                                         struct kt_timer_request *request);

/* After that launch: queues its end stamp at once. With `expects_another`, the stamp stays as the
 * gate of the next launch, until any other command or wait opens it. */
void kt_ordering_stop_timer(struct kt_stream *stream, struct kt_timer *timer, bool expects_another);

/* In place of that: takes the timer, to stop it later. */
void kt_ordering_defer(struct kt_stream *stream, struct kt_timer *timer);

/* Whether a timing event ahead of the copy would hold up nothing that the copy does not. If not, a
 * note says so. It comes before the next function. */
bool kt_ordering_may_time_copy(const struct kt_stream *stream, const struct kt_batch *batch);

/* In place of kt_ordering_before_untimed(), for a batch that does not run as a kernel. */
struct kt_copy_place {
    uint32_t copies;
    uint8_t tail;
};
struct kt_copy_place kt_ordering_before_copy(struct kt_stream *stream,
                                             const struct kt_batch *batch);

/* False once another thread has put a command behind that copy. */
static inline bool kt_ordering_is_last(const struct kt_stream *stream, struct kt_copy_place place)
{
    return stream->copies == place.copies && stream->tail == place.tail;
}

/* Before the program waits for this stream, or for all of the context's if that is NULL. */
void kt_ordering_before_wait(struct kt_cuda_context *context, struct kt_stream *stream);
void kt_ordering_after_wait(struct kt_cuda_context *context, struct kt_stream *stream);

/* Opens every gate that waits for the program's next command, and gives up those readings. */
void kt_ordering_drop_deferred(struct kt_cuda_context *context);

/* Before the stream is destroyed. Keeps errno. */
void kt_ordering_stream_ending(CUstream handle);

/* Around the program's calls that begin and end a capture. The first returns what to give the
 * second, which is called whether the driver's call succeeded or not. These keep errno. */
bool kt_ordering_before_capture_call(CUstream handle);
void kt_ordering_after_capture_call(CUstream handle, bool was_capturing);
