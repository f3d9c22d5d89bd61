#include "backend/cuda/launch.h"

#include "backend/attribution/origins/origin.h"
#include "backend/attribution/site.h"
#include "backend/cuda/failure/fault.h"
#include "backend/cuda/failure/marks.h"
#include "backend/cuda/graph/capture.h"
#include "backend/cuda/shape_cache.h"
#include "backend/cuda/timer/stopwatch.h"
#include "backend/cuda/timing_notes.h"

/* A launch that the host was preempted in must not stop all sampling. */
#define MOST_COST_TO_LEARN_NS 50e3
#define LONGEST_QUEUING_OF_A_COPY_NS (200 * KT_MICROSECOND)

/* Reading the clock costs as much as counting, so only one launch in so many measures that. It is
 * a prime, so as not to fall in step with the program. */
enum { LAUNCHES_PER_COST_SAMPLE = 251 };

static KT_THREAD_LOCAL uint32_t launches_to_cost_sample;

/* A start time from which the cost of reading the clock will not count. */
static KT_RARE uint64_t start_cost_sample(void)
{
    kt_now_ns();
    uint64_t before_ns = kt_now_ns(), now_ns = kt_now_ns();
    launches_to_cost_sample = LAUNCHES_PER_COST_SAMPLE;
    return now_ns + (now_ns - before_ns);
}

static void note_contention(void)
{
    kt_note_count("cuda-shared-stream", 1,
                  "Readings dropped because another thread launched into the same stream");
}

static KT_APART void begin_timing(struct kt_launch *launch, bool overlaps_previous, bool is_new)
{
    struct kt_stream *stream = launch->stream;

    uint64_t began_ns = kt_now_ns();
    launch->began_ns = 0;
    if (!launch->origin)
        launch->origin = kt_origin_of_launch(launch->cell->shape);
    if (!kt_exclusion_acquire(&stream->exclusion, stream->key)) {
        note_contention();
        return;
    }
    kt_cuda_context_book_set_up(stream->context);
    struct kt_timer_request request = {launch->weight, overlaps_previous, !launch->is_first};
    launch->timer = kt_ordering_start_timer(stream, &request);
    launch->weight = request.weight;
    if (!launch->timer) {
        kt_exclusion_release(&stream->exclusion);
        kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
        return;
    }
    launch->timer->reading.weight = launch->weight;
    launch->timer->reading.warm_up = is_new;
    launch->timer->is_first = launch->is_first;
    if (overlaps_previous)
        kt_note_early_start();
    launch->began_ns = began_ns;
    launch->called_ns = kt_now_ns();
}

/* So that a shape has a line even if it is never timed. A first look unwinds the stack, and as a
 * cost of timing that would put the budget in debt for seconds. */
static KT_RARE void locate_first(struct kt_launch *launch, struct kt_shape *shape)
{
    uint64_t began_ns = kt_now_ns();
    launch->began_ns = 0;
    launch->origin = kt_origin_of_launch(shape);
    kt_budget_charge_fixed((double)(kt_now_ns() - began_ns));
}

static inline void draw(struct kt_launch *launch, struct kt_shape *shape, struct kt_site site,
                        bool may_time)
{
    const struct kt_timers *timers = &launch->stream->context->timers;

    launch->cell = kt_cell_get(shape, site);
    launch->has_work = site.level != KT_LEVEL_UNDECLARED;
    launch->is_first = kt_sampler_is_new(kt_shape_sampler(shape));
    launch->weight = may_time && timers->ready
                         ? kt_stopwatch_draw(kt_shape_sampler(shape), timers->cost_ns, false)
                         : 0;
    launch->origin = 0;
    if (!shape->was_located)
        locate_first(launch, shape);
}

static inline void join_trail(struct kt_launch *launch, struct kt_shape *shape, bool may_mark)
{
    struct kt_trail *trail = launch->stream->trail;

    launch->is_marked = trail->is_marked && may_mark;
    launch->entry = launch->is_marked ? kt_marks_begin(launch->stream, shape, NULL)
                                      : kt_trail_at(trail, kt_trail_add(trail, shape, NULL));
}

KT_HOT void kt_launch_begin(struct kt_launch *launch, const struct kt_launch_request *request)
{
    launch->began_ns = launches_to_cost_sample-- ? 0 : start_cost_sample();
    launch->error_number = &errno;
    int saved_errno = *launch->error_number;
    bool recording = kt_recording();

    launch->cell = NULL;
    launch->timer = NULL;
    launch->batch = NULL;
    launch->stream = kt_stream_get(request->stream, &launch->unreadable);
    if (launch->stream && recording) {
        bool is_new;
        struct kt_shape *shape =
            kt_shape_cache_get(launch->stream->context, request->function, &request->dims, &is_new);

        launch->is_graph = false;
        launch->work_began_ns = 0;
        join_trail(launch, shape, !request->count_only);
        draw(launch, shape, kt_site_take(&launch->work), !request->count_only);
        if (launch->weight > 0)
            begin_timing(launch, request->overlaps_previous, is_new);
    } else if (launch->stream) {
        join_trail(launch, NULL, !request->count_only);
    }
    if (!launch->stream)
        launch->request = request;
    else if (!launch->timer)
        kt_ordering_before_untimed(launch->stream);
    if (launch->began_ns && !launch->timer)
        launch->called_ns = kt_now_ns();
    *launch->error_number = saved_errno;
}

void kt_launch_begin_graph(struct kt_launch *launch, const struct kt_whole_graph *graph)
{
    KT_KEEP_ERRNO;
    *launch = (struct kt_launch){.stream = graph->stream,
                                 .work = graph->work,
                                 .error_number = &errno,
                                 .is_graph = true,
                                 .work_began_ns = kt_now_ns()};
    draw(launch, graph->shape, graph->site, !graph->count_only);
    if (launch->weight > 0)
        begin_timing(launch, false, false);
    if (!launch->timer)
        kt_ordering_before_untimed(launch->stream);
}

static void begin_events(struct kt_launch *launch)
{
    struct kt_stream *stream = launch->stream;
    uint64_t began_ns = launch->weight > 0 ? kt_now_ns() : 0;

    /* A thread is numbered at its first launch, which this may be. */
    kt_launching_thread_number();
    bool may_time = launch->weight > 0 && kt_ordering_may_time_copy(stream, launch->batch);
    launch->place = kt_ordering_before_copy(stream, launch->batch);
    if (began_ns && !launch->origin)
        launch->origin = kt_origin_of_launch(launch->cell->shape);
    if (may_time) {
        kt_cuda_context_book_set_up(stream->context);
        launch->events = kt_event_pair_start(&stream->context->timers.events, stream->handle);
    }
    if (launch->events) {
        launch->began_ns = began_ns;
        launch->called_ns = kt_now_ns();
    } else if (began_ns) {
        kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
    }
}

void kt_launch_begin_copy(struct kt_launch *launch, struct kt_stream *stream,
                          const struct kt_batch *batch)
{
    *launch = (struct kt_launch){.stream = stream, .error_number = &errno, .batch = batch};
    struct kt_shape *shape =
        kt_recording() ? kt_transfer_shape(batch->transfers, stream->context->device, false) : NULL;

    join_trail(launch, shape, batch->is_kernel);
    if (shape) {
        /* Work that the program declared is for its next kernel. */
        draw(launch, shape, kt_site_current(), batch->length == 1);
        if (batch->length > 1)
            kt_note("cuda-copy-batch", "A batch of copies in several directions is only counted, "
                                       "since they run side by side.");
    }
    if (!batch->is_kernel)
        begin_events(launch);
    else if (launch->weight > 0)
        begin_timing(launch, false, false);
    if (batch->is_kernel && !launch->timer)
        kt_ordering_before_untimed(stream);
    if (batch->may_block)
        launch->work_began_ns = kt_now_ns();
}

static void pay(const struct kt_launch *launch, uint64_t returned_ns)
{
    struct kt_timers *timers = &launch->stream->context->timers;
    double host_ns = (double)(launch->called_ns - launch->began_ns + kt_now_ns() - returned_ns);
    double gpu_ns = timers->calibration.gpu_cost_ns;

    if (launch->is_first) {
        kt_budget_charge_fixed(host_ns);
        kt_budget_charge(0, gpu_ns);
        return;
    }
    kt_budget_charge(host_ns, gpu_ns);
    if (host_ns < MOST_COST_TO_LEARN_NS) {
        float before_ns = timers->cost_ns;
        timers->cost_ns = before_ns + ((float)(host_ns + gpu_ns) - before_ns) / 16;
    }
}

/* Returns the ticket of the first transfer, which is the launch's own cell. */
static KT_APART struct kt_ticket count_batch(const struct kt_launch *launch)
{
    struct kt_ticket ticket = {0};

    for (uint32_t i = launch->batch->length; i-- > 0;) {
        const struct kt_transfer *transfer = &launch->batch->transfers[i];
        struct kt_cell *cell = launch->cell;
        if (i)
            cell = kt_cell_get(kt_transfer_shape(transfer, launch->stream->context->device, false),
                               cell->site);
        ticket = kt_record_calls(cell, transfer->count);
        kt_record_amount(ticket, transfer->bytes);
    }
    return ticket;
}

static inline struct kt_ticket count(const struct kt_launch *launch, uint64_t queued_ns)
{
    struct kt_event_pair *events = launch->batch ? launch->events : NULL;
    struct kt_ticket ticket =
        launch->batch ? count_batch(launch) : kt_record_calls(launch->cell, 1);
    uint32_t serial = kt_record_submission(&(struct kt_submission){
        kt_stream_queue(launch->stream), 1,
        .at_ns = launch->work_began_ns ? launch->work_began_ns : queued_ns,
        .timed = launch->timer || events, .watched = kt_stopwatch_is_running()});
    ticket.origin = launch->origin;
    if (launch->origin && launch->entry)
        launch->entry->origin = launch->origin;
    if (launch->timer)
        launch->timer->submission = serial;
    if (events)
        events->submission = serial;
    if (launch->has_work)
        kt_record_work(ticket, &launch->work);
    return ticket;
}

static bool must_defer_end(const struct kt_launch *launch)
{
    const struct kt_timers *timers = &launch->stream->context->timers;

    if (!timers->calibration.launches_block)
        return launch->is_graph || !timers->stamps.programmatic;
    kt_note("cuda-ungated", "Each launch waited for its kernel, as under CUDA_LAUNCH_BLOCKING, so "
                            "readings can be off by some microseconds.");
    return false;
}

/* While every launch is being timed, one that came soon after the last is likely to have another.
 */
static bool expects_another(const struct kt_stream *stream, uint64_t now_ns)
{
    return kt_budget_times_all() && now_ns - stream->last_timed_ns < KT_GATE_VACANT_NS &&
           !stream->context->timers.calibration.launches_block && !kt_stopwatch_is_running() &&
           !stream->trail->is_marked;
}

static KT_APART void end_timing(struct kt_launch *launch, bool launched, uint64_t returned_ns)
{
    struct kt_stream *stream = launch->stream;
    struct kt_timers *timers = &stream->context->timers;
    struct kt_timer *timer = launch->timer;
    bool deferred = launched && must_defer_end(launch);

    timer->launched_ns = returned_ns;
    timer->trail = stream->trail;
    if (deferred)
        timer->stamps->gate_state = KT_GATE_AJAR;
    else if (launched)
        kt_ordering_stop_timer(stream, timer, expects_another(stream, returned_ns));
    stream->last_timed_ns = returned_ns;
    if (launched)
        timer->ticket = count(launch, 0);
    timer->reading.launch_ns = (double)(returned_ns - launch->called_ns);
    timer->spoilt = stream->exclusion.disturbed;
    if (timer->spoilt && launched)
        note_contention();

    if (deferred && !timer->spoilt)
        kt_ordering_defer(stream, timer);
    else
        kt_timer_submit(timers, timer);
    kt_exclusion_release(&stream->exclusion);
    pay(launch, returned_ns);
}

static KT_APART void end_without_stream(const struct kt_launch *launch, CUresult result)
{
    const struct kt_launch_request *request = launch->request;

    kt_stream_missed(launch->unreadable, result);
    if (result == CUDA_SUCCESS && !launch->unreadable)
        kt_capture_launched(request->stream, request->function, &request->dims);
}

/* Events have no gate, so what the host did between them is part of the reading. */
static bool events_bound_copy(const struct kt_launch *launch)
{
    if (!kt_ordering_is_last(launch->stream, launch->place)) {
        note_contention();
        return false;
    }
    if (launch->batch->may_block ||
        kt_now_ns() - launch->events->reading.start_ns < LONGEST_QUEUING_OF_A_COPY_NS)
        return true;
    kt_note_count("cuda-copy-stall", 1,
                  "Readings of copies dropped because the host was slow to queue them");
    return false;
}

static KT_APART void end_events(struct kt_launch *launch, bool launched, uint64_t returned_ns)
{
    struct kt_stream *stream = launch->stream;
    struct kt_event_pair *pair = launch->events;
    double copies = (double)(pair->copies = launch->batch->transfers[0].count);

    pair->reading.weight = launch->weight * copies;
    pair->reading.launch_ns = (double)(returned_ns - launch->called_ns) / copies;
    pair->reading.lane = pair->reading.lane_owner = stream->key;
    bool is_bound =
        launched && kt_event_pair_stop(pair, stream->handle) && events_bound_copy(launch);
    kt_exclusion_unshare();
    if (launched)
        pair->ticket = count(launch, returned_ns);
    if (launched && !is_bound)
        kt_record_lost(pair->ticket);
    kt_event_pair_submit(&stream->context->timers.events, pair, is_bound);
    pay(launch, returned_ns);
}

/* The driver checks a copy's addresses, so the fault that one returns is not its own. */
static inline bool may_be_in_flight(const struct kt_launch *launch, CUresult result)
{
    if (launch->batch)
        return result == CUDA_SUCCESS && !launch->batch->drains;
    return result == CUDA_SUCCESS || kt_is_fault(result);
}

KT_HOT void kt_launch_end(struct kt_launch *launch, CUresult result)
{
    if (!launch->stream) {
        end_without_stream(launch, result);
        return;
    }

    int saved_errno = *launch->error_number;
    uint64_t returned_ns = launch->began_ns && !launch->timer ? start_cost_sample() : 0;
    uint64_t queued_ns = kt_now_ns();
    if (launch->entry)
        kt_trail_set_queued(launch->entry, may_be_in_flight(launch, result) ? queued_ns : 0);
    if (launch->timer) {
        end_timing(launch, result == CUDA_SUCCESS, queued_ns);
    } else if (launch->batch && launch->events) {
        end_events(launch, result == CUDA_SUCCESS, queued_ns);
    } else {
        kt_exclusion_unshare();
        if (launch->cell && result == CUDA_SUCCESS) {
            struct kt_ticket ticket = count(launch, queued_ns);
            if (launch->weight > 0)
                kt_record_lost(ticket);
            if (returned_ns)
                kt_record_counting_cost((double)(int64_t)(launch->called_ns - launch->began_ns +
                                                          kt_now_ns() - returned_ns));
        }
    }
    if (launch->is_marked)
        kt_marks_end(launch->stream, launch->entry, result);
    *launch->error_number = saved_errno;
}
