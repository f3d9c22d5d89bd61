#include "backend/cuda/timer/event_pair.h"

#include "backend/cuda/timing_notes.h"

#include <math.h>

/* What the events add to the length that CUPTI gives a copy in an idle stream. */
#define OFFSET_NS 1500.0

void kt_event_pairs_set_up(struct kt_event_pairs *pairs)
{
    bool made = KT_CALL(cuEventCreate, &pairs->anchor, 0);

    for (struct kt_event_pair *pair = pairs->pool; pair < pairs->pool + KT_EVENT_PAIRS; pair++) {
        *pair = (struct kt_event_pair){0};
        made = made && KT_CALL(cuEventCreate, &pair->start, 0) &&
               KT_CALL(cuEventCreate, &pair->end, 0);
    }
    pairs->anchor_ns = kt_now_ns();
    pairs->ready = made && KT_CALL(cuEventRecord, pairs->anchor, CU_STREAM_LEGACY);
}

struct kt_event_pair *kt_event_pair_start(struct kt_event_pairs *pairs, CUstream stream)
{
    struct kt_event_pair *pair = pairs->pool;

    kt_event_pairs_read(pairs);
    while (pair < pairs->pool + KT_EVENT_PAIRS && atomic_exchange(&pair->taken, true))
        pair++;
    if (pair == pairs->pool + KT_EVENT_PAIRS) {
        kt_note_pool_full();
        return NULL;
    }
    pair->reading = (struct kt_reading){.start_ns = kt_now_ns()};
    if (pairs->ready && KT_CALL(cuEventRecord, pair->start, stream))
        return pair;
    kt_note_driver_error(1);
    pair->taken = false;
    return NULL;
}

bool kt_event_pair_stop(struct kt_event_pair *pair, CUstream stream)
{
    bool recorded = KT_CALL(cuEventRecord, pair->end, stream);
    if (!recorded)
        kt_note_driver_error(1);
    return recorded;
}

void kt_event_pair_submit(struct kt_event_pairs *pairs, struct kt_event_pair *pair,
                          bool has_reading)
{
    if (has_reading) {
        pairs->pending++;
        pair->pending = true;
    } else {
        pair->taken = false;
    }
}

static void retire(struct kt_event_pairs *pairs, struct kt_event_pair *pair)
{
    pairs->pending--;
    pair->pending = false;
    pair->taken = false;
}

/* The two clocks drift, so a start is kept within the bounds that the host knows. */
static void move_anchor(struct kt_event_pairs *pairs, struct kt_event_pair *pair, double since_ns,
                        double span_ns)
{
    double start_ns = fmin((double)pairs->anchor_ns + since_ns, (double)kt_now_ns() - span_ns);
    CUevent spare = pairs->anchor;

    pairs->anchor_ns = (uint64_t)fmax(start_ns, (double)pair->reading.start_ns);
    pairs->anchor = pair->start;
    pair->start = spare;
}

static void read_pair(struct kt_event_pairs *pairs, struct kt_event_pair *pair)
{
    CUresult result = kt_driver.cuEventQuery(pair->end);
    float since_ms, span_ms;

    if (result == CUDA_ERROR_NOT_READY)
        return;
    if (result == CUDA_SUCCESS && KT_CALL(cuEventElapsedTime, &span_ms, pair->start, pair->end) &&
        KT_CALL(cuEventElapsedTime, &since_ms, pairs->anchor, pair->start)) {
        double span_ns = span_ms * 1e6;
        move_anchor(pairs, pair, since_ms * 1e6, span_ns);
        pair->reading.start_ns = pairs->anchor_ns;
        pair->reading.duration_ns = (span_ns - OFFSET_NS) / (double)pair->copies;
        kt_record_reading(pair->ticket, &pair->reading);
        kt_record_finished(pair->submission, pairs->anchor_ns + (uint64_t)span_ns);
    } else {
        kt_note_driver_error(1);
        kt_record_lost(pair->ticket);
    }
    retire(pairs, pair);
}

void kt_event_pairs_read(struct kt_event_pairs *pairs)
{
    struct kt_context_guard guard;

    if (!pairs->pending || pthread_mutex_trylock(&pairs->lock) != 0)
        return;
    uint64_t began_ns = kt_now_ns();
    if (kt_context_guard_begin(&guard, NULL)) {
        for (size_t i = 0; i < KT_EVENT_PAIRS; i++)
            if (pairs->pool[i].pending)
                read_pair(pairs, &pairs->pool[i]);
        kt_context_guard_end(&guard);
    }
    pthread_mutex_unlock(&pairs->lock);
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

uint64_t kt_event_pairs_abandon(struct kt_event_pairs *pairs)
{
    uint64_t lost = 0;

    pairs->ready = false;
    pthread_mutex_lock(&pairs->lock);
    for (struct kt_event_pair *pair = pairs->pool; pair < pairs->pool + KT_EVENT_PAIRS; pair++) {
        if (pair->pending) {
            kt_record_lost(pair->ticket);
            retire(pairs, pair);
            lost++;
        }
    }
    pthread_mutex_unlock(&pairs->lock);
    return lost;
}
