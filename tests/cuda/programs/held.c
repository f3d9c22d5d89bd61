/* The host holds a stream, queues work, and then lets go. If the hold gives up first, a call that
 * should have returned at once waited for the GPU. */
#include "programs/program.h"

#include <unistd.h>

enum { RELEASED, GAVE_UP, MAX_STREAMS = 4 };

static uint32_t *words;
static CUdeviceptr address;

static bool is_set(int index)
{
    return __atomic_load_n(&words[index], __ATOMIC_ACQUIRE);
}

static void set(int index, uint32_t value)
{
    __atomic_store_n(&words[index], value, __ATOMIC_RELEASE);
}

static struct job holding_job(void)
{
    return (struct job){.await = address, .limit_ns = LIMIT_NS, .gave_up = address + 4};
}

static struct kernel *start_holder(void)
{
    struct kernel *holder = KERNEL("holder");
    holder->unordered = true;
    words = new_host_words(&address);
    return holder;
}

static void let_go(void)
{
    set(RELEASED, 1);
    CU(cuCtxSynchronize);
    print_fact("gave_up", is_set(GAVE_UP));
}

/* COUNT launches in all, behind STREAMS held streams. */
SCENARIO(held_batch)
{
    struct kernel *holder = start_holder(), *kernel = KERNEL("queued");
    CUstream streams[MAX_STREAMS];
    long count = number(1);
    CHECK(count > 0 && count <= MAX_STREAMS);
    kernel->unordered = true;
    for (long i = 0; i < count; i++)
        streams[i] = new_stream(CU_STREAM_NON_BLOCKING);
    for (long i = 0; i < count; i++)
        LAUNCH(holder, streams[i], holding_job());
    for (long i = 0; i < number(0); i++)
        LAUNCH(kernel, streams[i % count]);
    let_go();
}

/* More launches than there are timers pass a held stream. The program only polls for them. */
SCENARIO(held_beside)
{
    struct kernel *holder = start_holder(), *kernel = KERNEL("passing");
    CUstream held = new_stream(CU_STREAM_NON_BLOCKING), other = new_stream(CU_STREAM_NON_BLOCKING);

    LAUNCH(holder, held, holding_job());
    for (int i = 0; i < 300; i++) {
        LAUNCH(kernel, other);
        while (ATTEMPT(cuStreamQuery, other) == CUDA_ERROR_NOT_READY)
            ;
    }
    let_go();
}

static void launch_later_ones(CUstream stream, struct kernel *later)
{
    for (int i = 0; i < 10; i++) {
        LAUNCH(later, stream);
        CU(cuStreamSynchronize, stream);
    }
    let_go();
}

/* kept|destroyed: what becomes of the held stream. A later stream's work must not wait for it. */
SCENARIO(held_predecessor)
{
    struct kernel *holder = start_holder(), *kernel = KERNEL("successor");
    struct kernel *later = KERNEL("later");
    CUstream held = new_stream(CU_STREAM_NON_BLOCKING);

    LAUNCH(holder, held, holding_job());
    if (word_is(0, "destroyed"))
        CU(cuStreamDestroy_v2, held);
    CUstream successor = new_stream(CU_STREAM_NON_BLOCKING);
    for (int i = 0; i < 2; i++)
        LAUNCH(kernel, successor);
    CU(cuStreamSynchronize, successor);

    set(RELEASED, 1);
    CU(cuCtxSynchronize);
    launch_later_ones(successor, later);
}

/* awaited|joined|legacy: how the program learns that a destroyed stream's kernel has ended. */
SCENARIO(followed_predecessor)
{
    struct kernel *holder = start_holder(), *joining = KERNEL("joining"), *later = KERNEL("later");
    CUstream held = new_stream(word_is(0, "legacy") ? 0 : CU_STREAM_NON_BLOCKING);
    CUstream joiner = word_is(0, "legacy") ? CU_STREAM_LEGACY : new_stream(CU_STREAM_NON_BLOCKING);
    CUevent ended;

    CU(cuEventCreate, &ended, CU_EVENT_DISABLE_TIMING);
    LAUNCH(holder, held, holding_job());
    CU(cuEventRecord, ended, held);
    if (word_is(0, "joined"))
        CU(cuStreamWaitEvent, joiner, ended, 0);
    CU(cuStreamDestroy_v2, held);

    set(RELEASED, 1);
    if (word_is(0, "awaited")) {
        CU(cuEventSynchronize, ended);
    } else {
        LAUNCH(joining, joiner);
        CU(cuStreamSynchronize, joiner);
    }
    launch_later_ones(new_stream(CU_STREAM_NON_BLOCKING), later);
}

/* For holds with no limit of their own. It sleeps in real time, as the driver may be stuck. */
static void *give_up_in_the_end(void *unused)
{
    for (int i = 0; i < 10000 && !is_set(RELEASED); i++)
        usleep(1000);
    set(GAVE_UP, !is_set(RELEASED));
    set(RELEASED, 1);
    return unused;
}

static void wait_for_release(void *unused)
{
    (void)unused;
    while (!is_set(RELEASED))
        usleep(100);
}

/* The first launch goes behind a wait for a "value" or a host "function". It is in the "primary"
 * context, a "green" one, or one made by cuCtxCreate's revision "v2", "v3" or "v4". */
SCENARIO(held_first)
{
    CUcontext context;
    if (word_is(1, "v2"))
        CU(cuCtxCreate_v2, &context, 0, 0);
    if (word_is(1, "v3"))
        CU(cuCtxCreate_v3, &context, NULL, 0, 0, 0);
    if (word_is(1, "v4"))
        CU(cuCtxCreate_v4, &context, NULL, 0, 0);
    struct kernel *kernel = KERNEL("first");
    CUstream held = new_stream(CU_STREAM_NON_BLOCKING);
    CUstream stream = word_is(1, "green") ? new_green_stream(new_green_context()) : held;
    words = new_host_words(&address);

    pthread_t rescuer = start_thread(give_up_in_the_end, NULL);
    if (word_is(0, "value"))
        CU(cuStreamWaitValue32_v2, held, address, 1, CU_STREAM_WAIT_VALUE_GEQ);
    else
        CU(cuLaunchHostFunc, held, wait_for_release, NULL);
    LAUNCH(kernel, stream, {.spin_ns = 20 * US});
    set(RELEASED, 1);
    pthread_join(rescuer, NULL);
    CU(cuStreamSynchronize, stream);
    let_go();
}

/* A graph of COUNT kernels is first launched while a stream is held. It was "uploaded" before, or
 * is instantiated "late"; or it is "awaited": it runs in another stream, and ends the hold. */
SCENARIO(held_graph)
{
    struct kernel *holder = start_holder(), *kernel = KERNEL("link");
    CUstream held = new_stream(CU_STREAM_NON_BLOCKING);
    bool awaited = word_is(1, "awaited"), late = word_is(1, "late");
    CUstream stream = awaited ? new_stream(CU_STREAM_NON_BLOCKING) : held;
    CUgraph graph = new_chain(kernel, (struct job){.signal = awaited ? address : 0}, number(0));
    CUgraphExec executable = late ? NULL : instantiate(graph);
    if (executable) {
        CU(cuGraphUpload, executable, stream);
        CU(cuStreamSynchronize, stream);
    }

    LAUNCH(holder, held, holding_job());
    if (late)
        executable = instantiate(graph);
    CU(cuGraphLaunch, executable, stream);
    if (awaited)
        CU(cuStreamSynchronize, stream);
    let_go();
    for (int i = 0; i < 3; i++)
        replay(executable, stream);
    expect_runs(kernel, 4 * number(0));
    destroy(executable, graph);
}

/* An upload in a second stream has to wait for the launch before it. */
SCENARIO(upload_order)
{
    struct kernel *holder = start_holder();
    CUstream first = new_stream(CU_STREAM_NON_BLOCKING),
             second = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph = new_chain(holder, holding_job(), 1);
    CUgraphExec executable = instantiate(graph);
    long overtook = 0;
    for (int i = 0; i < 4; i++) {
        set(RELEASED, 0);
        CU(cuGraphLaunch, executable, first);
        expect(holder, 0);
        CU(cuGraphUpload, executable, second);
        sleep_ns(10 * MS);
        overtook += ATTEMPT(cuStreamQuery, second) != CUDA_ERROR_NOT_READY;
        let_go();
    }
    print_fact("overtook", overtook);
    destroy(executable, graph);
}
