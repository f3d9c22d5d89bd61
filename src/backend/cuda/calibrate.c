#include "backend/cuda/calibrate.h"

#include "core/model/notes.h"

#include <math.h>
#include <stdlib.h>

/* A row must be longer than the GPU reads ahead, since a program's backlog or graph is. */
enum { SAMPLES = 64, EVENTS = 2 * SAMPLES, SINGLE_SAMPLES = 16, MOST_STALLS = 3 };
#define LONGEST_WAIT_NS (200 * KT_MILLISECOND)
/* Until the first timed launches have been measured. */
#define FIRST_HOST_COST_NS 3000

static const char empty_kernel[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                                   ".visible .entry ktrace_empty()\n{\n    ret;\n}\n";

struct rig {
    struct kt_gates *gates;
    CUfunction kernel;
    CUstream stream;
    CUevent events[EVENTS];
    bool timed_out;
    int stalls;
};

/* What a row of empty kernels reads. NAN where it could not be measured. */
struct trial {
    double reading_ns; /* Between the events around one kernel. */
    double period_ns;  /* From one kernel to the next. */
};

static const struct trial failed = {NAN, NAN};

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* Totals need a mean, but not one that a single interruption decides. */
static double trimmed_mean(double *values, size_t count)
{
    size_t trimmed = (count + 7) / 10;
    double sum = 0;

    qsort(values, count, sizeof *values, compare_doubles);
    for (size_t i = trimmed; i + trimmed < count; i++)
        sum += values[i];
    return count ? sum / (double)(count - 2 * trimmed) : NAN;
}

/* The mean time from event `first` to the one `distance` later, and so on in steps of `step`. */
static double mean_gap(const struct rig *rig, size_t distance, size_t step, size_t events)
{
    double gaps_ns[EVENTS];
    size_t count = 0;

    for (size_t first = 0; first + distance < events; first += step)
        count += kt_elapsed_ns(&gaps_ns[count], rig->events[first],
                               rig->events[first + distance]) == CUDA_SUCCESS;
    return trimmed_mean(gaps_ns, count);
}

/* Each wait has its own limit, so that a slow host does not use it up. Only one may run out. */
static bool await(struct rig *rig, CUevent event)
{
    uint64_t deadline_ns = kt_now_ns() + LONGEST_WAIT_NS;
    CUresult result;
    while ((result = kt_driver.cuEventQuery(event)) == CUDA_ERROR_NOT_READY && !rig->timed_out)
        rig->timed_out = kt_now_ns() > deadline_ns;
    return result == CUDA_SUCCESS;
}

static bool record(const struct rig *rig, size_t event)
{
    return KT_CALL(cuEventRecord, rig->events[event], rig->stream);
}

static bool launch(const struct rig *rig)
{
    return KT_CALL(cuLaunchKernel, rig->kernel, 1, 1, 1, 1, 1, 1, 0, rig->stream, NULL, NULL);
}

static bool launch_in_pair(const struct rig *rig, size_t sample)
{
    return record(rig, 2 * sample) && launch(rig) && record(rig, 2 * sample + 1);
}

static struct kt_gate *shut_gate(const struct rig *rig)
{
    return rig->stalls < MOST_STALLS ? kt_gate_shut(rig->gates, rig->stream, kt_now_ns()) : NULL;
}

static bool open_gate(struct rig *rig, struct kt_gate *gate)
{
    bool held = kt_gate_open(rig->gates, gate);
    rig->stalls += !held;
    return held;
}

/* Each launch finds the stream idle. */
static double read_one_by_one(struct rig *rig, bool gated)
{
    for (size_t sample = 0; sample < SINGLE_SAMPLES;) {
        struct kt_gate *gate = gated ? shut_gate(rig) : NULL;
        if (gated && !gate)
            return NAN;
        bool queued = launch_in_pair(rig, sample);
        bool held = !gated || open_gate(rig, gate);
        if (!queued || !await(rig, rig->events[2 * sample + 1]))
            return NAN;
        sample += held;
    }
    return mean_gap(rig, 1, 2, (size_t)2 * SINGLE_SAMPLES);
}

static bool queue_bare(struct rig *rig, size_t sample)
{
    return (sample > 0 || record(rig, 0)) && launch(rig) &&
           (sample < SAMPLES - 1 || record(rig, EVENTS - 1));
}

static bool queue_paired(struct rig *rig, size_t sample)
{
    return launch_in_pair(rig, sample);
}

static bool queue_gated(struct rig *rig, size_t sample)
{
    struct kt_gate *gate = shut_gate(rig);
    bool queued = gate && launch_in_pair(rig, sample);
    return gate && open_gate(rig, gate) && queued;
}

/* One gate holds the whole row, so that the GPU runs it at its own pace. */
static bool run_in_a_row(struct rig *rig, bool (*queue)(struct rig *, size_t))
{
    for (struct kt_gate *gate; (gate = shut_gate(rig));) {
        bool queued = true;
        for (size_t sample = 0; queued && sample < SAMPLES; sample++)
            queued = queue(rig, sample);
        if (open_gate(rig, gate))
            return queued && await(rig, rig->events[EVENTS - 1]);
    }
    return false;
}

static struct trial read_pairs_in_a_row(struct rig *rig, bool (*queue)(struct rig *, size_t))
{
    if (!run_in_a_row(rig, queue))
        return failed;
    return (struct trial){mean_gap(rig, 1, 2, EVENTS), mean_gap(rig, 2, 2, EVENTS)};
}

/* A chain of `runs` runs of kernels, with an event node before and after each run. */
static bool build_chain(const struct rig *rig, CUgraph graph, size_t runs, size_t kernels_per_run)
{
    const CUDA_KERNEL_NODE_PARAMS params = {rig->kernel, 1, 1, 1, 1, 1, 1};
    CUgraphNode last, next;

    if (!KT_CALL(cuGraphAddEventRecordNode, &last, graph, NULL, 0, rig->events[0]))
        return false;
    for (size_t run = 1; run <= runs; run++) {
        for (size_t i = 0; i < kernels_per_run; i++, last = next)
            if (!KT_CALL(cuGraphAddKernelNode, &next, graph, &last, 1, &params))
                return false;
        if (!KT_CALL(cuGraphAddEventRecordNode, &next, graph, &last, 1, rig->events[run]))
            return false;
        last = next;
    }
    return true;
}

static double read_chain(struct rig *rig, size_t runs, size_t kernels_per_run)
{
    CUgraph graph;
    CUgraphExec exec;
    double reading_ns = NAN;

    if (!KT_CALL(cuGraphCreate, &graph, 0))
        return NAN;
    if (build_chain(rig, graph, runs, kernels_per_run) &&
        KT_CALL(cuGraphInstantiateWithFlags, &exec, graph, 0)) {
        /* The first launch also uploads the graph. */
        bool ran = true;
        for (int i = 0; ran && i < 2; i++)
            ran = KT_CALL(cuGraphLaunch, exec, rig->stream) && record(rig, EVENTS - 1) &&
                  await(rig, rig->events[EVENTS - 1]);
        if (ran)
            reading_ns = mean_gap(rig, 1, 1, runs + 1);
        kt_driver.cuGraphExecDestroy(exec);
    }
    kt_driver.cuGraphDestroy(graph);
    return reading_ns;
}

static bool measure(struct kt_calibration *calibration, struct rig *rig)
{
    /* The first launch may load code, so it goes with no gate. */
    double open_ns = read_one_by_one(rig, false);
    double gated_ns = read_one_by_one(rig, true);
    struct trial queued = read_pairs_in_a_row(rig, queue_paired);
    struct trial gated = read_pairs_in_a_row(rig, queue_gated);
    double bare_ns = run_in_a_row(rig, queue_bare)
                         ? (mean_gap(rig, EVENTS - 1, EVENTS, EVENTS) - gated_ns) / (SAMPLES - 1)
                         : NAN;
    double node_ns = read_chain(rig, SAMPLES, 1);
    /* In a graph, kernels follow each other with no gap, so the step is the kernel's own time. */
    double empty_ns = (read_chain(rig, 3, SAMPLES) - node_ns) / (SAMPLES - 1);
    bool complete =
        !isnan(empty_ns) && !(rig->gates->usable && isnan(gated_ns + queued.reading_ns));
    calibration->empty_kernel = isnan(empty_ns) ? NULL : rig->kernel;
    calibration->empty_ns = empty_ns = fmax(fmin(empty_ns, bare_ns), 0);

    /* fmax turns what is NAN into 0. */
    double *offset_ns = calibration->offset_ns, *cost_ns = calibration->gpu_cost_ns;
    offset_ns[KT_TIMER_OPEN] = fmax(open_ns - empty_ns, 0);
    offset_ns[KT_TIMER_NODE] = fmax(node_ns - empty_ns, 0);
    offset_ns[KT_TIMER_GATED] = fmax((isnan(gated_ns) ? node_ns : gated_ns) - empty_ns, 0);
    offset_ns[KT_TIMER_QUEUED] = isnan(queued.reading_ns) ? offset_ns[KT_TIMER_GATED]
                                                          : fmax(queued.reading_ns - empty_ns, 0);
    cost_ns[KT_TIMER_QUEUED] = fmax(queued.period_ns - bare_ns, offset_ns[KT_TIMER_QUEUED]);
    cost_ns[KT_TIMER_GATED] = fmax(gated.period_ns - bare_ns, cost_ns[KT_TIMER_QUEUED]);
    cost_ns[KT_TIMER_OPEN] = cost_ns[KT_TIMER_QUEUED];
    cost_ns[KT_TIMER_NODE] = offset_ns[KT_TIMER_NODE];
    if (offset_ns[KT_TIMER_GATED] > 0 && !complete)
        kt_note_lasting("cuda-rough-offset", "ktrace could measure only some of its timers' "
                                             "offsets, so readings may be off by up to 3 us.");
    return offset_ns[KT_TIMER_GATED] > 0;
}

void kt_calibrate(struct kt_calibration *calibration, struct kt_gates *gates)
{
    struct rig rig = {.gates = gates};
    size_t events = 0;
    bool measured = false;
    CUmodule module;

    *calibration = (struct kt_calibration){.host_cost_ns = FIRST_HOST_COST_NS};
    /* The module stays until the context goes: unloading it would wait for the device. */
    if (KT_CALL(cuModuleLoadData, &module, empty_kernel) &&
        KT_CALL(cuModuleGetFunction, &rig.kernel, module, "ktrace_empty") &&
        KT_CALL(cuStreamCreate, &rig.stream, CU_STREAM_NON_BLOCKING)) {
        while (events < EVENTS && KT_CALL(cuEventCreate, &rig.events[events], CU_EVENT_DEFAULT))
            events++;
        measured = events == EVENTS && measure(calibration, &rig);
        while (events)
            kt_driver.cuEventDestroy_v2(rig.events[--events]);
        kt_driver.cuStreamDestroy_v2(rig.stream);
    }
    if (!measured)
        kt_note_lasting("cuda-no-offset", "ktrace could not measure its timer's offset, so each "
                                          "reading is 2 to 3 us too high.");
}
