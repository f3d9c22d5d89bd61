/* The calls in which a program waits for the GPU, and so has time to spare. These keep errno. */
#pragma once

#include "backend/cuda/failure/events.h"
#include "backend/cuda/streams/stream.h"

/* On the hook's stack. */
struct kt_wait {
    struct kt_cuda_context *context; /* NULL when ktrace knows nothing of it. */
    struct kt_stream *stream;
    bool drains; /* Once it has returned, that stream, or else the context, is idle. */
    uint64_t since_ns;
    CUcontext green; /* The green context that alone is waited for, if any. */
    struct kt_stream_point event;
};

/* One of these comes before the driver's call, and kt_wait_end() after it. */
struct kt_wait kt_wait_for_context(CUcontext handle); /* NULL is the current one. */
struct kt_wait kt_wait_for_stream(CUstream handle);
struct kt_wait kt_wait_for_event(CUevent event);

void kt_wait_end(const struct kt_wait *wait, CUresult result);

/* After the program has found the stream idle, in a call that began at `asked_ns`. */
void kt_stream_found_idle(CUstream handle, uint64_t asked_ns);

/* After a slow call of the program's to the driver. The name is a literal. */
void kt_driver_call_returned(const char *name, uint64_t called_ns);
