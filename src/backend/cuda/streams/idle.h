/* Loading a module or instantiating a graph can wait for the device, and blocks every other
 * thread's calls meanwhile. ktrace does those only while it keeps the context idle. Any thread. */
#pragma once

#include "backend/cuda/streams/stream.h"

/* Open captures, and calls that may open one. Asking a capturing stream would break its capture. */
extern atomic_int kt_open_captures;

/* Whether the stream is known to be idle. It must not be capturing. */
bool kt_stream_has_finished(const struct kt_stream *stream);

/* False for the legacy stream while a blocking one is captured, which a command would spoil. */
static inline bool kt_stream_takes_commands(const struct kt_stream *stream)
{
    return !kt_open_captures || KT_CALL(cuStreamIsCapturing, stream->handle, &(int){0});
}

/* False while a stamp in this stream could wait for an orphan. */
bool kt_stream_takes_stamps(const struct kt_stream *stream);

/* Whether the driver says that launches are in flight. It tells the trails of the idle streams. */
bool kt_context_is_busy(struct kt_cuda_context *context);

/* True if nothing is in flight in the context. Other threads' commands then wait for the release,
 * so what lies between must be brief. Under a context guard. */
bool kt_context_keep_idle(struct kt_cuda_context *context);
void kt_context_release_idle(struct kt_cuda_context *context);
