#include "backend/cuda/launch.h"

#include "backend/attribution/site.h"
#include "backend/cuda/shape_cache.h"
#include "backend/cuda/timing_notes.h"

/* A launch that the host was preempted in must not stop all sampling. */
#define MOST_COST_TO_LEARN_NS 50e3

static void note_contention(void)
{
    kt_note_count("cuda-shared-stream", 1,
                  "Readings dropped because another thread launched into the same stream");
}

static bool start_timer(struct kt_launch *launch)
{
    const struct kt_target *target = &launch->target;
    struct kt_gates *gates = &target->context->gates;
    struct kt_event_pair *pair = launch->pair;

    if (!kt_exclusion_acquire(&target->lane->exclusion, target->key)) {
        note_contention();
        return false;
    }
    /* A sampled launch has no timed neighbours to tell of a backlog, which changes its offset. So
     * the end event goes in front as well, to show whether the GPU got there during the call. */
    launch->has_marker = launch->weight > 1 && !launch->backlog && !launch->is_graph &&
                         KT_CALL(cuEventRecord, pair->end, target->stream);
    pair->queued_ns = kt_now_ns();
    launch->gate = launch->backlog || launch->is_graph
                       ? NULL
                       : kt_gate_shut(gates, target->stream, pair->queued_ns);
    if (KT_CALL(cuEventRecord, pair->start, target->stream))
        return true;

    if (launch->gate)
        kt_gate_open(gates, launch->gate);
    kt_exclusion_release(&target->lane->exclusion);
    kt_note_driver_error(1);
    return false;
}

static KT_APART void begin_timing(struct kt_launch *launch, struct kt_shape *shape)
{
    struct kt_cuda_context *context = launch->target.context;

    launch->began_ns = kt_now_ns();
    if (!kt_context_guard_begin(&launch->guard, context->handle)) {
        kt_note_driver_error(1);
        return;
    }
    launch->pair = kt_event_pair_take(&launch->target, &launch->backlog);
    if (launch->pair && !start_timer(launch)) {
        kt_event_pair_return(context, launch->pair);
        launch->pair = NULL;
    }
    /* The program's own call must meet its own context and capture mode. */
    kt_context_guard_end(&launch->guard);
    if (launch->pair)
        launch->pair->expected_ns = kt_shape_sampler(shape)->duration_ns +
                                    (float)context->timers.gpu_cost_ns[KT_TIMER_QUEUED];
    launch->called_ns = kt_now_ns();
}

static inline void begin(struct kt_launch *launch, struct kt_shape *shape, struct kt_site site,
                         bool may_time)
{
    launch->cell = kt_cell_get(shape, site);
    launch->has_work = site.level != KT_LEVEL_UNDECLARED;
    launch->pair = NULL;
    launch->weight =
        may_time ? kt_budget_draw(kt_shape_sampler(shape), launch->target.context->timing_cost_ns)
                 : 0;
    if (launch->weight > 0)
        begin_timing(launch, shape);
    if (!launch->pair)
        kt_exclusion_share(&launch->target.lane->exclusion, launch->target.key);
}

KT_HOT void kt_launch_begin(struct kt_launch *launch, const struct kt_launch_request *request)
{
    launch->error_number = &errno;
    int saved_errno = *launch->error_number;
    bool recording = kt_recording();

    launch->cell = NULL;
    /* Even when paused, set up at a context's first launch. Loading ktrace's kernel may wait for
     * the device, and later on that could be waiting for this very thread. */
    if (kt_target_find(&launch->target, request->stream) && recording) {
        bool is_new;
        struct kt_shape *shape =
            kt_shape_cache_get(launch->target.context, request->function, &request->dims, &is_new);

        launch->is_graph = false;
        begin(launch, shape, kt_site_take(&launch->work), !request->count_only);
        if (launch->pair)
            launch->pair->reading.warm_up = is_new;
        if (launch->pair && request->overlaps_previous)
            kt_note_dependent_launch();
    }
    *launch->error_number = saved_errno;
}

void kt_launch_begin_graph(struct kt_launch *launch, const struct kt_target *target,
                           struct kt_shape *shape, struct kt_site site, const struct kt_work *work)
{
    KT_KEEP_ERRNO;
    *launch = (struct kt_launch){
        .target = *target, .work = *work, .error_number = &errno, .is_graph = true};
    begin(launch, shape, site, true);
}

/* Picks the pair's timer. False when its reading would mean nothing. */
static bool judge_reading(struct kt_launch *launch, bool gate_held)
{
    struct kt_event_pair *pair = launch->pair;

    pair->timer = launch->gate && !launch->backlog ? KT_TIMER_GATED : KT_TIMER_QUEUED;
    /* If the start event has yet to fire, the work ahead of it did what a gate does. */
    if (gate_held || launch->is_graph ||
        kt_driver.cuEventQuery(pair->start) == CUDA_ERROR_NOT_READY)
        return true;

    if (launch->gate) {
        kt_gates_back_off(&launch->target.context->gates, kt_now_ns());
        kt_note_count("cuda-stall", 1,
                      "Launches that waited for the device, so that their gate had to be opened, "
                      "their reading dropped and the next ones timed with no gate");
        return false;
    }
    if (launch->backlog) {
        kt_note_count("cuda-backlog-ended", 1,
                      "Readings dropped because the stream ran dry during the launch call");
        return false;
    }
    pair->timer = KT_TIMER_OPEN;
    kt_note_count("cuda-ungated", 1,
                  "Launches timed with no gate on an idle stream, which can read some "
                  "microseconds high");
    return true;
}

/* Returns whether there is a reading to come. */
static bool stop_timer(struct kt_launch *launch, bool launched)
{
    const struct kt_target *target = &launch->target;
    struct kt_event_pair *pair = launch->pair;

    bool guarded = kt_context_guard_begin(&launch->guard, target->context->handle);
    if (guarded && launch->has_marker)
        launch->backlog = kt_driver.cuEventQuery(pair->end) == CUDA_ERROR_NOT_READY;
    bool recorded = launched && guarded && KT_CALL(cuEventRecord, pair->end, target->stream);
    if (launch->gate)
        pair->queued_ns = kt_now_ns();
    bool gate_held = launch->gate && kt_gate_open(&target->context->gates, launch->gate);
    bool alone = kt_exclusion_release(&target->lane->exclusion);
    bool usable = recorded && judge_reading(launch, gate_held);
    if (guarded)
        kt_context_guard_end(&launch->guard);

    if (launched && !recorded)
        kt_note_driver_error(1);
    if (usable && !alone)
        note_contention();
    return usable && alone;
}

static void pay(const struct kt_launch *launch, uint64_t returned_ns, enum kt_timer timer)
{
    struct kt_cuda_context *context = launch->target.context;
    double host_ns = (double)(launch->called_ns - launch->began_ns + kt_now_ns() - returned_ns);
    double gpu_ns = context->timers.gpu_cost_ns[timer];

    kt_budget_charge(host_ns, gpu_ns);
    if (host_ns < MOST_COST_TO_LEARN_NS) {
        float before_ns = context->timing_cost_ns;
        context->timing_cost_ns = before_ns + ((float)(host_ns + gpu_ns) - before_ns) / 16;
    }
}

static inline struct kt_ticket count(const struct kt_launch *launch)
{
    struct kt_ticket ticket = kt_record_calls(launch->cell, 1);
    kt_record_launches(1);
    if (launch->has_work)
        kt_record_work(ticket, &launch->work);
    return ticket;
}

static KT_APART void end_timing(struct kt_launch *launch, bool launched)
{
    struct kt_event_pair *pair = launch->pair;
    uint64_t returned_ns = kt_now_ns();
    bool usable = stop_timer(launch, launched);
    enum kt_timer timer = launch->gate ? KT_TIMER_GATED : pair->timer;

    if (launched)
        pair->ticket = count(launch);
    if (usable) {
        pair->reading.weight = launch->weight;
        pair->reading.launch_ns = (double)(returned_ns - launch->called_ns);
        kt_event_pair_queue(&launch->target, pair);
    } else {
        if (launched)
            kt_record_lost(pair->ticket);
        kt_event_pair_return(launch->target.context, pair);
    }
    pay(launch, returned_ns, timer);
}

KT_HOT void kt_launch_end(struct kt_launch *launch, CUresult result)
{
    if (!launch->cell) {
        kt_target_missed(&launch->target, result);
        return;
    }

    int saved_errno = *launch->error_number;
    if (launch->pair) {
        end_timing(launch, result == CUDA_SUCCESS);
    } else {
        kt_exclusion_unshare();
        if (result == CUDA_SUCCESS) {
            struct kt_ticket ticket = count(launch);
            if (launch->weight > 0)
                kt_record_lost(ticket);
        }
    }
    *launch->error_number = saved_errno;
}
