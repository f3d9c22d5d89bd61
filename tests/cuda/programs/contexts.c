/* Several contexts and devices, and the ends of contexts, modules and streams. */
#include "../../before_fork.h"
#include "programs/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static CUcontext new_context(CUdevice device)
{
    CUcontext context;
    CU(cuCtxCreate_v2, &context, 0, device);
    return context;
}

/* One library's kernel in two contexts, the second on DEVICE. */
SCENARIO(two_contexts)
{
    struct kernel *kernels[2] = {KERNEL("shared", .in_library = true)};
    CUstream streams[2] = {new_stream(0)};
    new_context((CUdevice)number(0));
    kernels[1] = kernel_again(kernels[0]);
    streams[1] = new_stream(0);

    for (uint64_t i = 0; i < 12; i++) {
        CUcontext current;
        CU(cuCtxSetCurrent, kernels[i % 2]->context);
        LAUNCH(kernels[i % 2], NULL, {.spin_ns = 20 * US, .value = i});
        /* A stream's context need not be the current one. */
        LAUNCH(kernels[1], streams[1], {.spin_ns = 20 * US, .value = i});
        CU(cuCtxGetCurrent, &current);
        CHECK(current == kernels[i % 2]->context);
    }
}

static void end_context(CUcontext context)
{
    if (word_is(0, "destroy"))
        CU(cuCtxDestroy_v2, context);
    else if (word_is(0, "reset"))
        CU(cuDevicePrimaryCtxReset_v2, 0);
    else
        CU(cuDevicePrimaryCtxRelease_v2, 0);
}

/* Three lives of a context, each ended by "destroy", "reset" or "release" with launches in flight.
 */
SCENARIO(context_ends)
{
    static const char *const names[] = {"first", "second", "third"};
    for (size_t life = 0; life < LENGTH(names); life++) {
        CUcontext context;
        if (word_is(0, "destroy"))
            new_context(0);
        else if (life)
            use_primary(0);
        CU(cuCtxGetCurrent, &context);

        struct kernel *kernel = KERNEL(names[life]);
        CUgraph graph = new_graph();
        add_kernel(graph, NULL, NODE(kernel, .spin_ns = 20 * US));
        CUgraphExec executable = instantiate(graph);
        replay(executable, NULL);
        expect(kernel, 0);
        destroy(executable, graph);
        struct kernel late = *kernel;
        collect();
        for (int i = 0; i < 4; i++)
            ENQUEUE(&late, NULL, {.spin_ns = 20 * US});
        end_context(context);
    }
}

/* A release that is not the last leaves the context as it was. */
SCENARIO(extra_release)
{
    struct kernel *kernel = KERNEL("kept");
    for (int i = 0; i < 10; i++) {
        use_primary(0);
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
        CU(cuDevicePrimaryCtxRelease_v2, 0);
    }
}

/* Each "module" or "library" is unloaded before the next comes, which may get its handles. */
SCENARIO(reload)
{
    static const char *const names[] = {"first", "second", "third"};
    CUfunction last = NULL;
    long reused = 0;
    for (size_t i = 0; i < LENGTH(names); i++) {
        struct kernel *kernel = KERNEL(names[i], .in_library = word_is(0, "library"));
        struct kernel loaded = *kernel;
        reused += loaded.handle == last;
        last = loaded.handle;
        for (size_t run = 0; run <= i; run++)
            LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
        collect();
        if (loaded.library)
            CU(cuLibraryUnload, loaded.library);
        else
            CU(cuModuleUnload, loaded.module);
    }
    print_figure("reused", reused);
}

/* A function that was never looked up by name, and whose code is not loaded yet. */
SCENARIO(enumerated)
{
    struct kernel *kernel = KERNEL("unused");
    char *ptx = ptx_of(&(struct source){"enumerated"});
    kernel->name = "enumerated";
    CU(cuModuleLoadData, &kernel->module, ptx);
    free(ptx);
    CU(cuModuleEnumerateFunctions, &kernel->handle, 1, kernel->module);
    for (int i = 0; i < 5; i++)
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
}

SCENARIO(short_lived_streams)
{
    struct kernel *kernel = KERNEL("orphan");
    kernel->unordered = true;
    for (int i = 0; i < 100; i++) {
        CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
        LAUNCH(kernel, stream, {.spin_ns = 20 * US});
        CU(cuStreamDestroy_v2, stream);
        if (i % 2)
            CU(cuCtxSynchronize);
    }
}

SCENARIO(fork_in_flight)
{
    struct kernel *kernel = KERNEL("parent");
    for (int i = 0; i < 20; i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 200 * US});
        if (i != 10)
            continue;
        fflush(stdout);
        let_sanitizer_settle();
        pid_t child = fork();
        if (child == 0)
            _exit(try_launch((struct launch){kernel}) == CUDA_SUCCESS);
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
}

/* A green context holds the last reference to the primary one, and ends with launches in flight. */
SCENARIO(green_ends)
{
    CUgreenCtx green = new_green_context();
    CUstream stream = new_green_stream(green);
    struct kernel early = *KERNEL("early");
    collect();
    for (int i = 0; i < 5; i++)
        ENQUEUE(&early, NULL, {.spin_ns = 20 * US});
    CU(cuDevicePrimaryCtxRelease_v2, 0);
    for (int i = 0; i < 5; i++)
        ENQUEUE(&early, stream, {.spin_ns = 20 * US});
    CU(cuStreamDestroy_v2, stream);
    CU(cuGreenCtxDestroy, green);

    int active;
    CU(cuDevicePrimaryCtxGetState, 0, &(unsigned){0}, &active);
    print_fact("active", active);
    use_primary(0);
    struct kernel *late = KERNEL("late");
    for (int i = 0; i < 5; i++)
        LAUNCH(late, NULL, {.spin_ns = 20 * US});
}

/* Replays in a green context's stream, of a graph that was captured there or in the "primary" one.
 * The green context is "current" meanwhile, or not. */
SCENARIO(green_graph)
{
    struct kernel *kernel = KERNEL("inside", .in_library = true);
    CUgreenCtx green = new_green_context();
    CUstream stream = new_green_stream(green);
    CUstream captured = word_is(0, "primary") ? new_stream(CU_STREAM_NON_BLOCKING) : stream;
    CUcontext context;
    CU(cuCtxFromGreenCtx, &context, green);
    if (word_is(0, "current"))
        CU(cuCtxSetCurrent, context);

    begin_capture(captured);
    for (int i = 0; i < 2; i++)
        ENQUEUE(kernel, captured, {.spin_ns = 20 * US});
    CUgraph graph = end_capture(captured);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 10; i++)
        replay(executable, stream);
    expect_runs(kernel, 20);
    destroy(executable, graph);
    CU(cuCtxSetCurrent, kernel->context);
    CU(cuStreamDestroy_v2, stream);
    CU(cuGreenCtxDestroy, green);
}
