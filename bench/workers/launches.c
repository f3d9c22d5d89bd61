/* A worker for the fake CUDA driver: `launches THREADS KERNELS COUNT`. In a step, every thread
 * makes COUNT launches into its own stream, going round the kernels. The result is the nanoseconds
 * that a thread took for them, on average. */
#include "fake_gpu.h"
#include "serve.h"

#include <err.h>
#include <pthread.h>
#include <stdlib.h>

static long threads, kernel_count, launch_count;
static pthread_barrier_t barrier;
static _Atomic uint64_t step_ns;

static void launch_all(CUstream stream)
{
    static _Thread_local uint32_t noise;
    struct job job = {0};
    void *arguments[] = {&job};

    uint64_t start_ns = now_ns();
    for (long i = 0, kernel = 0; i < launch_count; i++) {
        /* Durations that vary by a tenth, so that histograms fill as they do in real use. */
        noise = noise * 1664525 + 1013904223;
        job.spin_ns = 10000 + (noise >> 22);
        CHECK(launch(kernels[kernel], 128, 1, 1, 256, 1, 1, 0, stream, arguments, NULL));
        kernel = kernel + 1 < kernel_count ? kernel + 1 : 0;
    }
    step_ns += now_ns() - start_ns;
    CHECK(cuStreamSynchronize(stream));
}

static void *launch_at_each_step(void *stream)
{
    CHECK(cuCtxSetCurrent(context));
    for (;;) {
        pthread_barrier_wait(&barrier);
        launch_all(stream);
        pthread_barrier_wait(&barrier);
    }
    return NULL;
}

static double step(void)
{
    step_ns = 0;
    pthread_barrier_wait(&barrier);
    pthread_barrier_wait(&barrier);
    return (double)step_ns / (double)threads;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        errx(EXIT_FAILURE, "usage: launches THREADS KERNELS COUNT");
    threads = strtol(argv[1], NULL, 10);
    kernel_count = strtol(argv[2], NULL, 10);
    launch_count = strtol(argv[3], NULL, 10);

    open_fake_gpu(kernel_count);
    CHECK(pthread_barrier_init(&barrier, NULL, (unsigned)threads + 1));
    for (long i = 0; i < threads; i++) {
        CUstream stream;
        pthread_t thread;
        CHECK(cuStreamCreate(&stream, CU_STREAM_NON_BLOCKING));
        CHECK(pthread_create(&thread, NULL, launch_at_each_step, stream));
    }
    serve(step);
    return 0;
}
