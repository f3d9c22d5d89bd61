#include "output/worker.h"

#include "base/thread.h"
#include "core/live/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#define GRACE_NS (500 * KT_MILLISECOND)

struct work {
    void (*job)(void *);
    void *argument;
};

static void *run_work(void *given)
{
    const struct work *work = given;
    pthread_setname_np(pthread_self(), "ktrace-report");
    /* Linux before 5.9 refuses, and the descriptors stay shared. */
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_UNSHARE);
    work->job(work->argument);
    return NULL;
}

bool kt_worker_run(void (*job)(void *), void *argument)
{
    return kt_thread_run(run_work, &(struct work){job, argument}, KT_LARGE_STACK_BYTES);
}

static atomic_bool collecting;
static _Atomic uint64_t deadline_ns;

static void collect(void)
{
    kt_session_collect(deadline_ns);
    collecting = false;
}

/* Sleeps longer each time, so that a blocked collector does not look like progress. */
static bool await_collector(uint64_t until_ns)
{
    for (uint64_t nap_ns = 50 * KT_MICROSECOND; collecting && kt_now_ns() < until_ns;) {
        nanosleep(&(struct timespec){.tv_nsec = (long)nap_ns}, NULL);
        if (nap_ns < 10 * KT_MILLISECOND)
            nap_ns *= 2;
    }
    return !collecting;
}

bool kt_worker_collect(uint64_t wait_ns)
{
    static const struct kt_thread collector = {"ktrace-collect", collect};
    uint64_t until_ns = kt_now_ns() + wait_ns;

    if (!await_collector(until_ns + GRACE_NS))
        return false;
    deadline_ns = wait_ns ? until_ns : 0;
    collecting = true;
    if (!kt_thread_start(&collector))
        collect();
    return await_collector(until_ns + GRACE_NS);
}

void kt_worker_forked(void)
{
    collecting = false;
}
