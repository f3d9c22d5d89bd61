/* The Vulkan set-up that a small compute program needs. Single-threaded. Any failure prints its
 * cause and exits, which suits examples and benchmarks. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <vulkan/vulkan.h>

/* Every kernel has the same layout: storage buffers at bindings 0 to 3, and push constants. */
enum { GPU_BINDINGS = 4, GPU_PUSH_BYTES = 64, GPU_MAX_SETS = 64 };

struct gpu {
    VkInstance instance;
    VkPhysicalDevice physical;
    VkPhysicalDeviceProperties properties;
    VkDevice device;
    VkQueue queue;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
    VkCommandBufferUsageFlags usage; /* For gpu_begin(); 0 unless the program sets it. */
    VkFence fence;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkPipelineLayout layout;
    PFN_vkSetDebugUtilsObjectNameEXT set_name;
    PFN_vkCmdBeginDebugUtilsLabelEXT begin_label;
    PFN_vkCmdEndDebugUtilsLabelEXT end_label;
};

struct gpu_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    size_t bytes;
};

struct gpu_dispatch {
    VkPipeline kernel;
    VkDescriptorSet buffers;
    uint32_t groups[2]; /* A 0 in y means 1. */
    const void *push;
    uint32_t push_bytes;
};

void gpu_check(VkResult result, const char *call);
#define GPU_CHECK(call) gpu_check(call, #call)

/* Opens the best device: a discrete GPU before an integrated one, and a CPU driver last. */
void gpu_open(struct gpu *gpu);

/* The caller destroys its buffers and kernels first. */
void gpu_close(struct gpu *gpu);

/* The first of the allowed types, a bit for each, that has these properties. */
uint32_t gpu_memory_type(struct gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags wanted);

/* In the device's own memory. */
struct gpu_buffer gpu_buffer_create(struct gpu *gpu, size_t bytes);
void gpu_buffer_destroy(struct gpu *gpu, struct gpu_buffer buffer);

/* Each copies the whole buffer and waits. Not between gpu_begin() and gpu_submit(). */
void gpu_upload(struct gpu *gpu, struct gpu_buffer buffer, const void *data);
void gpu_download(struct gpu *gpu, struct gpu_buffer buffer, void *data);

/* The name is what profilers and debuggers show; NULL leaves the kernel unnamed. */
VkPipeline gpu_kernel_create(struct gpu *gpu, const char *name, const uint32_t *spirv,
                             size_t bytes);
void gpu_kernel_destroy(struct gpu *gpu, VkPipeline kernel);

/* Puts the buffers at bindings 0, 1 and so on. The set lives until gpu_close(). */
VkDescriptorSet gpu_bind(struct gpu *gpu, const struct gpu_buffer *buffers, uint32_t count);

/* Recording, into the one command buffer. */
void gpu_begin(struct gpu *gpu);
void gpu_dispatch(struct gpu *gpu, const struct gpu_dispatch *dispatch);
/* Later dispatches see what earlier ones wrote. */
void gpu_barrier(struct gpu *gpu);
void gpu_push_label(struct gpu *gpu, const char *name);
void gpu_pop_label(struct gpu *gpu);
void gpu_end(struct gpu *gpu);

/* Runs what was last recorded, and waits for it. May be repeated. */
void gpu_submit(struct gpu *gpu);
