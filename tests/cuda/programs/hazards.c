/* Launches that wait, crowd each other or never end. */
#include "programs/program.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 16 };

static atomic_bool finished;

static void run_in_steps(struct kernel *kernel, CUstream stream, long count)
{
    for (long i = 0; i < count; i++) {
        LAUNCH(kernel, stream, {.spin_ns = 5 * US, .value = i});
        if (i % 10 == 9)
            CU(cuStreamSynchronize, stream);
    }
}

/* COUNT short launches. */
SCENARIO(steady)
{
    run_in_steps(KERNEL("steady"), NULL, number(0));
}

SCENARIO(nothing)
{
    CU(cuCtxSynchronize);
}

SCENARIO(big_stack)
{
    struct kernel *small = KERNEL("small"), *big = KERNEL("big_stack", .local_bytes = 32768);
    run_in_steps(small, NULL, 20);
    run_in_steps(big, NULL, 200);
}

static void *free_in_a_loop(void *context)
{
    CU(cuCtxSetCurrent, context);
    while (!finished) {
        CUdeviceptr memory;
        CU(cuMemAlloc_v2, &memory, 4096);
        CU(cuMemFree_v2, memory);
    }
    return NULL;
}

/* COUNT launches. */
SCENARIO(freeing_thread)
{
    struct kernel *kernel = KERNEL("crowded");
    pthread_t thread = start_thread(free_in_a_loop, kernel->context);
    run_in_steps(kernel, new_stream(CU_STREAM_NON_BLOCKING), number(0));
    finished = true;
    pthread_join(thread, NULL);
}

SCENARIO(mutual_wait)
{
    enum { ROUNDS = 10 };
    struct kernel *left = KERNEL("left"), *right = KERNEL("right");
    CUstream streams[] = {new_stream(CU_STREAM_NON_BLOCKING), new_stream(CU_STREAM_NON_BLOCKING)};
    CUdeviceptr words = new_memory(8 * ROUNDS);
    for (CUdeviceptr pair = words; pair < words + 8 * ROUNDS; pair += 8) {
        LAUNCH(left, streams[0], {.signal = pair, .await = pair + 4});
        LAUNCH(right, streams[1], {.signal = pair + 4, .await = pair});
    }
}

/* The host and a kernel talk through memory, with no driver call to push things along. */
SCENARIO(handshake)
{
    struct kernel *kernel = KERNEL("talker"), *follower = KERNEL("follower");
    CUdeviceptr address;
    uint32_t *words = new_host_words(&address);
    for (int i = 0; i < 4; i++) {
        LAUNCH(kernel, NULL, {.signal = address + 8 * i, .await = address + 8 * i + 4});
        LAUNCH(follower);
        while (!__atomic_load_n(&words[2 * i], __ATOMIC_ACQUIRE))
            sleep_ns(100 * US);
        __atomic_store_n(&words[2 * i + 1], 1, __ATOMIC_RELEASE);
    }
}

/* COUNT launches with no wait, of NANOSECONDS each. */
SCENARIO(flood)
{
    struct kernel *kernel = KERNEL("flood");
    long count = number(0), length_ns = number(1), early_kib = 0;
    for (long i = 0; i < count; i++) {
        LAUNCH(kernel, NULL, {.spin_ns = length_ns, .value = i});
        if (i == count / 10)
            early_kib = resident_kib();
    }
    print_figure("growth_kib", resident_kib() - early_kib);
}

struct worker {
    struct kernel *kernel;
    CUstream stream;
    long count;
};

static pthread_barrier_t checkpoint;

static void *work(void *argument)
{
    const struct worker *worker = argument;
    CU(cuCtxSetCurrent, worker->kernel->context);
    for (long i = 0; i < worker->count; i++) {
        LAUNCH(worker->kernel, worker->stream, {.value = i});
        if (i % 256 == 255)
            CU(cuStreamSynchronize, worker->stream);
        if (i == worker->count / 10)
            pthread_barrier_wait(&checkpoint);
    }
    CU(cuStreamSynchronize, worker->stream);
    pthread_barrier_wait(&checkpoint);
    return NULL;
}

/* COUNT launches from each of 16 threads, in their "own" streams or in "mixed" kinds, some shared.
 */
SCENARIO(threads)
{
    struct kernel *kernel = KERNEL("threaded");
    CUstream mixed[] = {CU_STREAM_LEGACY, CU_STREAM_PER_THREAD, new_stream(0), NULL};
    struct worker workers[MAX_THREADS];
    pthread_t threads[MAX_THREADS];
    pthread_barrier_init(&checkpoint, NULL, MAX_THREADS + 1);
    for (int i = 0; i < MAX_THREADS; i++) {
        CUstream stream = word_is(1, "own") ? new_stream(CU_STREAM_NON_BLOCKING) : mixed[i % 4];
        workers[i] = (struct worker){kernel_again(kernel), stream, number(0)};
    }
    for (int i = 0; i < MAX_THREADS; i++)
        threads[i] = start_thread(work, &workers[i]);
    pthread_barrier_wait(&checkpoint);
    long early_kib = resident_kib();
    pthread_barrier_wait(&checkpoint);
    print_figure("growth_kib", resident_kib() - early_kib);
    for (int i = 0; i < MAX_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void *launch_without_waiting(void *argument)
{
    const struct worker *worker = argument;
    CU(cuCtxSetCurrent, worker->kernel->context);
    for (long i = 0; i < worker->count; i++)
        LAUNCH(worker->kernel, worker->stream, {.spin_ns = 5 * US, .value = i});

    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CU(cuThreadExchangeStreamCaptureMode, &mode);
    CHECK(mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
    return NULL;
}

/* The process's first launches come during a capture in global mode: from another thread, and then
 * from the capturing one. The capture stays open for PAUSE milliseconds more. */
SCENARIO(beside_capture)
{
    struct kernel *captured = KERNEL("captured");
    struct worker worker = {KERNEL("beside"), new_stream(CU_STREAM_NON_BLOCKING), 50};
    CUstream stream = new_stream(0);
    begin_capture(stream);
    LAUNCH(captured, stream);
    pthread_join(start_thread(launch_without_waiting, &worker), NULL);
    launch_without_waiting(&worker);
    sleep_ns(number(0) * MS);
    LAUNCH(captured, stream);
    CUgraph graph = end_capture(stream);

    size_t nodes;
    CU(cuGraphGetNodes, graph, NULL, &nodes);
    CHECK(nodes == 2);
    CUgraphExec executable = instantiate(graph);
    replay(executable, stream);
    destroy(executable, graph);
}

/* Launches that break a capture, or go into a broken one, run nothing. */
SCENARIO(broken_capture)
{
    struct kernel *kernel = KERNEL("survivor");
    CUstream stream = new_stream(0);
    CUgraph graph;
    LAUNCH(kernel, stream);
    begin_capture(stream);
    ENQUEUE(kernel, stream);
    print_fact("legacy_launch", try_launch((struct launch){kernel, CU_STREAM_LEGACY}));
    print_fact("later_launch", try_launch((struct launch){kernel, stream}));
    print_fact("end", ATTEMPT(cuStreamEndCapture, stream, &graph));
    LAUNCH(kernel, stream);
}

SCENARIO(trap)
{
    struct kernel doomed = *KERNEL("doomed");
    run_in_steps(KERNEL("before"), NULL, 10);
    collect();
    ENQUEUE(&doomed, NULL, {.spin_ns = 20 * US, .traps = 1});
    print_fact("wait", ATTEMPT(cuCtxSynchronize));
    print_fact("next_launch", try_launch((struct launch){&doomed}));
}

SCENARIO(endless_kernel)
{
    struct kernel endless = *KERNEL("endless");
    CUdeviceptr never_set = new_memory(4);
    run_in_steps(KERNEL("before"), NULL, 10);
    collect();
    ENQUEUE(&endless, NULL, {.await = never_set});
}

/* The program never waits, so only ktrace's own wait at exit can get the readings. */
SCENARIO(exit_without_waiting)
{
    struct kernel *kernel = KERNEL("abandoned");
    for (int i = 0; i < 10; i++)
        ENQUEUE(kernel, NULL, {.spin_ns = 200 * US});
    exit(0);
}
