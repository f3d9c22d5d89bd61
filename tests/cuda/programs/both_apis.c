/* A scenario that also uses Vulkan, and so is a program of its own. */
#include "gpu.h"
#include "idle.h"
#include "programs/program.h"

SCENARIO(both_apis)
{
    struct kernel *kernel = KERNEL("from_cuda");
    struct gpu gpu;
    gpu_open(&gpu);
    struct gpu_buffer buffer = gpu_buffer_create(&gpu, 4);
    VkPipeline shader = gpu_kernel_create(&gpu, "from_vulkan", idle_spirv, sizeof idle_spirv);
    gpu_begin(&gpu);
    gpu_dispatch(&gpu, &(struct gpu_dispatch){shader, gpu_bind(&gpu, &buffer, 1), {1}});
    gpu_end(&gpu);
    for (int i = 0; i < 3; i++) {
        LAUNCH(kernel, NULL, {.spin_ns = 20 * US});
        gpu_submit(&gpu);
    }
    gpu_kernel_destroy(&gpu, shader);
    gpu_buffer_destroy(&gpu, buffer);
    gpu_close(&gpu);
}
