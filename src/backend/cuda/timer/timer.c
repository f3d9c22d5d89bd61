#include "backend/cuda/timer/timer.h"

#include "backend/cuda/timer/fan_out.h"
#include "backend/cuda/timing_notes.h"

#include <math.h>

/* Past this many in flight, each further so many halve the chance of a timer. A hard limit would
 * always leave out the same launches, at the end of a long backlog. */
enum { TIMERS_WITHOUT_THINNING = 80, TIMERS_PER_HALVING = 10 };
/* Where every launch waits for the device, each gate costs its full patience. After so many in a
 * row, no launch is timed for a while, and for twice as long after each further one. */
enum { STALLS_BEFORE_BACKING_OFF = 4, MOST_DOUBLINGS = 12 };
#define FIRST_BACK_OFF_NS (20 * KT_MILLISECOND)
/* A stamp that is queued this long before a kernel ends is waiting when it does. */
#define STAMP_DELIVERY_NS (15 * KT_MICROSECOND)

void kt_timers_set_up(struct kt_timers *timers, CUdevice device)
{
    kt_event_pairs_set_up(&timers->events);
    if (!kt_stamps_load(&timers->stamps, device) ||
        !kt_calibrate(&timers->calibration, &timers->stamps)) {
        kt_note_lasting("cuda-no-timer",
                        "ktrace could not load or run its timing kernels, which "
                        "need the driver's PTX compiler. Launches are only counted.");
        return;
    }
    pthread_mutex_lock(&timers->lock);
    timers->oldest = timers->spare = NULL;
    timers->newest_link = NULL;
    timers->taken = timers->stalls_in_a_row = 0;
    for (size_t i = KT_STAMP_PAIRS; i-- > 0;) {
        timers->pool[i] = (struct kt_timer){timers->spare, &timers->stamps.memory->pairs[i]};
        timers->spare = &timers->pool[i];
    }
    pthread_mutex_unlock(&timers->lock);
    timers->cost_ns = (float)(timers->calibration.host_cost_ns + timers->calibration.gpu_cost_ns);
    timers->ready = true;
}

/* False when the stamps do not bound the launch alone. A note then says why. */
static bool judge(const struct kt_timer *timer, enum kt_gate_state seen, uint64_t read_ns)
{
    if (!timer->has_end || timer->spoilt)
        return false;
    if (seen == KT_GATE_SHUT) {
        kt_note_count("cuda-stall", 1,
                      "Readings dropped because the launch call took over 1 ms, as when it waits "
                      "for the device");
        return false;
    }
    if (seen == KT_GATE_VACANT) {
        kt_note_count("cuda-gate-expired", 1,
                      "Readings dropped because their gate gave up just as the launch came");
        return false;
    }
    if (seen == KT_GATE_OPEN ||
        read_ns > timer->stopped_ns - timer->launched_ns + STAMP_DELIVERY_NS)
        return true;
    kt_note_shared_queue();
    return false;
}

/* A gate that waited for the host on an idle stream has delayed the kernel by as much. */
static double waited_ns(const struct kt_timer *timer, enum kt_gate_state seen)
{
    if (seen == KT_GATE_SHUT)
        return KT_GATE_SHUT_NS;
    if (seen == KT_GATE_AJAR)
        return KT_GATE_AJAR_NS;
    if (timer->reading.start_ns && timer->reading.start_ns < timer->stopped_ns + STAMP_DELIVERY_NS)
        return fmin((double)(timer->stopped_ns - timer->launched_ns), KT_GATE_AJAR_NS);
    return 0;
}

static void charge_wait(const struct kt_timer *timer, enum kt_gate_state seen)
{
    double ns = waited_ns(timer, seen);

    if (ns > 0 && timer->is_first)
        kt_budget_charge_fixed(ns);
    else if (ns > 0)
        kt_budget_charge(0, ns);
}

static void follow_stalls(struct kt_timers *timers, enum kt_gate_state seen)
{
    if (seen != KT_GATE_SHUT)
        timers->stalls_in_a_row = 0;
    else if (timers->stalls_in_a_row < STALLS_BEFORE_BACKING_OFF + MOST_DOUBLINGS)
        timers->stalls_in_a_row++;
    if (timers->stalls_in_a_row >= STALLS_BEFORE_BACKING_OFF)
        timers->resume_ns =
            kt_now_ns() +
            (FIRST_BACK_OFF_NS << (timers->stalls_in_a_row - STALLS_BEFORE_BACKING_OFF));
}

static bool is_backing_off(const struct kt_timers *timers)
{
    return timers->stalls_in_a_row >= STALLS_BEFORE_BACKING_OFF && kt_now_ns() < timers->resume_ns;
}

/* False while a stamp is still to come. */
static bool read_timer(struct kt_timers *timers, struct kt_timer *timer)
{
    uint64_t end = timer->stamps->end, start = timer->stamps->start;
    if (!start || (timer->has_end && !end))
        return false;

    enum kt_gate_state seen = start & KT_GATE_STATE_BITS;
    start -= seen;
    if (timer->ticket.cell && judge(timer, seen, end - start)) {
        timer->reading.start_ns =
            kt_stamps_host_ns(&timers->stamps, start, end, timer->launched_ns);
        timer->reading.duration_ns = (double)(int64_t)(end - start) - timer->offset_ns;
        kt_record_reading(timer->ticket, &timer->reading);
        if (timer->reading.start_ns)
            kt_record_finished(timer->submission, timer->reading.start_ns + (end - start));
    } else if (timer->ticket.cell) {
        kt_record_lost(timer->ticket);
    }
    if (timer->has_end && !timer->spoilt)
        kt_trail_finish(timer->trail, timer->launched_ns,
                        timer->reading.start_ns ? timer->reading.start_ns + (end - start) : 0);
    charge_wait(timer, seen);
    if (timer->ticket.cell)
        follow_stalls(timers, seen);
    return true;
}

static void keep_spare(struct kt_timers *timers, struct kt_timer *timer)
{
    *timer = (struct kt_timer){timers->spare, timer->stamps};
    timers->spare = timer;
    timers->taken--;
}

static void read_finished(struct kt_timers *timers)
{
    struct kt_timer *unfinished = NULL, **link = &unfinished;

    timers->has_several_lanes = false;
    for (struct kt_timer *timer = timers->oldest, *next; timer; timer = next) {
        next = timer->next;
        if (read_timer(timers, timer)) {
            keep_spare(timers, timer);
        } else {
            *link = timer;
            link = &timer->next;
            timers->has_several_lanes |= timer->reading.lane != unfinished->reading.lane;
        }
    }
    *link = NULL;
    timers->newest_link = unfinished ? link : NULL;
    timers->oldest = unfinished;
}

/* One stream's timers end in order, so a host that is far ahead need not look at them all. */
static void read_at_launch(struct kt_timers *timers)
{
    if (timers->has_several_lanes) {
        read_finished(timers);
        return;
    }
    for (struct kt_timer *timer; (timer = timers->oldest) && read_timer(timers, timer);) {
        timers->oldest = timer->next;
        keep_spare(timers, timer);
    }
    if (!timers->oldest)
        timers->newest_link = NULL;
}

void kt_timers_read(struct kt_timers *timers)
{
    if (!timers->oldest || pthread_mutex_trylock(&timers->lock) != 0)
        return;
    uint64_t began_ns = kt_now_ns();
    read_finished(timers);
    pthread_mutex_unlock(&timers->lock);
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

/* False if this thread has a timer in flight in `lane`. Otherwise it counts the lanes in which the
 * thread has, up to KT_FAN_OUT_STREAMS. */
static bool is_further_lane(const struct kt_timers *timers, uint64_t lane, size_t *count)
{
    uint64_t lanes[KT_FAN_OUT_STREAMS];

    /* The pool, since a deferred timer is in no list. A spare one has no lane. */
    for (size_t index = 0, seen = 0; index < KT_STAMP_PAIRS && seen < timers->taken; index++) {
        const struct kt_timer *timer = &timers->pool[index];
        seen += timer->reading.lane != 0;
        if (!timer->reading.lane || !pthread_equal(timer->thread, pthread_self()))
            continue;
        if (timer->reading.lane == lane)
            return false;
        size_t i = 0;
        while (i < *count && lanes[i] != timer->reading.lane)
            i++;
        if (i == *count && *count < KT_FAN_OUT_STREAMS)
            lanes[(*count)++] = timer->reading.lane;
    }
    return true;
}

static struct kt_timer *take_spare(struct kt_timers *timers, uint64_t lane)
{
    struct kt_timer *timer = timers->spare;
    if (timer) {
        timers->spare = timer->next;
        timers->taken++;
        timer->thread = pthread_self();
        timer->reading.lane = timer->reading.lane_owner = lane;
    }
    return timer;
}

static void give_back(struct kt_timers *timers, struct kt_timer *timer)
{
    pthread_mutex_lock(&timers->lock);
    keep_spare(timers, timer);
    pthread_mutex_unlock(&timers->lock);
}

static struct kt_timer *take(struct kt_timers *timers, uint64_t lane,
                             struct kt_timer_request *request)
{
    read_at_launch(timers);
    if (is_backing_off(timers))
        return NULL;
    size_t other_lanes = 0;
    if (is_further_lane(timers, lane, &other_lanes))
        request->weight = kt_fan_out_thin(request->weight, other_lanes, request->is_routine);
    if (request->weight == 0)
        return NULL;
    if (timers->taken > TIMERS_WITHOUT_THINNING) {
        double halvings = (double)(timers->taken - TIMERS_WITHOUT_THINNING) / TIMERS_PER_HALVING;
        request->weight = kt_budget_thin(request->weight, exp2(-halvings));
    }
    struct kt_timer *timer = request->weight > 0 ? take_spare(timers, lane) : NULL;
    if (!timer)
        kt_note_pool_full();
    return timer;
}

static void shut_gate(const struct kt_timers *timers, struct kt_timer *timer, bool overlaps)
{
    timer->offset_ns = timers->calibration.offset_ns[overlaps];
    kt_stamps_set_gate(timer->stamps,
                       timers->calibration.launches_block ? KT_GATE_OPEN : KT_GATE_SHUT, overlaps);
}

struct kt_timer *kt_timer_start(struct kt_timers *timers, CUstream stream, uint64_t lane,
                                struct kt_timer_request *request)
{
    pthread_mutex_lock(&timers->lock);
    struct kt_timer *timer = take(timers, lane, request);
    pthread_mutex_unlock(&timers->lock);
    if (!timer)
        return NULL;

    shut_gate(timers, timer, request->overlaps);
    if (kt_stamps_queue_gate(&timers->stamps, stream, timer->stamps, NULL))
        return timer;
    kt_note_driver_error(1);
    give_back(timers, timer);
    return NULL;
}

bool kt_timer_start_vacant(struct kt_timers *timers, struct kt_timer *timer, bool overlaps)
{
    shut_gate(timers, timer, overlaps);
    if (!timer->stamps->start)
        return true;
    kt_timer_submit(timers, timer);
    return false;
}

void kt_timer_stop(struct kt_timers *timers, struct kt_timer *timer, CUstream stream)
{
    timer->has_end = kt_stamps_queue_stamp(&timers->stamps, stream, &timer->stamps->end,
                                           timers->stamps.programmatic);
    timer->stamps->gate_state = KT_GATE_OPEN;
    if (!timer->has_end)
        kt_note_driver_error(1);
}

struct kt_timer *kt_timer_stop_with_gate(struct kt_timers *timers, struct kt_timer *timer,
                                         CUstream stream)
{
    pthread_mutex_lock(&timers->lock);
    read_at_launch(timers);
    struct kt_timer *next = timers->taken < TIMERS_WITHOUT_THINNING && !timers->stalls_in_a_row
                                ? take_spare(timers, timer->reading.lane)
                                : NULL;
    pthread_mutex_unlock(&timers->lock);

    if (next) {
        kt_stamps_set_gate(next->stamps, KT_GATE_VACANT, false);
        timer->has_end = kt_stamps_queue_gate(&timers->stamps, stream, next->stamps, timer->stamps);
        if (timer->has_end) {
            timer->stamps->gate_state = KT_GATE_OPEN;
            return next;
        }
        give_back(timers, next);
    }
    kt_timer_stop(timers, timer, stream);
    return NULL;
}

void kt_timer_submit(struct kt_timers *timers, struct kt_timer *timer)
{
    /* A vacant gate makes way at once, in case the launch behind it is a programmatic one. */
    if (timer->stamps->gate_state == KT_GATE_VACANT)
        kt_stamps_set_gate(timer->stamps, KT_GATE_OPEN, true);
    else if (!timer->has_end)
        timer->stamps->gate_state = KT_GATE_OPEN;
    timer->next = NULL;
    pthread_mutex_lock(&timers->lock);
    if (timers->newest_link)
        *timers->newest_link = timer;
    else
        timers->oldest = timer;
    timers->newest_link = &timer->next;
    timers->has_several_lanes |= timer->reading.lane != timers->oldest->reading.lane;
    pthread_mutex_unlock(&timers->lock);
}

uint64_t kt_timers_abandon(struct kt_timers *timers)
{
    uint64_t lost = kt_event_pairs_abandon(&timers->events);

    timers->ready = false;
    pthread_mutex_lock(&timers->lock);
    read_finished(timers);
    for (struct kt_timer *timer = timers->oldest; timer; timer = timer->next) {
        if (timer->ticket.cell) {
            kt_record_lost(timer->ticket);
            lost++;
        }
    }
    timers->oldest = NULL;
    timers->newest_link = NULL;
    pthread_mutex_unlock(&timers->lock);
    return lost;
}
