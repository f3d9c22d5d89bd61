/* Programs that time their own kernels, with events or through CUPTI. */
#include "api/cupti.h"
#include "programs/program.h"

#include <dlfcn.h>

/* Only scenarios_linked has them. */
#pragma weak cuptiActivityEnable
#pragma weak cuptiActivityDisable

enum { TRIALS = 21, REPEATS = 10, MAX_STEPS = 4000 };

static long elapsed_ns(CUevent start, CUevent end)
{
    float milliseconds;
    CU(cuEventSynchronize, end);
    CU(cuEventElapsedTime, &milliseconds, start, end);
    return (long)(milliseconds * 1e6);
}

struct candidate {
    struct kernel *kernel;
    uint64_t length_ns;
    long launches;
};

static void enqueue_candidate(const struct candidate *candidate, CUstream stream, long repeats)
{
    for (long i = 0; i < repeats * candidate->launches; i++)
        ENQUEUE(candidate->kernel, stream, {.spin_ns = candidate->length_ns});
}

static CUgraphExec capture_candidate(const struct candidate *candidate, CUstream stream,
                                     const CUevent *inner_events)
{
    begin_capture(stream);
    if (inner_events)
        CU(cuEventRecordWithFlags, inner_events[0], stream, CU_EVENT_RECORD_EXTERNAL);
    enqueue_candidate(candidate, stream, REPEATS);
    if (inner_events)
        CU(cuEventRecordWithFlags, inner_events[1], stream, CU_EVENT_RECORD_EXTERNAL);
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    CU(cuGraphDestroy, graph);
    return executable;
}

/* A long kernel before each trial lets the host get ahead of the GPU. */
static void try_candidate(const struct candidate *candidate, struct kernel *delay, CUstream stream)
{
    bool inside = word_is(0, "inside"), batched = word_is(0, "batched");
    long repeats = batched ? 1 : REPEATS, readings_ns[TRIALS];
    CUevent events[TRIALS][2];
    for (int i = 0; i < 2 * TRIALS; i++)
        events[i / 2][i % 2] = new_event(0);
    enqueue_candidate(candidate, stream, 1);
    CU(cuStreamSynchronize, stream);
    CUgraphExec executable = inside || word_is(0, "graph")
                                 ? capture_candidate(candidate, stream, inside ? events[0] : NULL)
                                 : NULL;

    for (int i = 0; i < TRIALS; i++) {
        const CUevent *pair = events[batched ? i : 0];
        LAUNCH(delay, stream, {.spin_ns = 2 * MS});
        if (!inside)
            CU(cuEventRecord, pair[0], stream);
        if (executable)
            CU(cuGraphLaunch, executable, stream);
        else
            enqueue_candidate(candidate, stream, repeats);
        if (!inside)
            CU(cuEventRecord, pair[1], stream);
        if (!batched)
            readings_ns[i] = elapsed_ns(pair[0], pair[1]);
    }
    for (int i = 0; batched && i < TRIALS; i++)
        readings_ns[i] = elapsed_ns(events[i][0], events[i][1]);
    print_spread(candidate->kernel->name, readings_ns, TRIALS);
    expect_runs(candidate->kernel, (1 + TRIALS * repeats) * candidate->launches);
    if (executable)
        CU(cuGraphExecDestroy, executable);
}

/* A tuner times one fused kernel against six small ones. Its events are around "direct" launches,
 * around a "graph", or "inside" one; or they are "batched", and read after the last trial. */
SCENARIO(tune)
{
    struct kernel *delay = KERNEL("delay");
    const struct candidate fused = {KERNEL("fused"), 30 * US, 1}, split = {KERNEL("split"), US, 6};
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    /* An upload that is never launched, as of this graph's twin, slows every kernel. */
    CUgraph unused = new_chain(delay, (struct job){0}, 1);
    CUgraphExec executable = instantiate(unused);
    try_candidate(&fused, delay, stream);
    try_candidate(&split, delay, stream);
    destroy(executable, unused);
}

/* STEPS steps, each between the program's own events. */
SCENARIO(timed_steps)
{
    static long steps_ns[MAX_STEPS];
    struct kernel *kernel = KERNEL("watched");
    CUevent start = new_event(0), end = new_event(0);
    CHECK(number(0) <= MAX_STEPS);
    for (long step = 0; step < number(0); step++) {
        CU(cuEventRecord, start, NULL);
        for (int i = 0; i < 10; i++)
            LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
        CU(cuEventRecord, end, NULL);
        steps_ns[step] = elapsed_ns(start, end);
    }
    print_spread("step_ns", steps_ns, (size_t)number(0));
}

static void run_phase(const char *name)
{
    struct kernel *kernel = KERNEL(name);
    CUgraph graph = new_chain(kernel, (struct job){.spin_ns = 20 * US}, 1);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 3; i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
        replay(executable, NULL);
    }
    expect_runs(kernel, 3);
    destroy(executable, graph);
}

/* CUPTI records kernels, by KIND, only in the middle. It is "linked", or opened from a PATH. */
SCENARIO(with_cupti)
{
    int (*enable)(int) = cuptiActivityEnable, (*disable)(int) = cuptiActivityDisable;
    if (!word_is(1, "linked")) {
        void *library = dlopen(word(1), RTLD_NOW | RTLD_LOCAL);
        CHECK(library);
        enable = dlsym(library, "cuptiActivityEnable");
        disable = dlsym(library, "cuptiActivityDisable");
    }
    CHECK(enable && disable);
    CHECK(enable(-1) == CUPTI_ERROR_INVALID_KIND);
    CHECK(enable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS);
    run_phase("before");
    CHECK(enable((int)number(0)) == CUPTI_SUCCESS);
    CHECK(disable(CUPTI_ACTIVITY_KIND_MEMCPY) == CUPTI_SUCCESS);
    run_phase("during");
    CHECK(disable((int)number(0)) == CUPTI_SUCCESS);
    run_phase("after");
}
