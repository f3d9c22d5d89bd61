/* A worker for the fake CUDA driver: `launches THREADS KERNELS COUNT`. In a step, every thread
 * makes COUNT launches into its own stream, going round the kernels. The result is the nanoseconds
 * that a thread took for them, on average. */
#include "api/api.h"
#include "api/job.h"
#include "serve.h"

#include <err.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* About as long as the names of PyTorch's kernels. */
#define NAME                                                                                  \
    "_ZN2at6native29vectorized_elementwise_kernelILi%ldENS0_13BinaryFunctorIfffNS0_15binary_" \
    "internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_"

#define CHECK(call) check(call, #call)

static long threads, kernel_count, launch_count;
static CUcontext context;
static CUfunction *kernels;
static __typeof__(cuLaunchKernel) *launch;
static pthread_barrier_t barrier;
static _Atomic uint64_t step_ns;

static void check(int result, const char *call)
{
    if (result != 0)
        errx(EXIT_FAILURE, "%s gave error %d", call, result);
}

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void load_kernels(void)
{
    static char *ptx; /* Kept: ktrace would reuse the memory, and seem to need less. */
    size_t bytes;
    FILE *text = open_memstream(&ptx, &bytes);
    kernels = calloc((size_t)kernel_count, sizeof *kernels);
    if (!text || !kernels)
        err(EXIT_FAILURE, "loading kernels");
    fputs(".version 6.0\n.target sm_50\n.address_size 64\n", text);
    for (long i = 0; i < kernel_count; i++)
        fprintf(text, ".visible .entry " NAME "(.param .align 8 .b8 job[%zu]) { ret; }\n", i,
                sizeof(struct job));
    CHECK(fclose(text));

    CUmodule module;
    CHECK(cuModuleLoadData(&module, ptx));
    for (long i = 0; i < kernel_count; i++) {
        char name[sizeof NAME + 20];
        snprintf(name, sizeof name, NAME, i);
        CHECK(cuModuleGetFunction(&kernels[i], module, name));
    }
}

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

    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    /* The route that the CUDA runtime takes. */
    CHECK(cuGetProcAddress_v2("cuLaunchKernel", (void **)&launch, 13000, 0, NULL));
    load_kernels();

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
