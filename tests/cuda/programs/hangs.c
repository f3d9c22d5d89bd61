/* Jobs that are stopped, with the GPU stuck or healthy. On a GPU a stuck kernel ends in 10 s. */
#include "programs/program.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* A little longer than ktrace's patience. */
#define LONG_NS (2300L * MS)

/* By the word term, abort or exit. */
static _Noreturn void stop(int index)
{
    fflush(stdout);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (word_is(index, "term"))
        raise(SIGTERM);
    if (word_is(index, "abort"))
        abort();
    exit(0);
}

/* On the fake driver, this passes the time at once. */
static void poll_for(long ns)
{
    for (uint64_t until_ns = now_ns() + ns; now_ns() < until_ns;)
        CHECK(ATTEMPT(cuStreamQuery, NULL) == CUDA_ERROR_NOT_READY);
}

static void get_stuck(void)
{
    struct kernel *settled = KERNEL("settled"), *stuck = KERNEL("stuck"), *after = KERNEL("after");
    CUdeviceptr never_set = new_memory(4);

    ENQUEUE(settled);
    CU(cuStreamSynchronize, NULL);
    ENQUEUE(stuck, NULL, {.await = never_set});
    for (int i = 0; i < 10; i++)
        ENQUEUE(after);
}

SCENARIO(hang)
{
    get_stuck();
    poll_for(LONG_NS);
    stop(0);
}

static void *watchdog(void *unused)
{
    (void)unused;
    sleep_ns(LONG_NS);
    stop(1);
}

/* wait|free: the call that the main thread is stuck in. */
SCENARIO(hang_in_call)
{
    CUdeviceptr memory = new_memory(4);

    get_stuck();
    start_thread(watchdog, NULL);
    if (word_is(0, "free"))
        CU(cuMemFree_v2, memory);
    else
        CU(cuStreamSynchronize, NULL);
    pause();
}

/* COUNT kernels of MILLISECONDS each are queued, and the job is stopped after so many more. */
SCENARIO(stopped_while_busy)
{
    struct launch launch = {KERNEL("slow"), NULL, {.spin_ns = number(1) * MS}};

    for (int i = 0; i < 2; i++) {
        ENQUEUE(launch.kernel, NULL, launch.job);
        CU(cuStreamSynchronize, NULL);
    }
    for (long i = 0; i < number(0); i++)
        ENQUEUE(launch.kernel, NULL, launch.job);
    poll_for(number(2) * MS);
    stop(3);
}

/* The kernels finish, but the program never learns that. */
SCENARIO(stopped_while_idle)
{
    struct kernel *kernel = KERNEL("quick");

    for (int i = 0; i < 100; i++)
        ENQUEUE(kernel);
    sleep_ns(LONG_NS);
    stop(0);
}

SCENARIO(hang_that_ends)
{
    CUdeviceptr address;
    uint32_t *released = new_host_words(&address);

    LAUNCH(KERNEL("patient"), NULL, {.await = address});
    poll_for(LONG_NS);
    sleep_ns(600L * MS);
    __atomic_store_n(released, 1, __ATOMIC_RELEASE);
}
