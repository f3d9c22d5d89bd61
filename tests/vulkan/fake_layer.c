#include "fake_layer.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WORKGROUP_NS = 1000, SLOW_NS = 300000 };

static PFN_vkGetInstanceProcAddr next_instance_lookup;
static PFN_vkGetDeviceProcAddr next_device_lookup;
static VkInstance the_instance;
static VkDevice the_device;
#define NEXT(name) ((PFN_vk##name)next_device_lookup(the_device, "vk" #name))

static PFN_vkGetPhysicalDeviceProperties next_properties;
static PFN_vkGetPhysicalDeviceQueueFamilyProperties next_families;
static VkQueue real_queue;
static void *fake_queues[2][2]; /* Each is only the pointer that the loader keeps in it. */
static char *last_mapped;       /* Once it records anything, ktrace's one slab. */
static VkCommandBuffer suspended;
static bool virtual_clock, lost, will_suspend;

unsigned long fake_setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtoul(text, NULL, 10) : 0;
}

/* The player names the call that it is making. Any other, or a second one, is ktrace's. */
static bool is_from_ktrace(const char *name)
{
    const char **call = ((const char **(*)(void))dlsym(RTLD_DEFAULT, "player_call"))();
    if (strcmp(*call, name) == 0) {
        *call = "";
        return false;
    }
    errno = FAKE_ERRNO;
    return true;
}

static bool should_fail(const char *name)
{
    static unsigned long calls;
    if (!getenv("FAKE_FAIL") || !is_from_ktrace(name) || ++calls != fake_setting("FAKE_FAIL"))
        return false;
    fprintf(stderr, "failed vk%s\n", name);
    return true;
}

#define FORWARD(name, ...) \
    (should_fail(#name) ? VK_ERROR_OUT_OF_DEVICE_MEMORY : NEXT(name)(__VA_ARGS__))

static VkResult fake_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkInstance *instance)
{
    VkLayerInstanceCreateInfo *chain = (void *)info->pNext;
    while (chain->sType != VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO || chain->function)
        chain = (void *)chain->pNext;
    next_instance_lookup = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;

    VkResult result = ((PFN_vkCreateInstance)next_instance_lookup(NULL, "vkCreateInstance"))(
        info, allocator, instance);
    the_instance = *instance;
    next_properties = (PFN_vkGetPhysicalDeviceProperties)next_instance_lookup(
        the_instance, "vkGetPhysicalDeviceProperties");
    next_families = (PFN_vkGetPhysicalDeviceQueueFamilyProperties)next_instance_lookup(
        the_instance, "vkGetPhysicalDeviceQueueFamilyProperties");
    virtual_clock = fake_setting("FAKE_CLOCK");
    return result;
}

static void fake_GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                             VkPhysicalDeviceProperties *properties)
{
    next_properties(physical, properties);
    if (!virtual_clock)
        return;
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    properties->limits.timestampPeriod = getenv("FAKE_PERIOD") ? fake_setting("FAKE_PERIOD") : 1;
}

static void fake_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical, uint32_t *count,
                                                        VkQueueFamilyProperties *families)
{
    *count = 1;
    next_families(physical, count, families);
    *count = fake_setting("FAKE_QUEUES") ? 2 : 1;
    if (families && getenv("FAKE_BITS"))
        families[0].timestampValidBits = fake_setting("FAKE_BITS");
    if (families && the_device && fake_setting("FAKE_TRANSFER"))
        families[0].queueFlags = VK_QUEUE_TRANSFER_BIT;
    if (families && *count == 2) {
        families[0].queueCount = 2;
        families[1] = families[0];
        families[1].timestampValidBits = 32;
    }
}

static VkResult fake_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *device)
{
    VkLayerDeviceCreateInfo *chain = (void *)info->pNext;
    while (chain->sType != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO || chain->function)
        chain = (void *)chain->pNext;
    next_device_lookup = chain->u.pLayerInfo->pfnNextGetDeviceProcAddr;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;

    VkDeviceCreateInfo real = *info;
    VkDeviceQueueCreateInfo queue = info->pQueueCreateInfos[0];
    queue.queueCount = real.queueCreateInfoCount = 1;
    real.pQueueCreateInfos = &queue;
    VkResult result = ((PFN_vkCreateDevice)next_instance_lookup(the_instance, "vkCreateDevice"))(
        physical, &real, allocator, device);
    the_device = *device;
    NEXT(GetDeviceQueue)(the_device, queue.queueFamilyIndex, 0, &real_queue);
    *(void **)real_queue = *(void **)the_device;
    return result;
}

static void fake_DestroyDevice(VkDevice device, const VkAllocationCallbacks *allocator)
{
    if (virtual_clock)
        fprintf(stderr, "stamps %lu\n", fake_gpu_stamps());
    NEXT(DestroyDevice)(device, allocator);
}

static void fake_GetDeviceQueue(VkDevice device, uint32_t family, uint32_t index, VkQueue *queue)
{
    fake_queues[family][index] = *(void **)device;
    *queue = (VkQueue)&fake_queues[family][index];
}

static VkResult fake_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches,
                                 VkFence fence)
{
    static unsigned long submits;
    (void)queue;
    if (++submits == fake_setting("FAKE_REFUSE"))
        return VK_ERROR_OUT_OF_HOST_MEMORY;
    /* The loss shows only at the next wait. */
    lost |= submits == fake_setting("FAKE_LOSE");
    if (lost)
        return VK_SUCCESS;
    for (uint32_t i = 0; virtual_clock && i < count; i++)
        for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
            fake_gpu_run(batches[i].pCommandBuffers[j]);
    return FORWARD(QueueSubmit, real_queue, count, batches, fence);
}

static VkResult fake_QueueSubmit2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches,
                                  VkFence fence)
{
    (void)queue;
    return NEXT(QueueSubmit2)(real_queue, count, batches, fence);
}

static VkResult fake_QueueWaitIdle(VkQueue queue)
{
    (void)queue;
    return NEXT(QueueWaitIdle)(real_queue);
}

static VkResult fake_WaitForFences(VkDevice device, uint32_t count, const VkFence *fences,
                                   VkBool32 all, uint64_t timeout_ns)
{
    return lost ? VK_ERROR_DEVICE_LOST
                : NEXT(WaitForFences)(device, count, fences, all, timeout_ns);
}

static VkResult fake_GetFenceStatus(VkDevice device, VkFence fence)
{
    return FORWARD(GetFenceStatus, device, fence);
}

static VkResult fake_ResetFences(VkDevice device, uint32_t count, const VkFence *fences)
{
    return FORWARD(ResetFences, device, count, fences);
}

static VkResult fake_CreateFence(VkDevice device, const VkFenceCreateInfo *info,
                                 const VkAllocationCallbacks *allocator, VkFence *fence)
{
    return FORWARD(CreateFence, device, info, allocator, fence);
}

static VkResult fake_CreateQueryPool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                     const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    return FORWARD(CreateQueryPool, device, info, allocator, pool);
}

static VkResult fake_CreateBuffer(VkDevice device, const VkBufferCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkBuffer *buffer)
{
    return FORWARD(CreateBuffer, device, info, allocator, buffer);
}

static VkResult fake_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkDeviceMemory *memory)
{
    return FORWARD(AllocateMemory, device, info, allocator, memory);
}

static VkResult fake_BindBufferMemory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                      VkDeviceSize offset)
{
    return FORWARD(BindBufferMemory, device, buffer, memory, offset);
}

static VkResult fake_MapMemory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset,
                               VkDeviceSize bytes, VkMemoryMapFlags flags, void **mapped)
{
    VkResult result = FORWARD(MapMemory, device, memory, offset, bytes, flags, mapped);
    last_mapped = *mapped;
    return result;
}

static VkResult fake_CreateCommandPool(VkDevice device, const VkCommandPoolCreateInfo *info,
                                       const VkAllocationCallbacks *allocator, VkCommandPool *pool)
{
    VkCommandPoolCreateInfo real = {info->sType, NULL,
                                    info->flags & ~VK_COMMAND_POOL_CREATE_PROTECTED_BIT};
    return FORWARD(CreateCommandPool, device, &real, allocator, pool);
}

static VkResult fake_AllocateCommandBuffers(VkDevice device,
                                            const VkCommandBufferAllocateInfo *info,
                                            VkCommandBuffer *buffers)
{
    return FORWARD(AllocateCommandBuffers, device, info, buffers);
}

static VkResult fake_BeginCommandBuffer(VkCommandBuffer commands,
                                        const VkCommandBufferBeginInfo *info)
{
    if (virtual_clock)
        fake_gpu_begin(commands);
    if (commands == suspended)
        suspended = NULL;
    return FORWARD(BeginCommandBuffer, commands, info);
}

static VkResult fake_EndCommandBuffer(VkCommandBuffer commands)
{
    return FORWARD(EndCommandBuffer, commands);
}

/* True when the virtual GPU took the command. */
static bool simulate(VkCommandBuffer commands, struct fake_command command)
{
    if (commands == suspended)
        puts("a command follows a suspended render pass");
    if (virtual_clock)
        fake_gpu_record(commands, command);
    return virtual_clock;
}

static void fake_CmdBeginRendering(VkCommandBuffer commands, const VkRenderingInfo *info)
{
    suspended = NULL;
    will_suspend = info->flags & VK_RENDERING_SUSPENDING_BIT;
    if (info->flags & VK_RENDERING_RESUMING_BIT)
        simulate(commands, (struct fake_command){FAKE_RESUME});
    NEXT(CmdBeginRendering)(commands, info);
}

static void fake_CmdEndRendering(VkCommandBuffer commands)
{
    if (will_suspend) {
        simulate(commands, (struct fake_command){FAKE_SUSPEND});
        suspended = commands;
    }
    NEXT(CmdEndRendering)(commands);
}

static void fake_CmdDraw(VkCommandBuffer commands, uint32_t vertices, uint32_t instances,
                         uint32_t first_vertex, uint32_t first_instance)
{
    if (!simulate(commands,
                  (struct fake_command){FAKE_WORK, (uint64_t)vertices / 3 * WORKGROUP_NS}))
        NEXT(CmdDraw)(commands, vertices, instances, first_vertex, first_instance);
}

static VkResult fake_AcquireNextImageKHR(void)
{
    usleep(2000);
    return VK_SUCCESS;
}

static void fake_CmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                                    const VkCommandBuffer *secondaries)
{
    for (uint32_t i = 0; i < count; i++) {
        simulate(commands, (struct fake_command){FAKE_EXECUTE, .target = secondaries[i]});
        if (secondaries[i] == suspended)
            suspended = commands;
    }
    NEXT(CmdExecuteCommands)(commands, count, secondaries);
}

static void fake_CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z)
{
    simulate(commands, (struct fake_command){FAKE_WORK, (uint64_t)x * WORKGROUP_NS});
    NEXT(CmdDispatch)(commands, x, y, z);
}

static void slow_command(VkCommandBuffer commands)
{
    simulate(commands, (struct fake_command){FAKE_WORK, SLOW_NS});
}

static void fake_CmdPipelineBarrier2(VkCommandBuffer commands, const VkDependencyInfo *info)
{
    if (info->imageMemoryBarrierCount)
        slow_command(commands);
    else
        NEXT(CmdPipelineBarrier2)(commands, info);
}

static void fake_CmdResetQueryPool(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                   uint32_t count)
{
    if (!simulate(commands, (struct fake_command){FAKE_RESET, count, first}))
        NEXT(CmdResetQueryPool)(commands, pool, first, count);
}

static void fake_CmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                                   VkQueryPool pool, uint32_t query)
{
    if (!simulate(commands, (struct fake_command){FAKE_STAMP, .query = query}))
        NEXT(CmdWriteTimestamp)(commands, stage, pool, query);
    is_from_ktrace("CmdWriteTimestamp");
}

static void fake_CmdCopyQueryPoolResults(VkCommandBuffer commands, VkQueryPool pool, uint32_t first,
                                         uint32_t count, VkBuffer buffer, VkDeviceSize offset,
                                         VkDeviceSize stride, VkQueryResultFlags flags)
{
    if (!simulate(commands, (struct fake_command){FAKE_COPY_RESULTS, count, first,
                                                  .target = last_mapped + offset}))
        NEXT(CmdCopyQueryPoolResults)(commands, pool, first, count, buffer, offset, stride, flags);
    is_from_ktrace("CmdCopyQueryPoolResults");
}

static void fake_CmdCopyBuffer(VkCommandBuffer commands, VkBuffer source, VkBuffer target,
                               uint32_t count, const VkBufferCopy *range)
{
    if (!simulate(commands, (struct fake_command){FAKE_COPY_BUFFER, range->size, 0,
                                                  last_mapped + range->srcOffset,
                                                  last_mapped + range->dstOffset}))
        NEXT(CmdCopyBuffer)(commands, source, target, count, range);
}

/* A shader object is a pipeline in disguise. */
static VkResult fake_CreateShadersEXT(VkDevice device, uint32_t count,
                                      const VkShaderCreateInfoEXT *info,
                                      const VkAllocationCallbacks *allocator, VkShaderEXT *shader)
{
    VkShaderModuleCreateInfo code = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0,
                                     info->codeSize, info->pCode};
    VkPipelineLayoutCreateInfo layout = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, NULL, 0,
                                         info->setLayoutCount, info->pSetLayouts};
    VkComputePipelineCreateInfo pipeline = {
        VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &code, 0, info->stage,
                  VK_NULL_HANDLE, info->pName, info->pSpecializationInfo}};
    NEXT(CreatePipelineLayout)(device, &layout, allocator, &pipeline.layout);
    VkResult result = NEXT(CreateComputePipelines)(device, VK_NULL_HANDLE, count, &pipeline,
                                                   allocator, (VkPipeline *)shader);
    NEXT(DestroyPipelineLayout)(device, pipeline.layout, allocator);
    return result;
}

static void fake_CmdBindShadersEXT(VkCommandBuffer commands, uint32_t count,
                                   const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    (void)count, (void)stages;
    NEXT(CmdBindPipeline)(commands, VK_PIPELINE_BIND_POINT_COMPUTE, (VkPipeline)shaders[0]);
}

static void fake_DestroyShaderEXT(VkDevice device, VkShaderEXT shader,
                                  const VkAllocationCallbacks *allocator)
{
    NEXT(DestroyPipeline)(device, (VkPipeline)shader, allocator);
}

static VkResult do_nothing(void)
{
    return VK_SUCCESS;
}

static PFN_vkVoidFunction fake_GetDeviceProcAddr(VkDevice device, const char *name);
static PFN_vkVoidFunction fake_GetInstanceProcAddr(VkInstance instance, const char *name);

/* clang-format off */
#define FAKES(X) \
    X(GetInstanceProcAddr) X(GetDeviceProcAddr) X(CreateInstance) X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(CreateDevice) X(DestroyDevice) X(GetDeviceQueue) \
    X(QueueSubmit) X(QueueSubmit2) X(QueueWaitIdle) X(WaitForFences) X(GetFenceStatus) \
    X(ResetFences) X(CreateFence) X(CreateQueryPool) X(CreateBuffer) X(AllocateMemory) \
    X(BindBufferMemory) X(MapMemory) X(CreateCommandPool) X(AllocateCommandBuffers) \
    X(BeginCommandBuffer) X(EndCommandBuffer) X(CmdBeginRendering) X(CmdExecuteCommands) \
    X(CmdDispatch) X(CmdPipelineBarrier2) X(CmdResetQueryPool) X(CmdWriteTimestamp) \
    X(CmdCopyQueryPoolResults) X(CmdCopyBuffer) X(CreateShadersEXT) X(CmdBindShadersEXT) \
    X(DestroyShaderEXT) X(CmdEndRendering) X(CmdDraw) X(AcquireNextImageKHR)
/* clang-format on */

#define DOES_NOTHING                                                                             \
    "vkQueuePresentKHR,vkAcquireProfilingLockKHR,vkSetDebugUtilsObjectNameEXT,"                  \
    "vkQueueBeginDebugUtilsLabelEXT,vkQueueEndDebugUtilsLabelEXT,vkDebugMarkerSetObjectNameEXT," \
    "vkCmdDebugMarkerBeginEXT,vkCmdDebugMarkerEndEXT,vkCmdEndDebugUtilsLabelEXT,"                \
    "vkCmdBeginDebugUtilsLabelEXT,"

static bool is_listed(const char *list, const char *name)
{
    char item[256];
    snprintf(item, sizeof item, "%s,", name);
    return list && strstr(list, item);
}

static PFN_vkVoidFunction find_fake(const char *name)
{
    if (is_listed(getenv("FAKE_SLOW"), name))
        return (PFN_vkVoidFunction)slow_command;
    if (is_listed(DOES_NOTHING, name))
        return (PFN_vkVoidFunction)do_nothing;
#define MATCH(fake)                    \
    if (strcmp(name, "vk" #fake) == 0) \
        return (PFN_vkVoidFunction)fake_##fake;
    FAKES(MATCH)
    return NULL;
}

static PFN_vkVoidFunction fake_GetDeviceProcAddr(VkDevice device, const char *name)
{
    PFN_vkVoidFunction fake = find_fake(name);
    return fake ? fake : next_device_lookup(device, name);
}

static PFN_vkVoidFunction fake_GetInstanceProcAddr(VkInstance instance, const char *name)
{
    PFN_vkVoidFunction fake = find_fake(name);
    return fake ? fake : next_instance_lookup(instance, name);
}

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *interface)
{
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = fake_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = fake_GetDeviceProcAddr;
    return VK_SUCCESS;
}
