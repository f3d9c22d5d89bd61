/* Work on several streams that runs side by side, although the streams share hardware queues. */
#include "programs/program.h"

enum { MAX_LANES = 16, MAX_STEPS = 200 };

/* A stream, and the one job that it runs again and again. */
struct lane {
    CUstream stream;
    struct job job;
    CUgraph graph;
    CUgraphExec executable;
};

/* The job goes in as a "kernel", in a "graph", or in a graph that can only be timed "whole". */
static struct lane new_lane(const struct kernel *kernel, struct job job, const char *form)
{
    struct lane lane = {new_stream(CU_STREAM_NON_BLOCKING), job};
    if (strcmp(form, "kernel") == 0)
        return lane;
    lane.graph = new_graph();
    add_kernel(lane.graph, NULL, describe_node(&(struct node){0}, kernel, job));
    /* A graph that the device may launch cannot be copied. */
    CU(cuGraphInstantiateWithFlags, &lane.executable, lane.graph,
       strcmp(form, "whole") == 0 ? CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH : 0);
    CU(cuGraphUpload, lane.executable, lane.stream);
    CU(cuStreamSynchronize, lane.stream);
    return lane;
}

static void run_lane(const struct lane *lane, struct kernel *kernel)
{
    if (lane->executable)
        CU(cuGraphLaunch, lane->executable, lane->stream);
    else
        ENQUEUE(kernel, lane->stream, lane->job);
    expect(kernel, 0);
}

static void end_lanes(const struct lane *lanes, long count)
{
    for (long i = 0; i < count; i++)
        if (lanes[i].executable)
            destroy(lanes[i].executable, lanes[i].graph);
}

/* STREAMS streams run 2 ms each, in a FORM of new_lane, for STEPS steps. After each launch comes
 * "nothing", an untimed "event" or a "copy" to the host, none of which holds up a queue. */
SCENARIO(side_by_side)
{
    long count = number(0), steps = number(2), steps_ns[MAX_STEPS];
    CHECK(count <= MAX_LANES && steps <= MAX_STEPS);
    struct kernel *kernel = KERNEL("wide");
    struct lane lanes[MAX_LANES];
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
    uint32_t *copied = new_host_words(&(CUdeviceptr){0});
    kernel->unordered = true;
    for (long i = 0; i < count; i++)
        lanes[i] = new_lane(kernel, (struct job){.spin_ns = 2 * MS}, word(1));

    for (long step = 0; step < steps; step++) {
        uint64_t start_ns = now_ns();
        for (long i = 0; i < count; i++) {
            run_lane(&lanes[i], kernel);
            if (word_is(3, "event"))
                CU(cuEventRecord, event, lanes[i].stream);
            if (word_is(3, "copy"))
                CU(cuMemcpyDtoHAsync_v2, copied, kernel->tally, sizeof *copied, lanes[i].stream);
        }
        CU(cuCtxSynchronize);
        steps_ns[step] = (long)(now_ns() - start_ns);
    }
    print_spread("step_ns", steps_ns, (size_t)steps);
    end_lanes(lanes, count);
}

/* STREAMS streams run 2 ms each for STEPS steps, and then one other kernel runs once. */
SCENARIO(gather)
{
    long count = number(0);
    CHECK(count > 0 && count <= MAX_LANES);
    struct kernel *part = KERNEL("part");
    struct lane lanes[MAX_LANES];
    part->unordered = true;
    for (long i = 0; i < count; i++)
        lanes[i] = new_lane(part, (struct job){.spin_ns = 2 * MS}, "kernel");

    for (long step = 0; step < number(1); step++) {
        for (long i = 0; i < count; i++)
            run_lane(&lanes[i], part);
        CU(cuCtxSynchronize);
    }
    run_lane(&lanes[0], KERNEL("whole"));
    CU(cuCtxSynchronize);
}

/* A long kernel and a short one side by side, in a FORM of new_lane. Each stream gets COUNT of
 * them in turn before the host waits, so that one's commands queue behind the other's. */
SCENARIO(uneven)
{
    struct kernel *kernels[] = {KERNEL("long"), KERNEL("short")};
    struct lane lanes[] = {new_lane(kernels[0], (struct job){.spin_ns = 2 * MS}, word(0)),
                           new_lane(kernels[1], (struct job){.spin_ns = 200 * US}, word(0))};
    for (int step = 0; step < 5; step++) {
        for (long i = 0; i < 2 * number(1); i++)
            run_lane(&lanes[i % 2], kernels[i % 2]);
        CU(cuCtxSynchronize);
    }
    end_lanes(lanes, 2);
}

/* The last one waits for the first to start, and all others for the last. */
static struct job meeting_job(CUdeviceptr words, long index, long count)
{
    bool last = index == count - 1;
    return (struct job){.signal = last ? words + 4 : words,
                        .await = last ? words : words + 4,
                        .limit_ns = LIMIT_NS,
                        .gave_up = words + 8};
}

/* COUNT kernels wait for each other, on streams in a FORM of new_lane or on a graph's "branches".
 */
SCENARIO(meet)
{
    long count = number(0);
    CHECK(count <= MAX_LANES);
    bool branches = word_is(1, "branches");
    struct kernel *kernel = KERNEL("meeting");
    struct lane lanes[MAX_LANES] = {{.graph = branches ? new_graph() : NULL}};
    CUdeviceptr address;
    uint32_t *words = new_host_words(&address);
    kernel->unordered = true;
    for (long i = 0; i < count; i++) {
        struct job job = meeting_job(address, i, count);
        if (branches)
            add_kernel(lanes[0].graph, NULL, describe_node(&(struct node){0}, kernel, job));
        else
            lanes[i] = new_lane(kernel, job, word(1));
    }
    if (branches)
        lanes[0].executable = instantiate(lanes[0].graph);

    for (int round = 0; round < 5 && !words[2]; round++) {
        words[0] = words[1] = 0;
        for (long i = 0; i < (branches ? 1 : count); i++)
            run_lane(&lanes[i], kernel);
        expect_runs(kernel, branches ? count - 1 : 0);
        CU(cuCtxSynchronize);
    }
    print_fact("gave_up", words[2]);
    end_lanes(lanes, count);
}

/* A kernel waits until its programmatic dependent has started, which in turn must see all that the
 * first one did. They are "direct" launches, or in a "graph". */
SCENARIO(early_start)
{
    struct kernel *primary = KERNEL("primary", .early = true);
    struct kernel *dependent = KERNEL("dependent", .early = true);
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUdeviceptr address;
    uint32_t *words = new_host_words(&address);
    const struct launch launches[] = {
        {primary,
         stream,
         {.await = address, .spin_ns = 200 * US, .limit_ns = LIMIT_NS, .gave_up = address + 4}},
        {dependent, stream, {.signal = address, .operand = primary->tally}, .method = PROGRAMMATIC},
    };
    struct lane lane = {0};
    if (word_is(0, "graph")) {
        begin_capture(stream);
        for (size_t i = 0; i < LENGTH(launches); i++)
            check_result("a launch", try_launch(launches[i]));
        lane.graph = end_capture(stream);
        lane.executable = instantiate(lane.graph);
    }

    for (uint64_t round = 1; round <= 40 && !words[1]; round++) {
        words[0] = 0;
        if (lane.executable)
            CU(cuGraphLaunch, lane.executable, stream);
        for (size_t i = 0; !lane.executable && i < LENGTH(launches); i++)
            check_result("a launch", try_launch(launches[i]));
        CU(cuStreamSynchronize, stream);
        expect(primary, 0), expect(dependent, round);
    }
    print_fact("gave_up", words[1]);
    end_lanes(&lane, 1);
}
