/* The player makes the Vulkan calls that a script lists, one to a line. See script.c. */
#pragma once

#include "backend/vulkan/objects/calls.h"

#include <stdbool.h>

enum { KERNELS = 16, BUFFERS = 20000, POOLS = 4, QUEUES = 4, FENCES = 1024 };
enum { GRID_AT = 1024, SCRATCH_AT = 2048, MEMORY_BYTES = 4096 };

/* clang-format off */
#define INSTANCE_FUNCTIONS(X) \
    X(DestroyInstance) X(EnumeratePhysicalDevices) X(GetPhysicalDeviceQueueFamilyProperties) \
    X(GetPhysicalDeviceMemoryProperties) X(CreateDevice) X(GetDeviceProcAddr) \
    X(EnumerateDeviceExtensionProperties)

#define DEVICE_FUNCTIONS(X) \
    X(DestroyDevice) X(GetDeviceQueue) X(CreateBuffer) X(DestroyBuffer) \
    X(GetBufferMemoryRequirements) X(AllocateMemory) X(FreeMemory) X(BindBufferMemory) \
    X(MapMemory) X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) \
    X(CreatePipelineLayout) X(DestroyPipelineLayout) X(CreateDescriptorPool) \
    X(DestroyDescriptorPool) X(AllocateDescriptorSets) X(UpdateDescriptorSets) \
    X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline) \
    X(CreateCommandPool) X(ResetCommandPool) X(DestroyCommandPool) X(AllocateCommandBuffers) \
    X(FreeCommandBuffers) X(BeginCommandBuffer) X(EndCommandBuffer) X(ResetCommandBuffer) \
    X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdDispatch) X(CmdDispatchBase) \
    X(CmdDispatchIndirect) X(CmdPipelineBarrier) X(CmdPipelineBarrier2) X(CmdFillBuffer) \
    X(CmdExecuteCommands) X(CmdBeginRendering) X(CmdEndRendering) X(CreateQueryPool) \
    X(DestroyQueryPool) X(CmdResetQueryPool) X(CmdWriteTimestamp) X(GetQueryPoolResults) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(DeviceWaitIdle) X(CreateFence) \
    X(DestroyFence) X(WaitForFences) X(GetFenceStatus) X(CreateSemaphore) X(DestroySemaphore) \
    X(SignalSemaphore) X(WaitSemaphores) X(GetSemaphoreCounterValue) X(CreateImage) \
    X(DestroyImage) X(GetImageMemoryRequirements) X(BindImageMemory2) X(CreateImageView) \
    X(DestroyImageView) X(CreateRenderPass) X(DestroyRenderPass) X(CreateFramebuffer) \
    X(DestroyFramebuffer) X(CreateGraphicsPipelines) X(CmdBeginRenderPass) X(CmdBeginRenderPass2) \
    X(CmdNextSubpass) X(CmdEndRenderPass) X(CmdEndRenderPass2) X(CmdDraw) X(CmdDrawIndirect) \
    X(CmdCopyBuffer) X(CmdCopyBuffer2) X(CmdCopyImage) X(CmdCopyImage2) X(CmdCopyBufferToImage) \
    X(CmdCopyBufferToImage2) X(CmdCopyImageToBuffer) X(CmdCopyImageToBuffer2) X(CmdBlitImage) \
    X(CmdBlitImage2) X(CmdResolveImage) X(CmdResolveImage2) X(CmdUpdateBuffer) \
    X(CmdClearColorImage) X(CmdClearDepthStencilImage)
/* clang-format on */

#define POINTER(name) PFN_vk##name name;

enum { WIDTH = 64, HEIGHT = 32, PAINTERS = 4 };
enum image { COLOR, SPARE, SAMPLED, DEPTH, IMAGES };
#define COLOR_FORMAT VK_FORMAT_R8G8B8A8_UNORM
#define DEPTH_FORMAT VK_FORMAT_D16_UNORM
#define GENERAL VK_IMAGE_LAYOUT_GENERAL
#define ANY_ACCESS (VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT)
#define HOST_MEMORY (VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT)

/* What passes and copies work on. */
struct canvas {
    VkImage images[IMAGES];
    VkImageView views[IMAGES];
    VkBuffer upload, download, local;
    VkDeviceMemory memories[IMAGES + 3];
    uint32_t memory_count, view_mask;
    VkRenderPass render_pass; /* Null for dynamic rendering. */
    VkFramebuffer framebuffer;
    VkPipeline painters[PAINTERS];
};

struct rays {
    VkPipeline pipeline;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkDeviceAddress address;
    VkAccelerationStructureKHR structure;
};

/* An instance with one device. */
struct world {
    INSTANCE_FUNCTIONS(POINTER)
    DEVICE_FUNCTIONS(POINTER)
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    VkInstance instance;
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queues[QUEUES], queue;
    uint32_t families[QUEUES], queue_count;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint32_t *counts;
    VkDescriptorSetLayout set_layout;
    VkDescriptorPool set_pool;
    VkDescriptorSet set;
    VkPipelineLayout layout;
    VkQueryPool queries;
    VkSemaphore gate, progress; /* Timelines: the host signals one, and submits the other. */
    uint64_t gate_value, progress_value;
    VkPipeline pipelines[KERNELS];
    VkShaderEXT shaders[KERNELS];
    VkCommandPool pools[POOLS];
    VkCommandBuffer buffers[BUFFERS], recording;
    VkCommandPool pool_of[BUFFERS];
    VkFence fences[FENCES];
    uint32_t fence_count;
    bool gated, signalling;
    struct canvas canvas;
    struct rays rays;
};

extern struct world *world;

/* The call that this thread is making, for the fake layer to tell it from ktrace's own. */
const char **player_call(void);

/* Exits if the fake layer's errno has leaked. Prints any error, and exits unless it is expected. */
VkResult checked(VkResult result, const char *name);
#define DO(name, ...) (*player_call() = #name, world->name(__VA_ARGS__), checked(VK_SUCCESS, #name))
#define TRY(name, ...) (*player_call() = #name, checked(world->name(__VA_ARGS__), #name))

PFN_vkVoidFunction find_function(const char *name);
#define EXTENSION(name) ((PFN_vk##name)find_function("vk" #name))

/* The words of the current line. Each taker moves on by one. */
const char *take_word(void); /* NULL at the end. */
uint32_t take_number(uint32_t limit);
bool has_word(const char *word);
bool has_more(void);

/* Each is a line of the script, named as the function is less "play_". */
/* clang-format off */
#define ACTIONS(X) \
    X(open) X(close) X(use) X(counts) X(pipeline) X(shader) X(name) X(destroy) X(pool) \
    X(reset_pool) X(destroy_pool) X(allocate) X(begin) X(end) X(reset) X(free) X(dispatch) \
    X(base) X(indirect) X(barrier) X(barrier2) X(fill) X(render) X(stamp) X(read_stamp) \
    X(execute) X(label) X(end_label) X(marker) X(end_marker) X(command) X(queue) X(queue_label) \
    X(end_queue_label) X(gate) X(open_gate) X(signal) X(submit) X(submit2) X(wait) X(present) \
    X(profiling_lock) X(threads) X(fork) X(exit) X(sleep) X(ktrace) X(poll) X(hold_clock) \
    X(release_clock) X(canvas) X(title) X(painter) X(layouts) X(fence) X(transfer) X(begin_inside) \
    X(pass) X(subpass) X(end_pass) X(draw) X(caster) X(build) X(trace) X(acquire)
/* clang-format on */

#define DECLARE_ACTION(name) void play_##name(void);
ACTIONS(DECLARE_ACTION)

/* The chain may be NULL. */
VkDeviceMemory allocate(VkMemoryRequirements needs, VkMemoryPropertyFlags wanted,
                        const void *chain);
void set_name(VkObjectType type, uint64_t handle, const char *name);
VkSpecializationInfo specialize(const uint32_t *constant);
/* The caller destroys its module. */
VkPipelineShaderStageCreateInfo stage_of(VkShaderStageFlagBits stage, const uint32_t *code,
                                         size_t bytes);

void create_images(void);
void destroy_images(void);
void destroy_canvas(void);
void destroy_rays(void);

void bind_kernel(VkCommandBuffer commands, uint32_t kernel);
void add_barrier(VkCommandBuffer commands);
