#include "backend/cuda/event_pair.h"

#include "backend/cuda/graph/twin.h"
#include "core/model/notes.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_SPANS = 8192, READS_PER_LAUNCH = 2, SPANS_TO_SEARCH_FOR_BACKLOG = 16 };
/* Several launch calls long, so that a slow one still ends before the backlog does. */
#define BACKLOG_NS 100e3f
/* The driver gives times as floats, which keep to 30 ns over this distance. */
#define ANCHOR_LIFE_NS 250e6

void kt_note_driver_error(uint64_t readings)
{
    kt_note_count("cuda-error", readings,
                  "Readings lost to an error in the CUDA driver or a kernel");
}

void kt_note_dependent_launch(void)
{
    kt_note("cuda-dependent-launch", "Timing a programmatic dependent launch removed its overlap "
                                     "with the kernel before it.");
}

uint64_t kt_event_host_ns(struct kt_cuda_context *context, CUevent event)
{
    double after_ns;
    if (!context->anchor || kt_elapsed_ns(&after_ns, context->anchor, event) != CUDA_SUCCESS)
        return 0;
    return (uint64_t)(context->anchor_ns + after_ns);
}

/* The two clocks drift, so the anchor follows what the host knows: a span starts after it was
 * queued, and has ended by now. */
static uint64_t place_on_host_clock(struct kt_cuda_context *context, struct kt_span *span,
                                    double read_ns)
{
    double guess_ns = (double)kt_event_host_ns(context, span->start);
    double start_ns = fmax(fmin(guess_ns, (double)kt_now_ns() - read_ns), (double)span->queued_ns);

    if (guess_ns > 0)
        context->anchor_ns += start_ns - guess_ns;
    if (!context->anchor && !KT_CALL(cuEventCreate, &context->anchor, CU_EVENT_DEFAULT))
        context->anchor = NULL;
    else if (guess_ns == 0 || start_ns - context->anchor_ns > ANCHOR_LIFE_NS) {
        CUevent fired = span->start;
        span->start = context->anchor;
        context->anchor = fired;
        context->anchor_ns = start_ns;
    }
    return (uint64_t)start_ns;
}

/* Returns how many readings that was. */
static uint64_t lose(struct kt_span *span)
{
    if (span->twin)
        return kt_twin_lose_readings(span->twin);
    kt_record_lost(span->ticket);
    return 1;
}

/* False while it has not finished. */
static bool read_span(struct kt_cuda_context *context, struct kt_span *span)
{
    double read_ns;
    CUresult result = kt_elapsed_ns(&read_ns, span->start, span->end);

    if (result == CUDA_ERROR_NOT_READY)
        return false;
    if (result != CUDA_SUCCESS) {
        kt_note_driver_error(lose(span));
        return true;
    }
    span->reading.start_ns = place_on_host_clock(context, span, read_ns);
    span->reading.duration_ns = read_ns - context->timers.offset_ns[span->timer];
    if (span->twin)
        kt_twin_read(span->twin, &span->reading);
    else
        kt_record_reading(span->ticket, &span->reading);
    return true;
}

static uint64_t lane_bit(const struct kt_cuda_context *context, const struct kt_lane *lane)
{
    return UINT64_C(1) << (lane - context->lanes);
}

static void keep_spare(struct kt_cuda_context *context, struct kt_span *span)
{
    *span = (struct kt_span){.newer = context->spare, .start = span->start, .end = span->end};
    context->spare = span;
}

static void retire(struct kt_cuda_context *context, struct kt_lane *lane, struct kt_span *span)
{
    *(span->older ? &span->older->newer : &lane->oldest) = span->newer;
    *(span->newer ? &span->newer->older : &lane->newest) = span->older;
    if (!lane->oldest)
        context->waiting_lanes &= ~lane_bit(context, lane);
    keep_spare(context, span);
}

static void read_lane(struct kt_cuda_context *context, struct kt_lane *lane, size_t most)
{
    uint64_t busy_stream = 0;

    /* Behind a span that has not finished, only another stream's can have. */
    for (struct kt_span *span = lane->oldest, *newer; span && most; span = newer, most--) {
        newer = span->newer;
        if (span->reading.lane == busy_stream)
            continue;
        if (read_span(context, span))
            retire(context, lane, span);
        else
            busy_stream = span->reading.lane;
    }
}

static void read_lanes(struct kt_cuda_context *context, size_t most)
{
    for (uint64_t lanes = context->waiting_lanes; lanes; lanes &= lanes - 1)
        read_lane(context, &context->lanes[__builtin_ctzll(lanes)], most);
}

void kt_spans_read(struct kt_cuda_context *context)
{
    struct kt_visit visit;
    if (context->waiting_lanes && kt_visit_begin(&visit, context->handle)) {
        read_lanes(context, SIZE_MAX);
        kt_visit_end(&visit);
    }
}

static bool has_backlog(const struct kt_target *target)
{
    float ahead_ns = 0;
    int searched = 0;

    for (const struct kt_span *span = target->lane->newest;
         span && searched < SPANS_TO_SEARCH_FOR_BACKLOG; span = span->older, searched++) {
        if (span->reading.lane != target->key)
            continue;
        ahead_ns += span->expected_ns;
        if (ahead_ns >= BACKLOG_NS)
            return kt_driver.cuEventQuery(span->start) == CUDA_ERROR_NOT_READY;
    }
    return false;
}

/* One at a time: making thousands of events at once can take seconds. */
static struct kt_span *make_span(struct kt_cuda_context *context)
{
    if (context->span_count == MAX_SPANS) {
        kt_note_count("cuda-pool-full", 1,
                      "Launches not timed because 8,192 others were still waiting for the GPU");
        return NULL;
    }
    struct kt_span *span = calloc(1, sizeof *span);
    if (!span) {
        kt_note_no_memory();
        return NULL;
    }
    if (KT_CALL(cuEventCreate, &span->start, CU_EVENT_DEFAULT)) {
        if (KT_CALL(cuEventCreate, &span->end, CU_EVENT_DEFAULT)) {
            context->span_count++;
            return span;
        }
        kt_driver.cuEventDestroy_v2(span->start);
    }
    free(span);
    kt_note_driver_error(1);
    return NULL;
}

struct kt_span *kt_span_take(const struct kt_target *target, bool *backlog)
{
    struct kt_cuda_context *context = target->context;

    pthread_mutex_lock(&context->lock);
    read_lane(context, target->lane, READS_PER_LAUNCH);
    if (!context->spare)
        read_lanes(context, READS_PER_LAUNCH);
    struct kt_span *span = context->spare;
    if (span)
        context->spare = span->newer;
    else
        span = make_span(context);
    if (backlog)
        *backlog = has_backlog(target);
    pthread_mutex_unlock(&context->lock);
    return span;
}

void kt_span_queue(const struct kt_target *target, struct kt_span *span)
{
    struct kt_cuda_context *context = target->context;
    struct kt_lane *lane = target->lane;

    span->reading.lane = target->key;
    pthread_mutex_lock(&context->lock);
    span->older = lane->newest;
    span->newer = NULL;
    *(lane->newest ? &lane->newest->newer : &lane->oldest) = span;
    lane->newest = span;
    context->waiting_lanes |= lane_bit(context, lane);
    pthread_mutex_unlock(&context->lock);
}

void kt_span_return(struct kt_cuda_context *context, struct kt_span *span)
{
    pthread_mutex_lock(&context->lock);
    keep_spare(context, span);
    pthread_mutex_unlock(&context->lock);
}

void kt_spans_abandon(struct kt_cuda_context *context)
{
    for (struct kt_lane *lane = context->lanes; lane < context->lanes + KT_LANES; lane++) {
        while (lane->oldest) {
            kt_note_count("cuda-context-ended", lose(lane->oldest),
                          "Launches that had not finished when their context was destroyed");
            retire(context, lane, lane->oldest);
        }
    }
    for (struct kt_span *span = context->spare, *next; span; span = next) {
        next = span->newer;
        free(span);
    }
    context->spare = NULL;
    context->span_count = 0;
    context->anchor = NULL;
}
