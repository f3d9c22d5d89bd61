/* Ordinary launches: the ways to make them, and what a report should say of them. */
#include "programs/program.h"

#include <stdio.h>
#include <stdlib.h>

/* Every launch function that the driver has, into every kind of stream, and a graph. */
SCENARIO(basic)
{
    struct kernel *kernels[] = {
        [PLAIN] = KERNEL("plain"),
        [EXTENDED] = driver_version >= 12000 ? KERNEL("extended", .in_library = true) : NULL,
        [COOPERATIVE] = KERNEL("cooperative"),
        [PACKED] = KERNEL("packed"),
    };
    struct kernel *replayed = KERNEL("replayed");
    CUstream streams[] = {NULL, CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, new_stream(0),
                          new_stream(CU_STREAM_NON_BLOCKING)};
    CUgraph graph = new_graph();
    add_kernel(graph, NULL, NODE(replayed, .spin_ns = 20 * US, .value = 7));
    CUgraphExec executable = instantiate(graph);

    for (size_t i = 0; i < LENGTH(streams); i++) {
        for (enum method method = PLAIN; method <= PACKED; method++)
            if (kernels[method])
                LAUNCH(kernels[method], streams[i], {.spin_ns = 20 * US, .value = i},
                       .method = method);
        replay(executable, streams[i]);
        expect(replayed, 7);
    }
    destroy(executable, graph);
}

/* COUNT launches of each length, each into an idle stream. */
SCENARIO(durations)
{
    struct kernel *kernels[] = {KERNEL("empty"), KERNEL("short"), KERNEL("long")};
    const uint64_t lengths_ns[] = {0, 20 * US, 200 * US};
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    for (long i = 0; i < 3 * number(0); i++) {
        LAUNCH(kernels[i % 3], stream, {.spin_ns = lengths_ns[i % 3]});
        CU(cuStreamSynchronize, stream);
    }
}

/* COUNT launches of 200 us each, with no wait between them but after the first. */
SCENARIO(backlog)
{
    struct kernel *kernel = KERNEL("queued");
    for (long i = 0; i < number(0); i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 200 * US, .value = i});
        if (i < 2)
            CU(cuCtxSynchronize);
    }
}

/* One launch of each NAME, up to a "--". */
SCENARIO(names)
{
    for (int i = 0; !word_is(i, "--"); i++)
        LAUNCH(KERNEL(word(i), .in_library = i % 2));
}

SCENARIO(shapes)
{
    struct kernel *kernel = KERNEL("shaped");
    for (int i = 0; i < 10; i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US}, {4, 3, 2}, {8, 4, 2});
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US}, {4, 3, 2}, {8, 4, 2}, .method = EXTENDED);
        LAUNCH(kernel, NULL, {.spin_ns = 60 * US}, {4, 3, 2}, {8, 4, 2}, .shared_bytes = 1024);
        LAUNCH(kernel, NULL, {.spin_ns = 40 * US}, {500}, {128});
        CU(cuCtxSynchronize);
    }
}

/* COUNT launches, each with a new grid. */
SCENARIO(endless_shapes)
{
    struct kernel *kernel = KERNEL("growing");
    for (long i = 1; i <= number(0); i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US}, {(unsigned)i});
        CU(cuCtxSynchronize);
    }
}

/* A start-up that launches 64 shapes of each of COUNT kernels once, and then a loop. */
SCENARIO(varied_start)
{
    for (long i = 0; i < number(0); i++) {
        char name[32];
        snprintf(name, sizeof name, "start_%ld", i);
        struct kernel *kernel = KERNEL(strdup(name));
        for (unsigned grid = 1; grid <= 64; grid++) {
            LAUNCH(kernel, NULL, {0}, {grid});
            CU(cuCtxSynchronize);
        }
    }
    struct kernel *looped = KERNEL("looped");
    for (int i = 0; i < 20000; i++) {
        LAUNCH(looped, NULL, {.spin_ns = 20 * US});
        CU(cuCtxSynchronize);
    }
}

SCENARIO(resources)
{
    struct kernel *kernel = KERNEL("hungry", .local_bytes = 256, .shared_bytes = 8192,
                                   .in_library = word_is(0, "library"));
    LAUNCH(kernel, NULL, {.value = 5}, {2}, {128}, .shared_bytes = 32768);

    CUfunction function = kernel->handle;
    int value;
    if (kernel->library)
        CU(cuKernelGetFunction, &function, (CUkernel)kernel->handle);
    CU(cuFuncGetAttribute, &value, CU_FUNC_ATTRIBUTE_NUM_REGS, function);
    print_fact("registers", value);
    CU(cuFuncGetAttribute, &value, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function);
    print_fact("static_shared_bytes", value);
    CU(cuFuncGetAttribute, &value, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES, function);
    print_fact("local_bytes", value);
    CU(cuOccupancyMaxActiveBlocksPerMultiprocessor, &value, function, 128, 32768);
    print_fact("resident_threads", value * 128);
    CU(cuDeviceGetAttribute, &value, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR, 0);
    print_fact("most_threads", value);
    CU(cuDeviceGetAttribute, &value, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0);
    print_fact("multiprocessors", value);
}

SCENARIO(refused)
{
    struct kernel *kernel = KERNEL("accepted"), *never = KERNEL("never");
    LAUNCH(kernel);
    print_fact("huge_block", try_launch((struct launch){never, .block = {4096}}));
    print_fact("huge_shared", try_launch((struct launch){kernel, .shared_bytes = 1 << 24}));
    print_fact("huge_cooperative",
               try_launch((struct launch){kernel, .grid = {1 << 20}, .method = COOPERATIVE}));
    print_fact("no_grid", ATTEMPT(cuLaunchKernel, kernel->handle, 0, 1, 1, 1, 1, 1, 0, NULL,
                                  NODE(kernel, 0)->arguments, NULL));
    print_fact("no_function", try_launch((struct launch){&(struct kernel){0}}));
    print_fact("no_config", ATTEMPT(cuLaunchKernelEx, NULL, kernel->handle, NULL, NULL));
    print_fact("no_graph", ATTEMPT(cuGraphLaunch, NULL, NULL));
    CU(cuCtxSetCurrent, NULL);
    print_fact("no_context", try_launch((struct launch){kernel}));
    CU(cuCtxSetCurrent, kernel->context);
    LAUNCH(kernel);
}

/* Programmatic dependent launches, "direct" or in a "graph". */
SCENARIO(dependent)
{
    struct kernel *kernel = KERNEL("dependent", .dependent = true);
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    bool captured = word_is(0, "graph");
    if (captured)
        begin_capture(stream);
    for (uint64_t i = 0; i < 8; i++)
        LAUNCH(kernel, stream, {.spin_ns = 20 * US, .value = i}, .method = PROGRAMMATIC);
    if (captured) {
        CUgraph graph = end_capture(stream);
        CUgraphExec executable = instantiate(graph);
        replay(executable, stream);
        destroy(executable, graph);
    }
}

/* Long kernels, over STREAMS streams. */
SCENARIO(overlap)
{
    struct kernel *kernel = KERNEL("wide");
    kernel->unordered = true;
    CUstream streams[] = {new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING)};
    for (long i = 0; i < 12; i++) {
        LAUNCH(kernel, streams[i % number(0)], {.spin_ns = 20 * MS});
        if (i % 2)
            CU(cuCtxSynchronize);
    }
}

static void run_phase(struct kernel *kernel)
{
    for (int i = 0; i < 5; i++)
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
    CU(cuCtxSynchronize);
}

/* Three kernels, PAUSE milliseconds apart. The middle one is between cuProfilerStart and Stop. */
SCENARIO(phases)
{
    struct kernel *early = KERNEL("early"), *middle = KERNEL("middle"), *late = KERNEL("late");
    run_phase(early);
    sleep_ns(number(0) * MS);
    CU(cuProfilerStart);
    run_phase(middle);
    CU(cuProfilerStop);
    sleep_ns(number(0) * MS);
    run_phase(late);
}

static void *ask(const char *name, int version, cuuint64_t flags)
{
    void *function = NULL;
    CUdriverProcAddressQueryResult status = 99;
    CUresult result = ATTEMPT(cuGetProcAddress_v2, name, &function, version, flags, &status);
    printf("answer '%s' %d: %d %d %d\n", name, version, result, status, function != NULL);
    return function;
}

SCENARIO(lookups)
{
    void *function = NULL;
    CHECK(!ask("", 12000, 0) && !ask("cuNoSuchFunction", 12000, 0));
    CHECK(!ask("cuLaunchKernelEx", 11000, 0));
    print_fact("empty_name", ATTEMPT(cuGetProcAddress, "", &function, 11030, 0));

    /* The four-argument form must not write through a fifth. */
    __typeof__(driver.cuGetProcAddress_v2) five = ask("cuGetProcAddress", 12000, 0);
    __typeof__(driver.cuGetProcAddress_v2) four = ask("cuGetProcAddress", 11030, 0);
    CUdriverProcAddressQueryResult status = 99;
    CHECK(four("cuLaunchKernel", &function, 11030, 0, &status) == CUDA_SUCCESS && status == 99);
    CHECK(five("cuLaunchKernel", &function, 12000, 0, &status) == CUDA_SUCCESS && status == 0);
    CHECK(ask("cuGraphExecUpdate", 11080, 0) != ask("cuGraphExecUpdate", 12000, 0));

    /* Only the per-thread function puts stream 0 into a capture of the thread's own stream. */
    struct kernel *kernel = KERNEL("looked_up");
    void *legacy = ask("cuLaunchKernel", 12000, CU_GET_PROC_ADDRESS_LEGACY_STREAM);
    driver.cuLaunchKernel =
        ask("cuLaunchKernel", 12000, CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM);
    LAUNCH(kernel);
    begin_capture(CU_STREAM_PER_THREAD);
    ENQUEUE(kernel);
    CU(cuGraphDestroy, end_capture(CU_STREAM_PER_THREAD));
    driver.cuLaunchKernel = legacy;
    LAUNCH(kernel);
}

/* Writes each form of the kernel to a file, for an assembler to check. */
SCENARIO(write_ptx)
{
    const struct source sources[] = {
        {"plain"},
        {"hungry", .local_bytes = 32768, .shared_bytes = 8192},
        {"dependent", .dependent = true},
        {"early", .early = true},
    };
    for (size_t i = 0; i < LENGTH(sources); i++) {
        char *ptx = ptx_of(&sources[i]);
        FILE *file = fopen(sources[i].name, "w");
        CHECK(file && fputs(ptx, file) >= 0 && fclose(file) == 0);
        free(ptx);
    }
}

/* COUNT streams each run a kernel: "together", or "in-turn", each destroyed before the next. */
SCENARIO(many_lanes)
{
    static CUstream streams[512];
    struct kernel *kernel = KERNEL("in_a_lane");

    CHECK(number(0) <= (long)LENGTH(streams));
    for (long i = 0; i < number(0); i++) {
        streams[i] = new_stream(CU_STREAM_NON_BLOCKING);
        LAUNCH(kernel, streams[i], {.spin_ns = 20UL * US});
        CU(cuStreamSynchronize, streams[i]);
        if (word_is(1, "in-turn"))
            CU(cuStreamDestroy_v2, streams[i]);
    }
}
