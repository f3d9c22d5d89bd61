#include "backend/cuda/event_pair.h"

#include "backend/cuda/timing_notes.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_PAIRS = 8192, READS_PER_LAUNCH = 2, PAIRS_TO_SEARCH_FOR_BACKLOG = 16 };
/* Several launch calls long, so that a slow one still ends before the backlog does. */
#define BACKLOG_NS 100e3f
/* The driver gives times as floats, which keep to 30 ns over this distance. */
#define ANCHOR_LIFE_NS 250e6

/* The two clocks drift, so the anchor follows what the host knows: a pair starts after it was
 * queued, and has ended by now. */
static uint64_t place_on_host_clock(struct kt_cuda_context *context, struct kt_event_pair *pair,
                                    double read_ns)
{
    double guess_ns = (double)kt_event_host_ns(context, pair->start);
    double start_ns = fmax(fmin(guess_ns, (double)kt_now_ns() - read_ns), (double)pair->queued_ns);

    if (guess_ns > 0)
        context->anchor_ns += start_ns - guess_ns;
    if (!context->anchor && !KT_CALL(cuEventCreate, &context->anchor, CU_EVENT_DEFAULT))
        context->anchor = NULL;
    else if (guess_ns == 0 || start_ns - context->anchor_ns > ANCHOR_LIFE_NS) {
        CUevent fired = pair->start;
        pair->start = context->anchor;
        context->anchor = fired;
        context->anchor_ns = start_ns;
    }
    return (uint64_t)start_ns;
}

/* Returns how many readings that was. */
static uint64_t lose(struct kt_event_pair *pair)
{
    if (pair->twin)
        return kt_twin_lose_readings(pair->twin);
    kt_record_lost(pair->ticket);
    return 1;
}

/* False while it has not finished. */
static bool read_pair(struct kt_cuda_context *context, struct kt_event_pair *pair)
{
    double read_ns;
    CUresult result = kt_elapsed_ns(&read_ns, pair->start, pair->end);

    if (result == CUDA_ERROR_NOT_READY)
        return false;
    if (result != CUDA_SUCCESS) {
        kt_note_driver_error(lose(pair));
        return true;
    }
    pair->reading.start_ns = place_on_host_clock(context, pair, read_ns);
    pair->reading.duration_ns = read_ns - context->timers.offset_ns[pair->timer];
    if (pair->twin)
        kt_twin_read(pair->twin, &pair->reading);
    else
        kt_record_reading(pair->ticket, &pair->reading);
    return true;
}

static uint64_t lane_bit(const struct kt_cuda_context *context, const struct kt_lane *lane)
{
    return UINT64_C(1) << (lane - context->lanes);
}

static void keep_spare(struct kt_cuda_context *context, struct kt_event_pair *pair)
{
    *pair = (struct kt_event_pair){.newer = context->spare, .start = pair->start, .end = pair->end};
    context->spare = pair;
}

static void retire(struct kt_cuda_context *context, struct kt_lane *lane,
                   struct kt_event_pair *pair)
{
    *(pair->older ? &pair->older->newer : &lane->oldest) = pair->newer;
    *(pair->newer ? &pair->newer->older : &lane->newest) = pair->older;
    if (!lane->oldest)
        context->waiting_lanes &= ~lane_bit(context, lane);
    keep_spare(context, pair);
}

static void read_lane(struct kt_cuda_context *context, struct kt_lane *lane, size_t most)
{
    uint64_t busy_stream = 0;

    /* Behind a pair that has not finished, only another stream's can have. */
    for (struct kt_event_pair *pair = lane->oldest, *newer; pair && most; pair = newer, most--) {
        newer = pair->newer;
        if (pair->reading.lane == busy_stream)
            continue;
        if (read_pair(context, pair))
            retire(context, lane, pair);
        else
            busy_stream = pair->reading.lane;
    }
}

static void read_lanes(struct kt_cuda_context *context, size_t most)
{
    for (uint64_t lanes = context->waiting_lanes; lanes; lanes &= lanes - 1)
        read_lane(context, &context->lanes[__builtin_ctzll(lanes)], most);
}

void kt_event_pairs_read(struct kt_cuda_context *context)
{
    struct kt_context_guard guard;
    if (context->waiting_lanes && kt_context_guard_begin(&guard, context->handle)) {
        read_lanes(context, SIZE_MAX);
        kt_context_guard_end(&guard);
    }
}

static bool has_backlog(const struct kt_target *target)
{
    float ahead_ns = 0;
    int searched = 0;

    for (const struct kt_event_pair *pair = target->lane->newest;
         pair && searched < PAIRS_TO_SEARCH_FOR_BACKLOG; pair = pair->older, searched++) {
        if (pair->reading.lane != target->key)
            continue;
        ahead_ns += pair->expected_ns;
        if (ahead_ns >= BACKLOG_NS)
            return kt_driver.cuEventQuery(pair->start) == CUDA_ERROR_NOT_READY;
    }
    return false;
}

/* One at a time: making thousands of events at once can take seconds. */
static struct kt_event_pair *make_pair(struct kt_cuda_context *context)
{
    if (context->pair_count == MAX_PAIRS) {
        kt_note_count("cuda-pool-full", 1,
                      "Launches not timed because 8,192 others were still waiting for the GPU");
        return NULL;
    }
    struct kt_event_pair *pair = calloc(1, sizeof *pair);
    if (!pair) {
        kt_note_no_memory();
        return NULL;
    }
    if (KT_CALL(cuEventCreate, &pair->start, CU_EVENT_DEFAULT)) {
        if (KT_CALL(cuEventCreate, &pair->end, CU_EVENT_DEFAULT)) {
            context->pair_count++;
            return pair;
        }
        kt_driver.cuEventDestroy_v2(pair->start);
    }
    free(pair);
    kt_note_driver_error(1);
    return NULL;
}

struct kt_event_pair *kt_event_pair_take(const struct kt_target *target, bool *backlog)
{
    struct kt_cuda_context *context = target->context;

    pthread_mutex_lock(&context->lock);
    read_lane(context, target->lane, READS_PER_LAUNCH);
    if (!context->spare)
        read_lanes(context, READS_PER_LAUNCH);
    struct kt_event_pair *pair = context->spare;
    if (pair)
        context->spare = pair->newer;
    else
        pair = make_pair(context);
    if (backlog)
        *backlog = has_backlog(target);
    pthread_mutex_unlock(&context->lock);
    return pair;
}

void kt_event_pair_queue(const struct kt_target *target, struct kt_event_pair *pair)
{
    struct kt_cuda_context *context = target->context;
    struct kt_lane *lane = target->lane;

    pair->reading.lane = target->key;
    pthread_mutex_lock(&context->lock);
    pair->older = lane->newest;
    pair->newer = NULL;
    *(lane->newest ? &lane->newest->newer : &lane->oldest) = pair;
    lane->newest = pair;
    context->waiting_lanes |= lane_bit(context, lane);
    pthread_mutex_unlock(&context->lock);
}

void kt_event_pair_return(struct kt_cuda_context *context, struct kt_event_pair *pair)
{
    pthread_mutex_lock(&context->lock);
    keep_spare(context, pair);
    pthread_mutex_unlock(&context->lock);
}

void kt_event_pairs_abandon(struct kt_cuda_context *context)
{
    for (struct kt_lane *lane = context->lanes; lane < context->lanes + KT_LANES; lane++) {
        while (lane->oldest) {
            kt_note_count("cuda-context-ended", lose(lane->oldest),
                          "Launches that had not finished when their context was destroyed");
            retire(context, lane, lane->oldest);
        }
    }
    for (struct kt_event_pair *pair = context->spare, *next; pair; pair = next) {
        next = pair->newer;
        free(pair);
    }
    context->spare = NULL;
    context->pair_count = 0;
    context->anchor = NULL;
}
