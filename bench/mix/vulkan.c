#include "gpu.h"
#include "mix.h"
#include "update.h"

static struct gpu gpu;
static VkPipeline pipelines[MIX_KERNEL_COUNT];
static VkDescriptorSet buffers;

void mix_open(void)
{
    gpu_open(&gpu);
    struct gpu_buffer words = gpu_buffer_create(&gpu, MIX_WORDS * sizeof(uint32_t));
    buffers = gpu_bind(&gpu, &words, 1);
    for (int i = 0; i < MIX_KERNEL_COUNT; i++)
        pipelines[i] =
            gpu_kernel_create(&gpu, mix_kernels[i].name, update_spirv, sizeof update_spirv);
}

void mix_round(const uint32_t *work, const uint32_t *calls)
{
    gpu_begin(&gpu);
    for (int i = 0; i < MIX_KERNEL_COUNT; i++) {
        uint32_t push[] = {work[i], mix_kernels[i].is_compute, MIX_WORDS - 1};
        struct gpu_dispatch dispatch = {
            pipelines[i], buffers, {mix_kernels[i].blocks}, push, sizeof push};
        for (uint32_t call = 0; call < calls[i]; call++) {
            gpu_dispatch(&gpu, &dispatch);
            gpu_barrier(&gpu);
        }
    }
    gpu_end(&gpu);
    gpu_submit(&gpu);
}
