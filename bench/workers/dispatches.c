/* A Vulkan worker: `dispatches record|submit COUNT`. Its command buffer holds COUNT dispatches with
 * barriers between them. A step records the buffer, or runs it and waits. */
#include "gpu.h"
#include "serve.h"

#include "spin.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

enum { GROUPS = 16, LOCAL_SIZE = 64 };

static struct gpu gpu;
static uint32_t rounds;
static struct gpu_dispatch spin = {
    .groups = {GROUPS}, .push = &rounds, .push_bytes = sizeof rounds};
static long count;

static double record(void)
{
    gpu_begin(&gpu);
    for (long i = 0; i < count; i++) {
        gpu_dispatch(&gpu, &spin);
        gpu_barrier(&gpu);
    }
    gpu_end(&gpu);
    return 0;
}

static double submit(void)
{
    gpu_submit(&gpu);
    return 0;
}

/* Scripts call this to choose how long the shader runs, and to record it afresh. */
void set_rounds(const char *text)
{
    rounds = (uint32_t)strtoul(text, NULL, 10);
    record();
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(EXIT_FAILURE, "usage: dispatches record|submit COUNT");
    count = strtol(argv[2], NULL, 10);

    gpu_open(&gpu);
    struct gpu_buffer values = gpu_buffer_create(&gpu, sizeof(uint32_t[GROUPS][LOCAL_SIZE]));
    spin.kernel = gpu_kernel_create(&gpu, "spin", spin_spirv, sizeof spin_spirv);
    spin.buffers = gpu_bind(&gpu, &values, 1);
    record();

    serve(strcmp(argv[1], "record") == 0 ? record : submit);

    gpu_kernel_destroy(&gpu, spin.kernel);
    gpu_buffer_destroy(&gpu, values);
    gpu_close(&gpu);
    return 0;
}
