#include "backend/cuda/streams/ordering.h"

#include "backend/cuda/streams/idle.h"
#include "backend/cuda/timer/stopwatch.h"
#include "backend/cuda/timing_notes.h"

static void keep(struct kt_stream *stream, _Atomic(struct kt_timer *) *place,
                 struct kt_timer *timer)
{
    stream->context->obstacles++;
    *place = timer;
}

static struct kt_timer *take(struct kt_stream *stream, _Atomic(struct kt_timer *) *place)
{
    struct kt_timer *timer = *place ? atomic_exchange(place, NULL) : NULL;
    if (timer)
        stream->context->obstacles--;
    return timer;
}

struct kt_timer *kt_ordering_start_timer(struct kt_stream *stream, struct kt_timer_request *request)
{
    struct kt_timers *timers = &stream->context->timers;
    struct kt_timer *timer = take(stream, &stream->vacant);
    struct kt_context_guard guard;

    kt_ordering_before_command(stream, true);
    if (timer && kt_timer_start_vacant(timers, timer, request->overlaps))
        return timer;
    if (!kt_stream_takes_commands(stream))
        return NULL;
    if (!kt_stream_takes_stamps(stream)) {
        kt_note_count("cuda-destroyed-stream", 1,
                      "Launches not timed because a timer in their stream could have waited for "
                      "the work of a destroyed one");
        return NULL;
    }
    /* The program's own call must meet its own context and capture mode. */
    if (!kt_context_guard_begin(&guard, stream->owner)) {
        kt_note_driver_error(1);
        return NULL;
    }
    timer = kt_timer_start(timers, stream->handle, stream->key, request);
    kt_context_guard_end(&guard);
    return timer;
}

void kt_ordering_stop_timer(struct kt_stream *stream, struct kt_timer *timer, bool expects_another)
{
    struct kt_timers *timers = &stream->context->timers;
    struct kt_timer *next = NULL;
    struct kt_context_guard guard;

    if (!kt_context_guard_begin(&guard, stream->owner)) {
        kt_note_driver_error(1);
        return;
    }
    if (expects_another)
        next = kt_timer_stop_with_gate(timers, timer, stream->handle);
    else
        kt_timer_stop(timers, timer, stream->handle);
    kt_context_guard_end(&guard);
    if (next)
        keep(stream, &stream->vacant, next);
}

void kt_ordering_defer(struct kt_stream *stream, struct kt_timer *timer)
{
    keep(stream, &stream->deferred, timer);
}

static void open_vacant(struct kt_cuda_context *context)
{
    for (struct kt_stream *stream = context->streams; stream && context->obstacles;
         stream = stream->next) {
        struct kt_timer *timer = take(stream, &stream->vacant);
        if (timer)
            kt_timer_submit(&context->timers, timer);
    }
}

static void drop_deferred(struct kt_stream *stream)
{
    struct kt_timer *timer = take(stream, &stream->deferred);
    if (!timer)
        return;
    kt_note_shared_queue();
    kt_timer_submit(&stream->context->timers, timer);
}

/* The reading stands for `choices` of them, of which the rest are dropped. */
static void stop_deferred(struct kt_stream *stream, double choices)
{
    if (!kt_stream_is_reachable(stream))
        drop_deferred(stream);
    struct kt_timer *timer = take(stream, &stream->deferred);
    if (!timer)
        return;

    uint64_t began_ns = kt_now_ns();
    kt_ordering_stop_timer(stream, timer, false);
    uint64_t now_ns = timer->stopped_ns = kt_now_ns();
    timer->reading.weight *= choices;
    kt_timer_submit(&stream->context->timers, timer);
    kt_budget_charge((double)(now_ns - began_ns), 0);
}

/* With one stream in use, a stamp that holds the queue holds up nothing else. */
static bool is_only_stream(const struct kt_stream *stream)
{
    return stream->context->streams_seen == 1;
}

KT_APART void kt_ordering_clear_obstacles(struct kt_stream *stream, bool holds_queue)
{
    struct kt_cuda_context *context = stream->context;

    if (context->kept_idle) {
        pthread_mutex_lock(&context->idle_lock);
        pthread_mutex_unlock(&context->idle_lock);
    }
    open_vacant(context);
    if (holds_queue || is_only_stream(stream))
        stop_deferred(stream, 1);
    drop_deferred(stream);
    /* Another stream's stamp could land behind this command, and so time what it waits for. Only a
     * launch in an idle stream waits for nothing, unless one of the two is the legacy stream. */
    bool may_wait = !holds_queue || stream->unsynchronized || stream->handle == CU_STREAM_LEGACY;
    for (struct kt_stream *other = context->streams; other && context->obstacles;
         other = other->next)
        if (may_wait || other->handle == CU_STREAM_LEGACY)
            drop_deferred(other);
}

void kt_ordering_before_command_in(CUstream handle, bool holds_queue)
{
    KT_KEEP_ERRNO;
    bool unreadable;
    struct kt_stream *stream = kt_stream_get(handle, &unreadable);
    if (!stream)
        return;
    kt_ordering_before_command(stream, holds_queue);
    stream->launches_at_command = stream->trail->length;
}

/* Behind a kernel that still runs, an event holds up the kernels of every stream in that hardware
 * queue. The copy alone would wait in a copy engine's queue. */
bool kt_ordering_may_time_copy(const struct kt_stream *stream, const struct kt_batch *batch)
{
    if (!kt_stream_takes_commands(stream))
        return false;
    /* The events are not a green context's. */
    bool may_time = stream->owner == stream->context->handle &&
                    (batch->is_inline || stream->tail || is_only_stream(stream) ||
                     (batch->awaits_stream && kt_only_this_thread_has_launched()) ||
                     kt_stream_has_finished(stream));
    if (!may_time)
        kt_note_untimed_copies(batch->transfers[0].count);
    return may_time;
}

struct kt_copy_place kt_ordering_before_copy(struct kt_stream *stream, const struct kt_batch *batch)
{
    uint8_t tail = batch->is_inline ? KT_TAIL_COPY : KT_TAIL_COPY_ENGINE;

    kt_exclusion_share(&stream->exclusion, stream->key);
    kt_ordering_before_command(stream, batch->is_inline);
    stream->tail = tail;
    /* Other threads' timed launches must not wait for as long as this one is blocked. */
    if (batch->may_block)
        kt_exclusion_unshare();
    return (struct kt_copy_place){++stream->copies, tail};
}

void kt_ordering_before_query(void)
{
    KT_KEEP_ERRNO;
    for (struct kt_cuda_context *context = kt_cuda_contexts; context; context = context->next)
        open_vacant(context);
}

/* An event with no timing neither takes time nor holds the queue. */
void kt_ordering_before_record(CUevent event, CUstream handle)
{
    if (!kt_stopwatch_is_timing_event(event)) {
        kt_ordering_before_query();
        return;
    }
    KT_KEEP_ERRNO;
    bool unreadable;
    struct kt_stream *stream = kt_stream_get(handle, &unreadable);
    if (stream) {
        kt_ordering_before_command(stream, true);
        kt_stopwatch_event_recorded(event);
    }
}

/* One stamp would hold up the next, so one is chosen, fairly. NULL when there is none. */
static struct kt_stream *choose_deferred(const struct kt_cuda_context *context, double *choices)
{
    struct kt_stream *chosen = NULL;

    *choices = 0;
    for (struct kt_stream *stream = context->streams; stream; stream = stream->next)
        if (stream->deferred && kt_budget_thin(1, 1 / ++*choices) > 0)
            chosen = stream;
    return chosen;
}

void kt_ordering_before_wait(struct kt_cuda_context *context, struct kt_stream *awaited)
{
    double choices = 1;

    open_vacant(context);
    struct kt_stream *stream = !context->obstacles ? NULL
                               : awaited           ? awaited
                                                   : choose_deferred(context, &choices);
    if (!stream || !stream->deferred)
        return;

    /* While the only thread that launches is waiting, no launch can be held up. */
    if (kt_only_this_thread_has_launched() || is_only_stream(stream))
        stop_deferred(stream, choices);
    kt_ordering_drop_deferred(context);
}

void kt_ordering_after_wait(struct kt_cuda_context *context, struct kt_stream *awaited)
{
    if (awaited) {
        awaited->unsynchronized = false;
        return;
    }
    for (struct kt_stream *stream = context->streams; stream; stream = stream->next)
        stream->unsynchronized = false;
    kt_orphans_finish_all(&context->orphans);
}

void kt_ordering_drop_deferred(struct kt_cuda_context *context)
{
    open_vacant(context);
    for (struct kt_stream *stream = context->streams; stream && context->obstacles;
         stream = stream->next)
        drop_deferred(stream);
}

static bool is_capturing(CUstream handle)
{
    int status;
    return KT_CALL(cuStreamIsCapturing, handle, &status) && status != CU_STREAM_CAPTURE_STATUS_NONE;
}

static void leave_orphan(const struct kt_stream *stream)
{
    if (!is_capturing(stream->handle) && kt_stream_has_finished(stream))
        return;

    unsigned flags;
    stream->trail->blocks_legacy =
        KT_CALL(cuStreamGetFlags, stream->handle, &flags) && !(flags & CU_STREAM_NON_BLOCKING);
    bool ends_in_launch = stream->trail->length != stream->launches_at_command;
    kt_orphans_add(&stream->context->orphans, ends_in_launch ? stream->trail : NULL);
}

void kt_ordering_stream_ending(CUstream handle)
{
    KT_KEEP_ERRNO;
    struct kt_stream *stream = kt_stream_is_default(handle) ? NULL : kt_stream_find(handle);
    if (!stream)
        return;

    struct kt_cuda_context *context = stream->context;
    open_vacant(context);
    if (is_only_stream(stream))
        stop_deferred(stream, 1);
    drop_deferred(stream);
    /* With the lock, no other thread is about to ask the driver about this stream. */
    pthread_mutex_lock(&context->idle_lock);
    if (stream->unsynchronized)
        leave_orphan(stream);
    kt_stream_retire(stream);
    pthread_mutex_unlock(&context->idle_lock);
}

bool kt_ordering_before_capture_call(CUstream handle)
{
    KT_KEEP_ERRNO;
    kt_open_captures++;
    kt_ordering_before_command_in(handle, false);
    return is_capturing(handle);
}

void kt_ordering_after_capture_call(CUstream handle, bool was_capturing)
{
    KT_KEEP_ERRNO;
    kt_open_captures += is_capturing(handle) - was_capturing - 1;
}
