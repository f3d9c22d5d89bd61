/* For bench/stalls.py: `stalls THREADS KERNELS SHAPES SCOPES ROUNDS` launches every combination
 * once. The threads then go on launching, while the main thread in each round writes a report and
 * spins for as long, and at the end resets. Each of those prints a line: its name, how long it
 * took, and the longest launch meanwhile, in nanoseconds. */
#include "fake_gpu.h"

#include <err.h>
#include <inttypes.h>
#include <ktrace.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_THREADS = 256, LAUNCHES_PER_SECOND = 5000, LAUNCHES_PER_WAIT = 16 };

static long threads, kernel_count, shapes, scopes;
static pthread_barrier_t tables_are_full;
static atomic_bool stopping;
static _Atomic uint64_t longest_launch_ns;

static void launch_combination(long number, CUstream stream)
{
    static _Thread_local unsigned launches;
    long scope = number / kernel_count / shapes % scopes;

    /* Letters, since names that differ only in a number would fold into one scope. */
    ktrace_tag((char[]){(char)('g' + scope / 20), (char)('g' + scope % 20), '\0'});
    keep_most(&longest_launch_ns,
              timed_launch(kernels[number % kernel_count],
                           (unsigned)(1 + number / kernel_count % shapes), stream));
    if (++launches % LAUNCHES_PER_WAIT == 0)
        CHECK(cuStreamSynchronize(stream));
}

static void *launch_until_stopped(void *first)
{
    long number = (long)first;
    CUstream stream;

    CHECK(cuCtxSetCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
    for (; number < kernel_count * shapes * scopes; number += threads)
        launch_combination(number, stream);
    pthread_barrier_wait(&tables_are_full);
    for (; !stopping; number += threads) {
        usleep((useconds_t)(threads * 1000000 / LAUNCHES_PER_SECOND));
        launch_combination(number, stream);
    }
    CHECK(cuStreamSynchronize(stream));
    return NULL;
}

static uint64_t last_took_ns;

static void report(void)
{
    CHECK(ktrace_write_report(NULL));
}

/* Takes a core as a report does, but shares nothing with the launches. */
static void spin(void)
{
    for (uint64_t end_ns = now_ns() + last_took_ns; now_ns() < end_ns;)
        ;
}

static void measure(const char *name, void (*action)(void))
{
    uint64_t start_ns = now_ns();
    longest_launch_ns = 0;
    action();
    last_took_ns = now_ns() - start_ns;
    /* A launch that was held up to the end has yet to return. */
    usleep(100000);
    printf("%s %" PRIu64 " %" PRIu64 "\n", name, last_took_ns, longest_launch_ns);
}

int main(int argc, char **argv)
{
    static pthread_t crew[MOST_THREADS];

    threads = argc == 6 ? strtol(argv[1], NULL, 10) : 0;
    if (threads < 1 || threads > MOST_THREADS)
        errx(EXIT_FAILURE, "usage: stalls THREADS KERNELS SHAPES SCOPES ROUNDS");
    kernel_count = strtol(argv[2], NULL, 10);
    shapes = strtol(argv[3], NULL, 10);
    scopes = strtol(argv[4], NULL, 10);

    open_fake_gpu(kernel_count);
    CHECK(pthread_barrier_init(&tables_are_full, NULL, (unsigned)threads + 1));
    for (long i = 0; i < threads; i++)
        CHECK(pthread_create(&crew[i], NULL, launch_until_stopped, (void *)i));
    pthread_barrier_wait(&tables_are_full);
    for (long rounds = strtol(argv[5], NULL, 10); rounds > 0; rounds--) {
        measure("report", report);
        measure("spin", spin);
    }
    measure("reset", ktrace_reset);

    stopping = true;
    for (long i = 0; i < threads; i++)
        CHECK(pthread_join(crew[i], NULL));
    return 0;
}
