/* Records and submits on a small stack. The loader and the driver's compiler need a large one. */
#include "gpu.h"
#include "increment.h"
#include "small_stack.h"

static struct gpu gpu;
static struct gpu_dispatch dispatch = {.groups = {1}};

static void make_module(void)
{
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = sizeof increment_spirv, .pCode = increment_spirv};
    VkShaderModule module;

    GPU_CHECK(vkCreateShaderModule(gpu.device, &info, NULL, &module));
    vkDestroyShaderModule(gpu.device, module, NULL);
}

static void record_and_submit(void)
{
    gpu_begin(&gpu);
    gpu_push_label(&gpu, "step");
    gpu_dispatch(&gpu, &dispatch);
    gpu_pop_label(&gpu);
    gpu_end(&gpu);
    gpu_submit(&gpu);
    gpu_submit(&gpu);
}

int main(void)
{
    gpu_open(&gpu);
    on_small_stack(make_module);

    struct gpu_buffer buffer = gpu_buffer_create(&gpu, 4);
    dispatch.kernel = gpu_kernel_create(&gpu, "increment", increment_spirv, sizeof increment_spirv);
    dispatch.buffers = gpu_bind(&gpu, &buffer, 1);
    on_small_stack(record_and_submit);

    gpu_kernel_destroy(&gpu, dispatch.kernel);
    gpu_buffer_destroy(&gpu, buffer);
    gpu_close(&gpu);
    return 0;
}
