#include "fake_gpu.h"

#include <err.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* About as long as the names of PyTorch's kernels. */
#define NAME                                                                                  \
    "_ZN2at6native29vectorized_elementwise_kernelILi%ldENS0_13BinaryFunctorIfffNS0_15binary_" \
    "internal10MulFunctorIfEEEESt5arrayIPcLm3EEEEviT0_T1_"

CUcontext context;
CUfunction *kernels;
__typeof__(cuLaunchKernel) *launch;

void check(int result, const char *call)
{
    if (result != 0)
        errx(EXIT_FAILURE, "%s gave error %d", call, result);
}

uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void load_kernels(long kernel_count)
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

void open_fake_gpu(long kernel_count)
{
    CHECK(cuInit(0));
    CHECK(cuDevicePrimaryCtxRetain(&context, 0));
    CHECK(cuCtxSetCurrent(context));
    /* The route that the CUDA runtime takes. */
    CHECK(cuGetProcAddress_v2("cuLaunchKernel", (void **)&launch, 13000, 0, NULL));
    load_kernels(kernel_count);
}

static _Thread_local int schedstat = -1;

/* The second of the file's three numbers. */
static uint64_t waited_for_core_ns(void)
{
    static const char path[] = "/proc/thread-self/schedstat";
    char text[64] = "";

    if (schedstat < 0)
        schedstat = open(path, O_RDONLY | O_CLOEXEC);
    if (pread(schedstat, text, sizeof text - 1, 0) <= 0)
        err(EXIT_FAILURE, "%s", path);
    return strtoull(text + strcspn(text, " "), NULL, 10);
}

uint64_t timed_launch(CUfunction kernel, unsigned blocks, CUstream stream)
{
    static _Thread_local uint32_t noise;
    noise = noise * 1664525 + 1013904223;
    struct job job = {.spin_ns = 10000 + (noise >> 22)};

    uint64_t waited_ns = waited_for_core_ns(), start_ns = now_ns();
    CHECK(launch(kernel, blocks, 1, 1, 256, 1, 1, 0, stream, (void *[]){&job}, NULL));
    uint64_t took_ns = now_ns() - start_ns;
    waited_ns = waited_for_core_ns() - waited_ns;
    return took_ns > waited_ns ? took_ns - waited_ns : 0;
}

void end_timed_launches(void)
{
    close(schedstat);
    schedstat = -1;
}

void keep_most(_Atomic uint64_t *most, uint64_t value)
{
    for (uint64_t seen = *most; value > seen && !atomic_compare_exchange_weak(most, &seen, value);)
        ;
}
