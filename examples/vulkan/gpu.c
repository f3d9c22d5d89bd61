#include "gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEVICES = 16, MAX_FAMILIES = 16 };

static _Noreturn void fail(const char *reason)
{
    fprintf(stderr, "%s\n", reason);
    exit(EXIT_FAILURE);
}

void gpu_check(VkResult result, const char *call)
{
    if (result < 0) {
        fprintf(stderr, "Vulkan error %d from %s\n", result, call);
        exit(EXIT_FAILURE);
    }
}

static void create_instance(struct gpu *gpu)
{
    const char *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
    VkApplicationInfo application = {.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                     .apiVersion = VK_API_VERSION_1_1};
    VkInstanceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application,
                                 .enabledExtensionCount = 1,
                                 .ppEnabledExtensionNames = &extension};
    VkResult result = vkCreateInstance(&info, NULL, &gpu->instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER)
        fail("No Vulkan driver is installed. Mesa's lavapipe runs without a GPU.");
    gpu_check(result, "vkCreateInstance");

#define FETCH(name) ((PFN_##name)vkGetInstanceProcAddr(gpu->instance, #name))
    gpu->set_name = FETCH(vkSetDebugUtilsObjectNameEXT);
    gpu->begin_label = FETCH(vkCmdBeginDebugUtilsLabelEXT);
    gpu->end_label = FETCH(vkCmdEndDebugUtilsLabelEXT);
}

static int preference(VkPhysicalDeviceType type)
{
    if (type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU)
        return 2;
    return type != VK_PHYSICAL_DEVICE_TYPE_CPU;
}

static void choose_device(struct gpu *gpu)
{
    VkPhysicalDevice devices[MAX_DEVICES];
    uint32_t count = MAX_DEVICES;
    GPU_CHECK(vkEnumeratePhysicalDevices(gpu->instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        if (i == 0 || preference(properties.deviceType) > preference(gpu->properties.deviceType)) {
            gpu->physical = devices[i];
            gpu->properties = properties;
        }
    }
    if (!gpu->physical)
        fail("No Vulkan device was found.");
}

static uint32_t compute_family(VkPhysicalDevice physical)
{
    VkQueueFamilyProperties families[MAX_FAMILIES];
    uint32_t count = MAX_FAMILIES;
    vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    for (uint32_t i = 0; i < count; i++)
        if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT)
            return i;
    fail("The Vulkan device has no compute queue.");
}

static void create_device(struct gpu *gpu, uint32_t family)
{
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue};
    GPU_CHECK(vkCreateDevice(gpu->physical, &info, NULL, &gpu->device));
    vkGetDeviceQueue(gpu->device, family, 0, &gpu->queue);
}

static void create_commands(struct gpu *gpu, uint32_t family)
{
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = family};
    GPU_CHECK(vkCreateCommandPool(gpu->device, &pool, NULL, &gpu->command_pool));
    VkCommandBufferAllocateInfo buffer = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                          .commandPool = gpu->command_pool,
                                          .commandBufferCount = 1};
    GPU_CHECK(vkAllocateCommandBuffers(gpu->device, &buffer, &gpu->commands));
    VkFenceCreateInfo fence = {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    GPU_CHECK(vkCreateFence(gpu->device, &fence, NULL, &gpu->fence));
}

static void create_layout(struct gpu *gpu)
{
    VkDescriptorSetLayoutBinding bindings[GPU_BINDINGS];
    for (uint32_t i = 0; i < GPU_BINDINGS; i++)
        bindings[i] = (VkDescriptorSetLayoutBinding){i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1,
                                                     VK_SHADER_STAGE_COMPUTE_BIT};
    VkDescriptorSetLayoutCreateInfo set = {.sType =
                                               VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = GPU_BINDINGS,
                                           .pBindings = bindings};
    GPU_CHECK(vkCreateDescriptorSetLayout(gpu->device, &set, NULL, &gpu->set_layout));

    VkPushConstantRange push = {VK_SHADER_STAGE_COMPUTE_BIT, 0, GPU_PUSH_BYTES};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &gpu->set_layout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &push};
    GPU_CHECK(vkCreatePipelineLayout(gpu->device, &layout, NULL, &gpu->layout));

    VkDescriptorPoolSize size = {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, GPU_MAX_SETS * GPU_BINDINGS};
    VkDescriptorPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                       .maxSets = GPU_MAX_SETS,
                                       .poolSizeCount = 1,
                                       .pPoolSizes = &size};
    GPU_CHECK(vkCreateDescriptorPool(gpu->device, &pool, NULL, &gpu->set_pool));
}

void gpu_open(struct gpu *gpu)
{
    *gpu = (struct gpu){0};
    create_instance(gpu);
    choose_device(gpu);
    uint32_t family = compute_family(gpu->physical);
    create_device(gpu, family);
    create_commands(gpu, family);
    create_layout(gpu);
}

void gpu_close(struct gpu *gpu)
{
    vkDestroyDescriptorPool(gpu->device, gpu->set_pool, NULL);
    vkDestroyPipelineLayout(gpu->device, gpu->layout, NULL);
    vkDestroyDescriptorSetLayout(gpu->device, gpu->set_layout, NULL);
    vkDestroyFence(gpu->device, gpu->fence, NULL);
    vkDestroyCommandPool(gpu->device, gpu->command_pool, NULL);
    vkDestroyDevice(gpu->device, NULL);
    vkDestroyInstance(gpu->instance, NULL);
}

uint32_t gpu_memory_type(struct gpu *gpu, uint32_t allowed, VkMemoryPropertyFlags wanted)
{
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(gpu->physical, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if ((allowed >> i & 1) && (memory.memoryTypes[i].propertyFlags & wanted) == wanted)
            return i;
    fail("The Vulkan device has no suitable memory.");
}

static struct gpu_buffer create_buffer(struct gpu *gpu, size_t bytes, VkMemoryPropertyFlags place)
{
    struct gpu_buffer buffer = {.bytes = bytes};
    VkBufferCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                               .size = bytes,
                               .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                        VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    GPU_CHECK(vkCreateBuffer(gpu->device, &info, NULL, &buffer.handle));

    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(gpu->device, buffer.handle, &needs);
    VkMemoryAllocateInfo memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                   .allocationSize = needs.size,
                                   .memoryTypeIndex =
                                       gpu_memory_type(gpu, needs.memoryTypeBits, place)};
    GPU_CHECK(vkAllocateMemory(gpu->device, &memory, NULL, &buffer.memory));
    GPU_CHECK(vkBindBufferMemory(gpu->device, buffer.handle, buffer.memory, 0));
    return buffer;
}

struct gpu_buffer gpu_buffer_create(struct gpu *gpu, size_t bytes)
{
    return create_buffer(gpu, bytes, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT);
}

void gpu_buffer_destroy(struct gpu *gpu, struct gpu_buffer buffer)
{
    vkDestroyBuffer(gpu->device, buffer.handle, NULL);
    vkFreeMemory(gpu->device, buffer.memory, NULL);
}

static struct gpu_buffer create_staging(struct gpu *gpu, size_t bytes, void **mapped)
{
    struct gpu_buffer staging = create_buffer(
        gpu, bytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
    GPU_CHECK(vkMapMemory(gpu->device, staging.memory, 0, bytes, 0, mapped));
    return staging;
}

static void barrier(struct gpu *gpu, VkPipelineStageFlags stages)
{
    VkMemoryBarrier memory = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                              .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                              .dstAccessMask =
                                  VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
    vkCmdPipelineBarrier(gpu->commands, stages, stages, 0, 1, &memory, 0, NULL, 0, NULL);
}

static void copy(struct gpu *gpu, struct gpu_buffer from, struct gpu_buffer to)
{
    VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT;
    gpu_begin(gpu);
    barrier(gpu, stages);
    vkCmdCopyBuffer(gpu->commands, from.handle, to.handle, 1, &(VkBufferCopy){.size = to.bytes});
    barrier(gpu, stages);
    gpu_end(gpu);
    gpu_submit(gpu);
}

void gpu_upload(struct gpu *gpu, struct gpu_buffer buffer, const void *data)
{
    void *mapped;
    struct gpu_buffer staging = create_staging(gpu, buffer.bytes, &mapped);
    memcpy(mapped, data, buffer.bytes);
    copy(gpu, staging, buffer);
    gpu_buffer_destroy(gpu, staging);
}

void gpu_download(struct gpu *gpu, struct gpu_buffer buffer, void *data)
{
    void *mapped;
    struct gpu_buffer staging = create_staging(gpu, buffer.bytes, &mapped);
    copy(gpu, buffer, staging);
    memcpy(data, mapped, buffer.bytes);
    gpu_buffer_destroy(gpu, staging);
}

VkPipeline gpu_kernel_create(struct gpu *gpu, const char *name, const uint32_t *spirv, size_t bytes)
{
    VkShaderModule module;
    VkShaderModuleCreateInfo code = {
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = bytes, .pCode = spirv};
    GPU_CHECK(vkCreateShaderModule(gpu->device, &code, NULL, &module));

    VkPipeline kernel;
    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = module,
                  .pName = "main"},
        .layout = gpu->layout};
    GPU_CHECK(vkCreateComputePipelines(gpu->device, VK_NULL_HANDLE, 1, &info, NULL, &kernel));
    vkDestroyShaderModule(gpu->device, module, NULL);

    VkDebugUtilsObjectNameInfoEXT naming = {.sType =
                                                VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                            .objectType = VK_OBJECT_TYPE_PIPELINE,
                                            .objectHandle = (uint64_t)kernel,
                                            .pObjectName = name};
    if (name)
        GPU_CHECK(gpu->set_name(gpu->device, &naming));
    return kernel;
}

void gpu_kernel_destroy(struct gpu *gpu, VkPipeline kernel)
{
    vkDestroyPipeline(gpu->device, kernel, NULL);
}

VkDescriptorSet gpu_bind(struct gpu *gpu, const struct gpu_buffer *buffers, uint32_t count)
{
    VkDescriptorSet set;
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = gpu->set_pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &gpu->set_layout};
    GPU_CHECK(vkAllocateDescriptorSets(gpu->device, &info, &set));
    for (uint32_t i = 0; i < count; i++) {
        VkDescriptorBufferInfo whole = {buffers[i].handle, 0, VK_WHOLE_SIZE};
        VkWriteDescriptorSet write = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                      .dstSet = set,
                                      .dstBinding = i,
                                      .descriptorCount = 1,
                                      .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                      .pBufferInfo = &whole};
        vkUpdateDescriptorSets(gpu->device, 1, &write, 0, NULL);
    }
    return set;
}

void gpu_begin(struct gpu *gpu)
{
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = gpu->usage};
    GPU_CHECK(vkBeginCommandBuffer(gpu->commands, &info));
}

void gpu_dispatch(struct gpu *gpu, const struct gpu_dispatch *dispatch)
{
    vkCmdBindPipeline(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, dispatch->kernel);
    vkCmdBindDescriptorSets(gpu->commands, VK_PIPELINE_BIND_POINT_COMPUTE, gpu->layout, 0, 1,
                            &dispatch->buffers, 0, NULL);
    if (dispatch->push_bytes)
        vkCmdPushConstants(gpu->commands, gpu->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                           dispatch->push_bytes, dispatch->push);
    vkCmdDispatch(gpu->commands, dispatch->groups[0], dispatch->groups[1] ? dispatch->groups[1] : 1,
                  1);
}

void gpu_barrier(struct gpu *gpu)
{
    barrier(gpu, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
}

void gpu_push_label(struct gpu *gpu, const char *name)
{
    VkDebugUtilsLabelEXT label = {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                  .pLabelName = name};
    gpu->begin_label(gpu->commands, &label);
}

void gpu_pop_label(struct gpu *gpu)
{
    gpu->end_label(gpu->commands);
}

void gpu_end(struct gpu *gpu)
{
    GPU_CHECK(vkEndCommandBuffer(gpu->commands));
}

void gpu_submit(struct gpu *gpu)
{
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &gpu->commands};
    GPU_CHECK(vkQueueSubmit(gpu->queue, 1, &info, gpu->fence));
    GPU_CHECK(vkWaitForFences(gpu->device, 1, &gpu->fence, VK_TRUE, UINT64_MAX));
    GPU_CHECK(vkResetFences(gpu->device, 1, &gpu->fence));
}
