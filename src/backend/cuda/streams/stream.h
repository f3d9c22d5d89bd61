/* What ktrace keeps for each stream that the program has put a command in. Any thread. */
#pragma once

#include "backend/cuda/context.h"
#include "backend/cuda/streams/exclusion.h"

/* What a stream's commands end in. An event goes to the engine that ran the last of them. */
enum kt_stream_tail {
    KT_TAIL_OTHER,
    KT_TAIL_COPY,        /* A copy, with nothing after it. */
    KT_TAIL_COPY_ENGINE, /* A copy that a copy engine runs, and after it only waits. */
};

/* Never freed: when its stream is destroyed, it is reused for another of the context's. */
struct kt_stream {
    _Alignas(64) struct kt_exclusion exclusion;
    _Atomic uint64_t key;     /* Tells it from the other live streams; 0 while it is unused. */
    _Atomic(CUcontext) owner; /* The handle of its context, which may be a green one. */
    struct kt_cuda_context *context;
    _Atomic(struct kt_trail *) trail;
    _Atomic(CUstream) handle;   /* Never 0, whose meaning depends on the entry point. */
    atomic_bool unsynchronized; /* It has had a command since the program last waited for it. */
    _Atomic uint8_t tail;
    _Atomic uint32_t copies;
    _Atomic(struct kt_timer *) deferred; /* The last launch's timer, if it has yet to be stopped. */
    _Atomic(struct kt_timer *) vacant;   /* Its gate is queued for the next launch. */
    uint64_t last_timed_ns;              /* Needs the exclusion. */
    _Atomic uint64_t serial;
    _Atomic uint64_t orphans_before; /* It may have the resources of any of so many. */
    /* Its trail's length at the last command that is neither in the trail nor an event. */
    _Atomic uint64_t launches_at_command;
    struct kt_stream *next;
};

/* Stream 0 is the legacy stream to some entry points, and the per-thread one to others. */
static inline CUstream kt_stream_or(CUstream stream, CUstream meaning_of_0)
{
    return stream ? stream : meaning_of_0;
}

static inline bool kt_stream_is_default(CUstream handle)
{
    return handle == CU_STREAM_LEGACY || handle == CU_STREAM_PER_THREAD;
}

static inline struct kt_queue kt_stream_queue(const struct kt_stream *stream)
{
    return (struct kt_queue){stream->key, stream->context->device};
}

/* NULL when a command would run nothing, since the stream is being captured or is not valid, or
 * when ktrace cannot follow it: *unreadable tells which. Takes no lock after the first sight. */
struct kt_stream *kt_stream_get(CUstream handle, bool *unreadable);

/* NULL unless kt_stream_get() has seen it. */
struct kt_stream *kt_stream_find(CUstream handle);

/* After a launch that was not counted: raises a note if it ran all the same. */
void kt_stream_missed(bool unreadable, CUresult result);

/* Whether this thread can name the stream: not if it is another thread's per-thread stream. */
bool kt_stream_is_reachable(const struct kt_stream *stream);

/* Unlike the key, it is never given to a later stream. For a stream that this thread can reach. */
uint64_t kt_stream_identity(const struct kt_stream *stream);

/* Once the stream is destroyed, or about to be. */
void kt_stream_retire(struct kt_stream *stream);

/* For a forked child. */
void kt_streams_forget(void);
