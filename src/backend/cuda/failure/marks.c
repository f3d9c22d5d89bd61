#include "backend/cuda/failure/marks.h"

#include "backend/attribution/origins/origin.h"
#include "backend/cuda/streams/idle.h"
#include "backend/cuda/streams/ordering.h"
#include "core/model/notes.h"

/* A number goes in the word's upper half, with a bit that no time has. */
#define RUNNING UINT32_C(0x80000000)

static _Atomic uint64_t *word_of(struct kt_stream *stream)
{
    struct kt_cuda_context *context = stream->context;

    if (!context->timers.ready)
        return NULL;
    if (!stream->trail->mark && context->marks_taken < KT_MARK_WORDS) {
        uint32_t index = context->marks_taken++;
        if (index < KT_MARK_WORDS)
            stream->trail->mark = &context->timers.stamps.memory->marks[index];
    }
    return stream->trail->mark;
}

static bool mark_start(struct kt_stream *stream, uint64_t number)
{
    _Atomic uint64_t *word = word_of(stream);
    struct kt_context_guard guard;

    if (!word || !kt_stream_takes_commands(stream) ||
        !kt_context_guard_begin(&guard, stream->owner))
        return false;
    CUdeviceptr address = kt_stamps_address(&stream->context->timers.stamps, word);
    bool marked = KT_CALL(cuStreamWriteValue32_v2, stream->handle, address + sizeof(uint32_t),
                          RUNNING | (uint32_t)number, 0);
    kt_context_guard_end(&guard);
    return marked;
}

KT_APART struct kt_trail_entry *kt_marks_begin(struct kt_stream *stream, struct kt_shape *shape,
                                               CUgraphExec graph)
{
    uint32_t origin = shape ? kt_origin_of_launch(shape) : 0;

    pthread_mutex_lock(&stream->trail->mark_lock);
    kt_ordering_before_command(stream, true);
    uint64_t number = kt_trail_add(stream->trail, shape, graph);
    struct kt_trail_entry *entry = kt_trail_at(stream->trail, number);
    entry->origin = origin;
    if (mark_start(stream, number))
        entry->flags |= KT_TRAIL_START_MARKED;
    return entry;
}

static bool mark_end(const struct kt_stream *stream)
{
    const struct kt_stamps *stamps = &stream->context->timers.stamps;
    struct kt_context_guard guard;

    if (!stamps->programmatic || !kt_stream_takes_stamps(stream) ||
        !kt_context_guard_begin(&guard, stream->owner))
        return false;
    bool marked = kt_stamps_queue_stamp(stamps, stream->handle, stream->trail->mark, true);
    kt_context_guard_end(&guard);
    return marked;
}

KT_APART void kt_marks_end(struct kt_stream *stream, struct kt_trail_entry *entry, CUresult result)
{
    if (entry->flags & KT_TRAIL_START_MARKED) {
        /* After a graph, even a stamp holds up the queue. */
        if (result == CUDA_SUCCESS && !entry->graph && mark_end(stream))
            entry->flags |= KT_TRAIL_END_MARKED;
    } else if (result == CUDA_SUCCESS) {
        kt_note_count("cuda-unmarked", 1,
                      "Launches that KTRACE_MARK could not mark, so a failure has more suspects");
    } else if (stream->trail->mark) {
        /* The mark was refused too, so the context had failed before this launch. */
        kt_trail_set_queued(entry, 0);
    }
    pthread_mutex_unlock(&stream->trail->mark_lock);
}

bool kt_marks_read(const struct kt_trail *trail, uint64_t *number)
{
    uint32_t mark = trail->mark ? (uint32_t)(*trail->mark >> 32) : 0;
    uint64_t length = trail->length;

    *number = length - (((uint32_t)length - mark) & ~RUNNING);
    return mark & RUNNING;
}
