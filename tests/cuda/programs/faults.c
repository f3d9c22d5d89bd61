/* A kernel called "culprit" ends its context, among others that do no harm. */
#include "programs/program.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { LAUNCHES = 500, CULPRIT = 137, UNMAPPED = 0x1000 };

static const struct job harmless = {.spin_ns = 50 * US}, trap = {.spin_ns = 50 * US, .traps = 1};

/* It stays out of collect(), which would meet the fault. */
static struct kernel *uncollected(const char *name)
{
    static struct kernel kernels[8];
    static size_t count;

    CHECK(count < LENGTH(kernels));
    kernels[count] = *KERNEL(name);
    collect();
    return &kernels[count++];
}

/* The culprit is in the middle. The launches after it may be refused. */
static void launch_batch(struct kernel *const kernels[3], CUstream stream, struct job bad)
{
    for (int i = 1; i <= LAUNCHES; i++)
        (void)try_launch((struct launch){kernels[(i >= CULPRIT) + (i > CULPRIT)], stream,
                                         i == CULPRIT ? bad : harmless});
}

static void launch_some(struct kernel *kernel, CUstream stream)
{
    for (int i = 0; i < 20; i++)
        ENQUEUE(kernel, stream, harmless);
}

static void meet_fault(CUresult result)
{
    print_fact("error", result);
    fputs("the program has the error\n", stderr);
}

static CUresult poll_event(CUevent event)
{
    CUresult result = ATTEMPT(cuEventRecord, event, NULL);
    while (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY)
        result = ATTEMPT(cuEventQuery, event);
    return result;
}

/* ktrace has no hook for this call. */
static CUresult poll_memory(void)
{
    size_t bytes;
    CUresult result;
    while (!(result = ATTEMPT(cuMemGetInfo_v2, &bytes, &bytes)))
        sleep_ns(MS);
    return result;
}

/* trap|address wait|event|unhooked exit|abort */
SCENARIO(fault)
{
    struct kernel *settled = uncollected("settled");
    struct kernel *batch[] = {uncollected("before"), uncollected("culprit"), uncollected("after")};
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);

    launch_some(settled, NULL);
    CU(cuMemcpyDtoH_v2, &(struct tally){0}, settled->tally, sizeof(struct tally));
    launch_batch(batch, NULL, word_is(0, "trap") ? trap : (struct job){.operand = UNMAPPED});
    meet_fault(word_is(1, "wait")    ? ATTEMPT(cuCtxSynchronize)
               : word_is(1, "event") ? poll_event(event)
                                     : poll_memory());
    if (word_is(2, "abort")) {
        fflush(stdout);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        abort();
    }
    print_fact("again", ATTEMPT(cuCtxSynchronize));
}

/* Each stream but the last two is known to have finished, in a way of its own. */
SCENARIO(fault_among_streams)
{
    enum { WAITED, QUERIED, EVENT, JOINED, UNWAITED, DESTROYED, STREAMS };
    static const char *const names[] = {"waited", "queried",  "event",
                                        "joined", "unwaited", "culprit"};
    struct kernel *kernels[STREAMS];
    CUstream streams[STREAMS];
    CUevent event = new_event(CU_EVENT_DISABLE_TIMING);
    CUdeviceptr address;
    uint32_t *released = new_host_words(&address);

    for (int i = 0; i < STREAMS; i++) {
        kernels[i] = uncollected(names[i]);
        streams[i] = new_stream(CU_STREAM_NON_BLOCKING);
    }
    for (int i = 0; i < DESTROYED; i++)
        launch_some(kernels[i], streams[i]);
    CU(cuEventRecord, event, streams[JOINED]);
    CU(cuStreamWaitEvent, streams[WAITED], event, 0);
    CU(cuStreamSynchronize, streams[WAITED]);
    while (ATTEMPT(cuStreamQuery, streams[QUERIED]) == CUDA_ERROR_NOT_READY)
        ;
    CU(cuEventRecord, event, streams[EVENT]);
    CU(cuEventSynchronize, event);
    sleep_ns(100L * MS);

    ENQUEUE(kernels[DESTROYED], streams[DESTROYED], {.await = address, .traps = 1});
    CU(cuStreamDestroy_v2, streams[DESTROYED]);
    /* It may get the destroyed stream's handle, and a wait for it says nothing of that one. */
    CUstream successor = new_stream(CU_STREAM_NON_BLOCKING);
    CU(cuStreamWaitEvent, successor, event, 0);
    CU(cuStreamSynchronize, successor);
    __atomic_store_n(released, 1, __ATOMIC_RELEASE);
    meet_fault(ATTEMPT(cuCtxSynchronize));
}

SCENARIO(fault_in_graph)
{
    struct kernel *batch[] = {uncollected("before"), uncollected("culprit"), uncollected("after")};
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);

    begin_capture(stream);
    launch_batch(batch, stream, trap);
    CUgraphExec executable = instantiate(end_capture(stream));
    (void)ATTEMPT(cuGraphLaunch, executable, stream);
    meet_fault(ATTEMPT(cuStreamSynchronize, stream));
}

static void *launch_until_refused(void *given)
{
    struct kernel *kernel = given;
    CU(cuCtxSetCurrent, kernel->context);
    while (try_launch((struct launch){kernel, CU_STREAM_LEGACY, harmless}) == CUDA_SUCCESS &&
           ATTEMPT(cuStreamSynchronize, CU_STREAM_LEGACY) == CUDA_SUCCESS)
        ;
    return NULL;
}

/* Other threads launch into the culprit's stream, and wait for it. */
SCENARIO(fault_among_threads)
{
    struct kernel *other = uncollected("other");
    struct kernel *batch[] = {uncollected("before"), uncollected("culprit"), uncollected("after")};
    pthread_t threads[3];

    for (size_t i = 0; i < LENGTH(threads); i++)
        threads[i] = start_thread(launch_until_refused, other);
    launch_batch(batch, CU_STREAM_LEGACY, trap);
    for (size_t i = 0; i < LENGTH(threads); i++)
        pthread_join(threads[i], NULL);
    meet_fault(ATTEMPT(cuCtxSynchronize));
}

/* The program meets the fault in a context of its own, and destroys that. */
SCENARIO(fault_in_second_context)
{
    CUcontext second;

    launch_some(uncollected("elsewhere"), NULL);
    CU(cuCtxCreate_v2, &second, 0, 0);
    ENQUEUE(uncollected("culprit"), NULL, trap);
    meet_fault(ATTEMPT(cuCtxSynchronize));
    (void)ATTEMPT(cuCtxDestroy_v2, second);
}
