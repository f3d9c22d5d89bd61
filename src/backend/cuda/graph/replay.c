#include "backend/cuda/graph/replay.h"

#include "backend/attribution/origins/origin.h"
#include "backend/attribution/site.h"
#include "backend/cuda/failure/fault.h"
#include "backend/cuda/failure/marks.h"
#include "backend/cuda/graph/graph.h"
#include "backend/cuda/graph/summary.h"
#include "backend/cuda/graph/twin_cache.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/streams/idle.h"
#include "backend/cuda/streams/ordering.h"
#include "backend/cuda/timer/stopwatch.h"
#include "backend/cuda/timing_notes.h"

/* A graph that has gone this long with no clone is not about to be updated again. */
enum { MOST_LAUNCHES_WITHOUT_CLONE = 64, WHOLE_LAUNCHES_PER_TRY_FOR_A_TWIN = 8 };
/* A launch call that takes longer than these may hand a graph over more slowly than it runs. */
#define QUICK_LAUNCH_NS 20e3
#define QUICK_LAUNCH_NS_PER_KERNEL 1e3

struct replay {
    const struct kt_replay_request *request;
    struct kt_executable *executable;
    struct kt_stream *stream;
    struct kt_site site;
    struct kt_work work;
    int driver_errno;
    uint64_t queued_ns; /* When the driver's call returned. */
};

static struct kt_trail_entry *join_trail(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;
    struct kt_shape *shape = executable && executable->summarized ? executable->whole : NULL;
    struct kt_trail *trail = replay->stream->trail;
    CUgraphExec handle = replay->request->executable;

    return trail->is_marked ? kt_marks_begin(replay->stream, shape, handle)
                            : kt_trail_at(trail, kt_trail_add(trail, shape, handle));
}

static CUresult call_driver(struct replay *replay, CUgraphExec handle)
{
    struct kt_trail_entry *entry = replay->stream && handle ? join_trail(replay) : NULL;

    if (entry && handle != replay->request->executable)
        entry->flags |= KT_TRAIL_TWIN;
    errno = replay->driver_errno;
    CUresult result = replay->request->launch(handle, replay->request->stream);
    replay->driver_errno = errno;
    if (!entry)
        return result;

    replay->queued_ns = kt_now_ns();
    kt_trail_set_queued(entry,
                        result == CUDA_SUCCESS || kt_is_fault(result) ? replay->queued_ns : 0);
    if (replay->stream->trail->is_marked)
        kt_marks_end(replay->stream, entry, result);
    return result;
}

static bool is_on_last_stream(const struct kt_executable *executable,
                              const struct kt_stream *stream)
{
    return !executable->last_stream || executable->last_stream == kt_stream_identity(stream);
}

/* Makes the stream wait for the graph's last launch. False when that cannot be done. */
static bool follow_last_launch(const struct kt_executable *executable,
                               const struct kt_stream *stream)
{
    return is_on_last_stream(executable, stream) ||
           (executable->last_launch_recorded &&
            KT_CALL(cuStreamWaitEvent, stream->handle, executable->last_launch, 0));
}

static void remember_launch(const struct replay *replay, bool was_twin, bool mark)
{
    struct kt_executable *executable = replay->executable;
    struct kt_context_guard guard;

    mark = mark && kt_context_guard_begin(&guard, replay->stream->owner);
    executable->last_launch_recorded =
        mark && KT_CALL(cuEventRecord, executable->last_launch, replay->stream->handle);
    if (mark)
        kt_context_guard_end(&guard);
    executable->last_was_twin = was_twin;
    executable->last_stream = kt_stream_identity(replay->stream);
}

static CUresult launch_original(struct replay *replay)
{
    struct kt_executable *executable = replay->executable;

    if (executable->last_was_twin)
        follow_last_launch(executable, replay->stream);
    CUresult result = call_driver(replay, replay->request->executable);
    if (result != CUDA_SUCCESS)
        return result;

    /* Only a graph that moves between streams pays for an event at every launch. */
    executable->changes_stream |= !is_on_last_stream(executable, replay->stream);
    remember_launch(replay, false,
                    executable->changes_stream && executable->twin &&
                        replay->stream->context == executable->context);
    return result;
}

static CUresult launch_uncounted(struct replay *replay)
{
    kt_ordering_before_untimed(replay->stream);
    CUresult result = launch_original(replay);
    kt_exclusion_unshare();
    return result;
}

static void count_nodes(const struct replay *replay, bool lost)
{
    const struct kt_executable *executable = replay->executable;
    struct kt_site site = {replay->site.scope, replay->site.stack};

    for (uint32_t i = 0; i < executable->count_length; i++) {
        const struct kt_graph_count *count = &executable->counts[i];
        struct kt_ticket ticket =
            kt_record_graph_calls(kt_cell_get(count->shape, site), count->calls);
        if (count->bytes)
            kt_record_amount(ticket, count->bytes);
        for (uint64_t call = 0; lost && call < count->calls; call++)
            kt_record_lost(ticket);
    }
}

/* The GPU starts on a large graph long before its launch returns. */
static uint32_t submit(const struct replay *replay, bool timed)
{
    const struct kt_executable *executable = replay->executable;
    return kt_record_submission(
        &(struct kt_submission){kt_stream_queue(replay->stream), 1, executable->whole,
                                executable->cached.used_ns, timed, kt_stopwatch_is_running()});
}

static CUresult replay_whole(struct replay *replay)
{
    struct kt_executable *executable = replay->executable;
    struct kt_launch launch;

    kt_launch_begin_graph(&launch,
                          &(struct kt_whole_graph){replay->stream, executable->whole, replay->site,
                                                   replay->work, executable->may_block});
    CUresult result = launch_original(replay);
    kt_launch_end(&launch, result);
    if (result == CUDA_SUCCESS) {
        count_nodes(replay, false);
        kt_note(executable->whole_note_code, executable->whole_note);
        if (executable->may_block)
            kt_note_untimed_copies(1);
    }
    return result;
}

/* So that a graph's kernels have a line even if it is never timed. */
static KT_RARE void locate_first(const struct kt_executable *executable)
{
    uint32_t origin = kt_origin_of_launch(executable->whole);

    for (uint32_t i = 0; i < executable->count_length; i++)
        if (!executable->counts[i].shape->last_origin)
            executable->counts[i].shape->last_origin = origin;
}

static CUresult replay_untimed(struct replay *replay, bool lost)
{
    CUresult result = launch_uncounted(replay);
    if (result == CUDA_SUCCESS) {
        if (!replay->executable->whole->was_located)
            locate_first(replay->executable);
        count_nodes(replay, lost);
        submit(replay, false);
    }
    /* Now, since the GPU has this replay to work on meanwhile. */
    if (replay->executable->twin)
        kt_twin_read(replay->executable->twin);
    return result;
}

/* The launch call then takes as long as the program's own would, and that is no cost of timing. */
static bool launch_waits_for_graph(const struct replay *replay)
{
    return replay->executable->may_block ||
           replay->stream->context->timers.calibration.launches_block;
}

/* If the GPU ran out of the graph's first part, its wait for the next would count as some kernel's
 * time. Returns NULL when no gate is needed, or none can be had. */
static struct kt_timer *shut_gate(const struct replay *replay)
{
    struct kt_timers *timers = &replay->stream->context->timers;
    struct kt_timer_request request = {.weight = 1};

    if (launch_waits_for_graph(replay) || !kt_stream_takes_stamps(replay->stream) ||
        replay->executable->twin_launch_ns <
            QUICK_LAUNCH_NS + QUICK_LAUNCH_NS_PER_KERNEL * replay->executable->kernel_count)
        return NULL;
    kt_budget_charge(0, timers->calibration.gpu_cost_ns + replay->executable->twin_launch_ns);
    return kt_timer_start(timers, replay->stream->handle, replay->stream->key, &request);
}

/* False when nothing was launched, so that the original must be. */
static bool launch_twin(struct replay *replay, double weight)
{
    struct kt_executable *executable = replay->executable;
    struct kt_stream *stream = replay->stream;
    CUgraphExec twin = kt_twin_prepare(executable->twin);

    kt_ordering_before_untimed(stream);
    if (!twin || !follow_last_launch(executable, stream)) {
        kt_exclusion_unshare();
        kt_note_count(
            "cuda-graph-busy", 1,
            "Graph replays not timed because the one before might still have been running");
        return false;
    }
    struct kt_timer *gate = shut_gate(replay);
    struct kt_reading launch = {
        .weight = weight, .start_ns = kt_now_ns(), .lane = stream->key, .lane_owner = stream->key};
    bool launched = call_driver(replay, twin) == CUDA_SUCCESS;
    launch.launch_ns = (double)(kt_now_ns() - launch.start_ns);
    if (gate)
        kt_timer_submit(&stream->context->timers, gate);
    kt_exclusion_unshare();
    if (!launched) {
        kt_note_driver_error(executable->kernel_count);
        return false;
    }

    executable->twin_launch_ns = launch.launch_ns;
    remember_launch(replay, true, true);
    kt_twin_count(executable->twin, (struct kt_site){replay->site.scope, replay->site.stack},
                  kt_origin_of_launch(executable->whole));
    /* Another thread's launch may have got in behind the twin before its call returned. */
    struct kt_twin_place place = {stream->trail, replay->queued_ns,
                                  kt_only_this_thread_has_launched() ? replay->queued_ns
                                                                     : launch.start_ns};
    kt_twin_launched(executable->twin, &launch, submit(replay, true),
                     kt_shape_sampler(executable->whole), &place);
    kt_budget_charge(0, kt_twin_gpu_cost_ns(executable->twin));
    return true;
}

static bool provide_twin(const struct replay *replay)
{
    struct kt_context_guard guard;

    kt_ordering_before_command(replay->stream, true);
    if (!kt_context_guard_begin(&guard, replay->stream->owner))
        return false;
    bool provided = kt_twin_cache_provide(replay->executable, replay->stream);
    kt_context_guard_end(&guard);
    return provided;
}

static void note_no_twin(void)
{
    kt_note_count("cuda-graph-not-ready", 1,
                  "Graph replays not timed because their timed copy was not ready");
}

static CUresult replay_timed(struct replay *replay, double weight)
{
    struct kt_executable *executable = replay->executable;
    uint64_t started_ns = kt_now_ns();
    bool was_ready =
        executable->twin && executable->twin_is_uploaded && !executable->twin_is_outdated;
    bool provided = provide_twin(replay);
    bool launched = provided && launch_twin(replay, weight);
    double host_ns = (double)(kt_now_ns() - started_ns);

    if (launched && launch_waits_for_graph(replay))
        host_ns -= executable->twin_launch_ns;
    kt_cuda_context_book_set_up(executable->context);
    kt_budget_charge(host_ns, 0);
    if (launched && was_ready)
        executable->twin_host_cost_ns = host_ns;
    if (launched)
        return CUDA_SUCCESS;
    if (!kt_executable_summarize(executable, replay->stream->context))
        return launch_uncounted(replay);
    if (executable->whole_note)
        return replay_whole(replay);
    if (!provided)
        note_no_twin();
    return replay_untimed(replay, true);
}

static bool could_have_twin(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;
    return executable->clone && executable->kernel_count &&
           replay->stream->context == executable->context && kt_executable_can_be_timed(executable);
}

static bool is_due_to_try_for_a_twin(const struct replay *replay)
{
    return replay->executable->launches_since_update % WHOLE_LAUNCHES_PER_TRY_FOR_A_TWIN == 0 &&
           could_have_twin(replay) && !kt_stopwatch_is_running() &&
           !replay->executable->topology.records_events;
}

static double draw(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;

    if (!executable->clone && executable->kernel_count)
        note_no_twin();
    if (!executable->kernel_count && executable->count_length)
        kt_note("cuda-graph-copies", "A graph of only copies and fills is counted, and not timed.");
    if (!could_have_twin(replay))
        return 0;
    /* A twin's stamps are the marks of its kernels. */
    if (replay->stream->trail->is_marked)
        return 1;
    bool is_ready = executable->twin && !executable->twin_is_outdated;
    double cost_ns = executable->twin_host_cost_ns + (is_ready ? 0 : executable->build_cost_ns) +
                     (executable->twin ? kt_twin_gpu_cost_ns(executable->twin)
                                       : executable->kernel_count * KT_USUAL_GRAPH_STAMP_NS);
    return kt_stopwatch_draw(kt_shape_sampler(executable->whole), cost_ns,
                             executable->topology.records_events);
}

static void review_timing(struct kt_executable *executable)
{
    if (!executable->context)
        return;
    if (kt_graphs_distrusted && (executable->clone || !executable->whole_note))
        kt_twin_cache_time_whole(executable, "cuda-graph-new-driver",
                                 "The driver can change graphs in a way that this ktrace does not "
                                 "know, so each graph is timed whole, in a row of its own.");
    if (!executable->whole_note && !executable->clone &&
        executable->launches_since_update > MOST_LAUNCHES_WITHOUT_CLONE)
        kt_twin_cache_failed(executable);
}

static CUresult replay_known(struct replay *replay, bool recording)
{
    struct kt_executable *executable = replay->executable;

    executable->launches_since_update++;
    executable->cached.used_ns = kt_now_ns();
    review_timing(executable);
    if (!recording || !kt_executable_summarize(executable, replay->stream->context))
        return launch_uncounted(replay);

    replay->site = kt_site_take(&replay->work);
    if (executable->whole_note)
        return is_due_to_try_for_a_twin(replay) ? replay_timed(replay, 1) : replay_whole(replay);
    double weight = draw(replay);
    return weight > 0 ? replay_timed(replay, weight) : replay_untimed(replay, false);
}

CUresult kt_replay(const struct kt_replay_request *request)
{
    struct replay replay = {.request = request, .driver_errno = errno};
    bool recording = kt_recording(), unreadable;
    CUresult result;

    replay.stream =
        kt_stream_get(kt_stream_or(request->stream, request->meaning_of_0), &unreadable);
    if (replay.stream && (replay.executable = kt_executable_lock(request->executable))) {
        result = replay_known(&replay, recording);
        pthread_mutex_unlock(&replay.executable->lock);
    } else {
        if (replay.stream)
            kt_ordering_before_command(replay.stream, true);
        result = call_driver(&replay, request->executable);
        kt_stream_missed(unreadable, result);
        if (result == CUDA_SUCCESS && replay.stream && recording)
            kt_note_count("cuda-graph-unknown", 1,
                          "Replays not counted because ktrace has no record of their graph");
    }
    errno = replay.driver_errno;
    return result;
}

void kt_replay_before_upload(CUgraphExec handle, CUstream stream_handle)
{
    KT_KEEP_ERRNO;
    bool unreadable;
    struct kt_stream *stream = kt_stream_get(stream_handle, &unreadable);
    if (!stream)
        return;

    kt_ordering_before_command(stream, false);
    struct kt_executable *executable = kt_executable_lock(handle);
    if (!executable)
        return;
    if (executable->last_was_twin)
        follow_last_launch(executable, stream);
    pthread_mutex_unlock(&executable->lock);
}
