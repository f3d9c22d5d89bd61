/* For bench/soak.py: `soak CHECKS MILLISECONDS` runs that long before each check. A check writes
 * check-N.json and prints a line of JSON: what that report should hold, and what was measured. */
#include "fake_gpu.h"

#include <err.h>
#include <inttypes.h>
#include <ktrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    KERNELS = 40,
    SHAPES = 4,
    REQUEST_LAUNCHES = 20,
    STEPS_PER_REQUEST = 4,
    FORKS_PER_CHECK = 4,
    PAUSE_US = 4000,
};

/* Since the last reset. */
static _Atomic uint64_t calls[KERNELS], tasks;
static uint64_t frames;

static uint64_t steps, requests, forks;
static _Atomic uint64_t longest_launch_ns;

static void launch_range(unsigned first, unsigned count, uint64_t variety, CUstream stream)
{
    for (unsigned i = first; i < first + count; i++) {
        keep_most(&longest_launch_ns, timed_launch(kernels[i], 1 + variety % SHAPES, stream));
        calls[i]++;
    }
}

static void step(CUstream stream)
{
    char name[32];

    snprintf(name, sizeof name, "step %" PRIu64, ++steps);
    ktrace_push(name);
    ktrace_push("forward");
    launch_range(0, KERNELS / 2, steps, stream);
    ktrace_pop();
    ktrace_push("backward");
    launch_range(KERNELS / 2, KERNELS / 2, steps, stream);
    ktrace_pop();
    ktrace_pop();
    CHECK(cuStreamSynchronize(stream));
    ktrace_frame();
    frames++;
}

static void *serve_request(void *number)
{
    uint64_t timer = ktrace_timer_start();
    CUstream stream;
    char name[32];

    snprintf(name, sizeof name, "request %016" PRIx64,
             (uintptr_t)number * UINT64_C(0x9e3779b97f4a7c15));
    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    ktrace_push(name);
    launch_range(0, REQUEST_LAUNCHES, (uintptr_t)number, stream);
    /* Half of the streams are destroyed with their work in flight. */
    if ((uintptr_t)number % 2)
        CHECK(cuStreamSynchronize(stream));
    CHECK(cuStreamDestroy_v2(stream));
    ktrace_timer_stop(timer, "request", &(struct ktrace_work){.elements = 1});
    tasks++;
    ktrace_pop();
    end_timed_launches();
    return NULL;
}

static pthread_t start_request(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, serve_request, (void *)(uintptr_t)++requests));
    return thread;
}

static void fork_child(void)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        ktrace_record("child", NULL, 1000, NULL);
        exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        errx(EXIT_FAILURE, "a child failed");
    forks++;
}

static void run_until(uint64_t end_ns, CUstream stream)
{
    do {
        pthread_t request = start_request();
        for (int i = 0; i < STEPS_PER_REQUEST; i++) {
            step(stream);
            usleep(PAUSE_US);
        }
        CHECK(pthread_join(request, NULL));
    } while (now_ns() < end_ns);
}

static void write_report(const char *stem, long number)
{
    char path[32];
    snprintf(path, sizeof path, "%s-%ld.json", stem, number);
    CHECK(ktrace_write_report(path));
}

static uint64_t process_cpu_ns(void)
{
    struct timespec used;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    return (uint64_t)used.tv_sec * 1000000000 + (uint64_t)used.tv_nsec;
}

static void check_counts(long number)
{
    CHECK(cuCtxSynchronize());
    uint64_t start_cpu_ns = process_cpu_ns(), start_ns = now_ns();
    write_report("check", number);
    uint64_t took_ns = now_ns() - start_ns, cpu_ns = process_cpu_ns();

    printf("{\"report_ns\": %" PRIu64 ", \"report_cpu_ns\": %" PRIu64 ", \"cpu_ns\": %" PRIu64
           ", \"longest_launch_ns\": %" PRIu64 ", \"steps\": %" PRIu64 ", \"requests\": %" PRIu64
           ", \"forks\": %" PRIu64 ", \"frames\": %" PRIu64 ", \"tasks\": %" PRIu64
           ", \"calls\": [",
           took_ns, cpu_ns - start_cpu_ns, cpu_ns, atomic_exchange(&longest_launch_ns, 0), steps,
           requests, forks, frames, tasks);
    for (int i = 0; i < KERNELS; i++)
        printf("%" PRIu64 "%s", calls[i], i + 1 < KERNELS ? ", " : "]}\n");
    CHECK(fflush(stdout));
}

/* What a reset keeps of another thread's launches is unknown, so a quiet one follows. */
static void reset_twice(long number)
{
    uint64_t calls_before = calls[0];
    pthread_t request = start_request();

    while (calls[0] == calls_before)
        sched_yield();
    ktrace_reset();
    CHECK(pthread_join(request, NULL));
    write_report("raced", number);

    ktrace_reset();
    for (int i = 0; i < KERNELS; i++)
        calls[i] = 0;
    tasks = frames = 0;
}

int main(int argc, char **argv)
{
    CUstream stream;

    if (argc != 3)
        errx(EXIT_FAILURE, "usage: soak CHECKS MILLISECONDS");
    long checks = strtol(argv[1], NULL, 10);
    uint64_t between_forks_ns = strtoull(argv[2], NULL, 10) * 1000000 / FORKS_PER_CHECK;

    open_fake_gpu(KERNELS);
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    uint64_t due_ns = now_ns();
    for (long number = 1; number <= checks; number++) {
        for (int i = 0; i < FORKS_PER_CHECK; i++) {
            run_until(due_ns += between_forks_ns, stream);
            fork_child();
        }
        check_counts(number);
        /* Ever more seldom, so that resets cannot hide what grows. */
        if ((number & (number - 1)) == 0 && number < checks)
            reset_twice(number);
    }
    /* The script reads this process's memory after each line, and then closes the pipe. */
    return getchar() != EOF;
}
