/* The smallest Vulkan program that has a result, for tests that run it many times. */
#include "gpu.h"
#include "increment.h"

#include <stdio.h>

int main(void)
{
    struct gpu gpu;
    uint32_t value = 40;

    gpu_open(&gpu);
    struct gpu_buffer buffer = gpu_buffer_create(&gpu, sizeof value);
    VkPipeline kernel =
        gpu_kernel_create(&gpu, "increment", increment_spirv, sizeof increment_spirv);
    gpu_upload(&gpu, buffer, &value);

    gpu_begin(&gpu);
    gpu_push_label(&gpu, "step");
    gpu_dispatch(&gpu, &(struct gpu_dispatch){kernel, gpu_bind(&gpu, &buffer, 1), {1}});
    gpu_pop_label(&gpu);
    gpu_end(&gpu);
    gpu_submit(&gpu);
    gpu_submit(&gpu);

    gpu_download(&gpu, buffer, &value);
    printf("%u\n", value);
    gpu_kernel_destroy(&gpu, kernel);
    gpu_buffer_destroy(&gpu, buffer);
    gpu_close(&gpu);
    return 0;
}
