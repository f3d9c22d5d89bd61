#include "backend/cuda/graph/replay.h"

#include "backend/attribution/site.h"
#include "backend/cuda/graph/graph.h"
#include "backend/cuda/graph/summary.h"
#include "backend/cuda/launch.h"
#include "backend/cuda/timing_notes.h"

/* A graph that has gone this long with no clone is not about to be updated again. */
enum { MOST_LAUNCHES_WITHOUT_CLONE = 64 };

static _Atomic uint64_t streams_destroyed;

struct replay {
    const struct kt_replay_request *request;
    struct kt_executable *executable;
    struct kt_target target;
    struct kt_site site;
    struct kt_work work;
    int driver_errno;
};

void kt_replay_stream_ending(void)
{
    streams_destroyed++;
}

static CUresult call_driver(struct replay *replay, CUgraphExec handle)
{
    errno = replay->driver_errno;
    CUresult result = replay->request->launch(handle, replay->request->stream);
    replay->driver_errno = errno;
    return result;
}

static bool is_on_last_stream(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;
    return !executable->last_stream || (executable->last_stream == replay->target.key &&
                                        executable->streams_destroyed_before == streams_destroyed);
}

/* Makes the stream wait for the graph's last launch. False when that cannot be done. */
static bool follow_last_launch(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;
    return is_on_last_stream(replay) ||
           (executable->last_launch_recorded &&
            KT_CALL(cuStreamWaitEvent, replay->target.stream, executable->last_launch, 0));
}

/* Under a context guard, if the launch is to be marked. */
static void remember_launch(const struct replay *replay, bool was_twin, bool mark)
{
    struct kt_executable *executable = replay->executable;

    executable->last_launch_recorded =
        mark && KT_CALL(cuEventRecord, executable->last_launch, replay->target.stream);
    executable->last_was_twin = was_twin;
    executable->last_stream = replay->target.key;
    executable->streams_destroyed_before = streams_destroyed;
}

static CUresult launch_original(struct replay *replay)
{
    struct kt_executable *executable = replay->executable;
    struct kt_context_guard guard;

    if (executable->last_was_twin)
        follow_last_launch(replay);
    CUresult result = call_driver(replay, replay->request->executable);
    if (result != CUDA_SUCCESS)
        return result;

    /* Only a graph that moves between streams pays for an event at every launch. */
    executable->changes_stream |=
        !is_on_last_stream(replay) && executable->last_stream != replay->target.key;
    bool mark = executable->changes_stream && executable->clone && executable->last_launch &&
                replay->target.context == executable->context &&
                kt_context_guard_begin(&guard, executable->context->handle);
    remember_launch(replay, false, mark);
    if (mark)
        kt_context_guard_end(&guard);
    return result;
}

static void count_kernels(const struct replay *replay, bool lost)
{
    const struct kt_executable *executable = replay->executable;
    struct kt_site site = {replay->site.scope, replay->site.stack};

    for (uint32_t i = 0; i < executable->count_length; i++) {
        const struct kt_graph_count *count = &executable->counts[i];
        struct kt_ticket ticket = kt_record_calls(kt_cell_get(count->shape, site), count->calls);
        for (uint64_t call = 0; lost && call < count->calls; call++)
            kt_record_lost(ticket);
    }
}

static CUresult replay_whole(struct replay *replay)
{
    struct kt_executable *executable = replay->executable;
    struct kt_launch launch;

    kt_launch_begin_graph(&launch, &replay->target, executable->whole, replay->site, &replay->work);
    CUresult result = launch_original(replay);
    kt_launch_end(&launch, result);
    if (result == CUDA_SUCCESS) {
        count_kernels(replay, false);
        kt_note(executable->whole_note_code, executable->whole_note);
    }
    return result;
}

static CUresult replay_untimed(struct replay *replay, bool lost)
{
    kt_exclusion_share(&replay->target.lane->exclusion, replay->target.key);
    CUresult result = launch_original(replay);
    kt_exclusion_unshare();
    if (result == CUDA_SUCCESS) {
        count_kernels(replay, lost);
        kt_record_launches(1);
    }
    return result;
}

static bool have_twin(struct kt_executable *executable)
{
    uint64_t started_ns = kt_now_ns();
    CUevent event;

    if (executable->twin)
        return true;
    if (!executable->last_launch && KT_CALL(cuEventCreate, &event, CU_EVENT_DISABLE_TIMING))
        executable->last_launch = event;
    if (executable->last_launch)
        executable->twin =
            kt_twin_build(executable->context, executable->clone, &executable->topology,
                          executable->flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
    executable->build_cost_ns = (double)(kt_now_ns() - started_ns);
    return executable->twin;
}

static bool may_launch_twin(const struct replay *replay)
{
    if (!kt_twin_is_busy(replay->executable->twin) && follow_last_launch(replay))
        return true;
    kt_note_count("cuda-graph-busy", 1,
                  "Graph replays not timed because the one before might still have been running");
    return false;
}

/* The driver hands a graph over in parts. With no gate, the GPU can run out of the first part, and
 * its wait for the next would count as some kernel's time. */
static bool launch_behind_gate(struct replay *replay, struct kt_event_pair *pair)
{
    const struct kt_target *target = &replay->target;
    struct kt_gates *gates = &target->context->gates;
    struct kt_twin *twin = replay->executable->twin;

    kt_exclusion_share(&target->lane->exclusion, target->key);
    uint64_t called_ns = kt_now_ns();
    struct kt_gate *gate = kt_gate_shut(gates, target->stream, called_ns);
    bool launched = call_driver(replay, kt_twin_executable(twin)) == CUDA_SUCCESS;
    bool stalled = gate && !kt_gate_open(gates, gate);
    kt_exclusion_unshare();
    pair->reading.launch_ns = (double)(kt_now_ns() - called_ns);

    /* The watchdog also opens the gate when queuing a large graph is merely slow. Back off only if
     * the graph has already finished: then the launch call did wait for the device. */
    if (launched && stalled && kt_twin_has_finished(twin))
        kt_gates_back_off(gates, kt_now_ns());
    return launched;
}

/* Under a context guard. False when nothing was launched, so that the original must be. */
static bool launch_twin(struct replay *replay, struct kt_event_pair *pair, double weight)
{
    struct kt_executable *executable = replay->executable;
    const struct kt_target *target = &replay->target;
    struct kt_twin *twin = executable->twin;

    pair->queued_ns = kt_now_ns();
    if (!may_launch_twin(replay) || !KT_CALL(cuEventRecord, pair->start, target->stream))
        return false;
    if (!launch_behind_gate(replay, pair)) {
        kt_note_driver_error(executable->kernel_count);
        return false;
    }

    remember_launch(replay, true, true);
    kt_twin_launched(twin, (struct kt_site){replay->site.scope, replay->site.stack},
                     kt_shape_sampler(executable->whole));
    kt_record_launches(1);
    kt_budget_charge(0, kt_twin_gpu_cost_ns(twin));
    if (!KT_CALL(cuEventRecord, pair->end, target->stream)) {
        kt_note_driver_error(kt_twin_lose_readings(twin));
        kt_event_pair_return(target->context, pair);
        return true;
    }
    pair->twin = twin;
    pair->timer = KT_TIMER_QUEUED;
    pair->expected_ns = kt_shape_sampler(executable->whole)->duration_ns;
    pair->reading.weight = weight;
    kt_event_pair_queue(target, pair);
    return true;
}

static CUresult replay_timed(struct replay *replay, double weight)
{
    struct kt_executable *executable = replay->executable;
    uint64_t started_ns = kt_now_ns();
    bool had_twin = executable->twin, launched = false, built = true;
    struct kt_context_guard guard;

    if (kt_context_guard_begin(&guard, executable->context->handle)) {
        built = have_twin(executable);
        struct kt_event_pair *pair = built ? kt_event_pair_take(&replay->target, NULL) : NULL;
        launched = pair && launch_twin(replay, pair, weight);
        if (pair && !launched)
            kt_event_pair_return(executable->context, pair);
        kt_context_guard_end(&guard);
    }

    double host_ns = (double)(kt_now_ns() - started_ns);
    kt_budget_charge(host_ns, 0);
    if (launched && had_twin)
        executable->twin_host_cost_ns = host_ns;
    if (launched)
        return CUDA_SUCCESS;
    if (built)
        return replay_untimed(replay, true);
    kt_executable_twin_failed(executable);
    return kt_executable_summarize(executable, replay->target.context) ? replay_whole(replay)
                                                                       : launch_original(replay);
}

static double draw(const struct replay *replay)
{
    const struct kt_executable *executable = replay->executable;
    const struct kt_cuda_context *context = executable->context;

    if (!executable->clone || !executable->kernel_count || replay->target.context != context)
        return 0;
    double cost_ns = context->timing_cost_ns + executable->twin_host_cost_ns +
                     executable->kernel_count * context->timers.gpu_cost_ns[KT_TIMER_NODE] +
                     (executable->twin ? 0 : executable->build_cost_ns);
    return kt_budget_draw(kt_shape_sampler(executable->whole), cost_ns);
}

static void give_up_twins_if_due(struct kt_executable *executable)
{
    if (executable->whole_note || !executable->context)
        return;
    if (kt_graphs_distrusted)
        kt_executable_time_whole(executable, "cuda-graph-new-driver",
                                 "The driver can change graphs in a way that this ktrace does not "
                                 "know, so each graph is timed whole, in a row of its own.");
    else if (!executable->clone && executable->launches_since_update > MOST_LAUNCHES_WITHOUT_CLONE)
        kt_executable_twin_failed(executable);
}

static CUresult replay_known(struct replay *replay, bool recording)
{
    struct kt_executable *executable = replay->executable;

    executable->launches_since_update++;
    give_up_twins_if_due(executable);
    if (!recording || !kt_executable_summarize(executable, replay->target.context))
        return launch_original(replay);

    replay->site = kt_site_take(&replay->work);
    if (executable->whole_note)
        return replay_whole(replay);
    double weight = draw(replay);
    return weight > 0 ? replay_timed(replay, weight) : replay_untimed(replay, false);
}

CUresult kt_replay(const struct kt_replay_request *request)
{
    struct replay replay = {.request = request, .driver_errno = errno};
    bool recording = kt_recording();
    CUresult result;

    if (kt_target_find(&replay.target, kt_stream_or(request->stream, request->meaning_of_0)) &&
        (replay.executable = kt_executable_lock(request->executable))) {
        result = replay_known(&replay, recording);
        pthread_mutex_unlock(&replay.executable->lock);
    } else {
        result = call_driver(&replay, request->executable);
        kt_target_missed(&replay.target, result);
        if (result == CUDA_SUCCESS && replay.target.context && recording)
            kt_note_count("cuda-graph-unknown", 1,
                          "Replays not counted because ktrace has no record of their graph");
    }
    errno = replay.driver_errno;
    return result;
}
