#include "backend/cuda/streams/stream.h"

#include "base/map.h"
#include "core/live/timeline/lanes.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
static struct kt_map by_key;
static uint64_t last_serial;
static KT_THREAD_LOCAL struct kt_stream *last_used;

/* A thread gets the address, and so the record, of one that has ended: threads may come and go. */
static uint64_t key_of(CUcontext owner, CUstream handle)
{
    if (handle == CU_STREAM_LEGACY)
        return (uintptr_t)owner;
    if (handle == CU_STREAM_PER_THREAD)
        return (uintptr_t)owner + (uintptr_t)&last_used * SCATTER;
    return (uintptr_t)handle;
}

static struct kt_stream *unused_record(struct kt_cuda_context *context)
{
    struct kt_stream *stream = context->streams;
    while (stream && stream->key)
        stream = stream->next;
    if (stream)
        return stream;

    stream = aligned_alloc(_Alignof(struct kt_stream), sizeof *stream);
    if (!stream)
        return NULL;
    memset(stream, 0, sizeof *stream);
    stream->context = context;
    stream->next = context->streams;
    context->streams = stream;
    return stream;
}

static struct kt_stream *add_stream(struct kt_cuda_context *context, CUcontext owner,
                                    CUstream handle, uint64_t key)
{
    struct kt_stream *stream = unused_record(context);
    struct kt_trail *trail = stream ? kt_trail_take(&context->trails, owner) : NULL;
    if (!trail)
        return NULL;
    stream->trail = trail;
    stream->launches_at_command = trail->length;
    stream->owner = owner;
    stream->handle = handle;
    stream->serial = ++last_serial;
    stream->orphans_before = handle == CU_STREAM_LEGACY ? 0 : context->orphans.count;
    if (!kt_map_put(&by_key, key, stream)) {
        kt_trail_leave(trail);
        return NULL;
    }
    stream->key = key;
    context->streams_seen++;
    kt_lane_owner_began(context->device, key);
    return stream;
}

static KT_RARE struct kt_stream *first_sight(CUcontext owner, CUstream handle, uint64_t key)
{
    struct kt_cuda_context *context = kt_cuda_context_get(owner);
    if (!context)
        return NULL;

    pthread_mutex_lock(&making);
    struct kt_stream *stream = kt_map_get(&by_key, key);
    if (!stream)
        stream = add_stream(context, owner, handle, key);
    pthread_mutex_unlock(&making);
    if (!stream)
        kt_note_no_memory();
    return stream;
}

static struct kt_stream *known_stream(uint64_t key)
{
    if (!last_used || last_used->key != key)
        last_used = kt_map_get(&by_key, key);
    return last_used;
}

struct kt_stream *kt_stream_get(CUstream handle, bool *unreadable)
{
    int capture = CU_STREAM_CAPTURE_STATUS_NONE;
    CUcontext owner = NULL;

    /* The legacy stream, which is PyTorch's, cannot be captured. */
    *unreadable = handle != CU_STREAM_LEGACY && !KT_CALL(cuStreamIsCapturing, handle, &capture);
    if (*unreadable || capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return NULL;
    /* A stream that the program made stays in its context. */
    if (!kt_stream_is_default(handle) && known_stream((uintptr_t)handle))
        return last_used;

    *unreadable = handle == CU_STREAM_LEGACY ? !KT_CALL(cuCtxGetCurrent, &owner)
                                             : !KT_CALL(cuStreamGetCtx, handle, &owner);
    if (*unreadable || !owner)
        return NULL;

    uint64_t key = key_of(owner, handle);
    if (!known_stream(key))
        last_used = first_sight(owner, handle, key);
    return last_used;
}

struct kt_stream *kt_stream_find(CUstream handle)
{
    CUcontext owner = NULL;
    if (kt_stream_is_default(handle) && !KT_CALL(cuCtxGetCurrent, &owner))
        return NULL;
    return kt_map_get(&by_key, key_of(owner, handle));
}

void kt_stream_missed(bool unreadable, CUresult result)
{
    if (!unreadable || result != CUDA_SUCCESS)
        return;
    kt_warn_if_no_report("the CUDA driver would not describe a stream");
    kt_note_count("cuda-unseen", 1,
                  "Launches not counted because the driver would not describe their stream");
}

bool kt_stream_is_reachable(const struct kt_stream *stream)
{
    return stream->key == key_of(stream->owner, stream->handle);
}

uint64_t kt_stream_identity(const struct kt_stream *stream)
{
    bool per_thread = stream->handle == CU_STREAM_PER_THREAD;
    return stream->serial + (per_thread ? kt_launching_thread_number() * SCATTER : 0);
}

void kt_stream_retire(struct kt_stream *stream)
{
    pthread_mutex_lock(&making);
    if (stream->key) {
        kt_map_remove(&by_key, stream->key);
        kt_lane_owner_ended(stream->context->device, stream->key);
        kt_trail_leave(stream->trail);
    }
    stream->unsynchronized = false;
    stream->tail = KT_TAIL_OTHER;
    stream->key = 0;
    pthread_mutex_unlock(&making);
}

void kt_streams_forget(void)
{
    pthread_mutex_init(&making, NULL);
    memset(&by_key, 0, sizeof by_key);
    last_used = NULL;
}
