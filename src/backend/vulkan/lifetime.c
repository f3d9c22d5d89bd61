#include "backend/vulkan/lifetime.h"

#include "backend/vulkan/naming/describe.h"
#include "backend/vulkan/objects/blocks.h"
#include "backend/vulkan/objects/physical_device.h"
#include "backend/vulkan/objects/pipelines.h"
#include "backend/vulkan/objects/resources.h"
#include "backend/vulkan/record/buffers.h"
#include "backend/vulkan/resolve/pending.h"
#include "core/live/session.h"
#include "core/live/timeline/lanes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

/* Returns the bits that are valid in every family that writes timestamps. */
static uint64_t read_families(struct kt_vk_device *device, const struct kt_vk_instance *instance,
                              VkPhysicalDevice physical, const VkDeviceCreateInfo *info)
{
    VkQueueFamilyProperties properties[KT_VK_MAX_FAMILIES];
    uint32_t count = 0;
    uint64_t common_mask = UINT64_MAX;

    instance->GetPhysicalDeviceQueueFamilyProperties(physical, &count, NULL);
    count = count < KT_VK_MAX_FAMILIES ? count : KT_VK_MAX_FAMILIES;
    instance->GetPhysicalDeviceQueueFamilyProperties(physical, &count, properties);
    for (uint32_t i = 0; i < info->queueCreateInfoCount; i++) {
        uint32_t index = info->pQueueCreateInfos[i].queueFamilyIndex;
        if (index >= count)
            continue;
        struct kt_vk_family *family = &device->families[index];
        uint32_t bits = properties[index].timestampValidBits;
        family->queues += info->pQueueCreateInfos[i].queueCount;
        family->stamp_mask = bits < 64 ? (UINT64_C(1) << bits) - 1 : UINT64_MAX;
        family->has_queries =
            properties[index].queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
        if (bits && family->has_queries)
            common_mask &= family->stamp_mask;
    }
    return common_mask;
}

/* Until April 2024 the Khronos layer aborted when a secondary buffer that holds queries was pending
 * twice (Vulkan-ValidationLayers issue 7874). */
static bool has_old_validation(void)
{
    void *layer = dlopen("libVkLayer_khronos_validation.so", RTLD_LAZY | RTLD_NOLOAD);
    PFN_vkEnumerateInstanceLayerProperties describe =
        layer ? (PFN_vkEnumerateInstanceLayerProperties)dlsym(layer,
                                                              "vkEnumerateInstanceLayerProperties")
              : NULL;
    VkLayerProperties properties;
    bool old = describe && describe(&(uint32_t){1}, &properties) == VK_SUCCESS &&
               properties.specVersion <= VK_MAKE_API_VERSION(0, 1, 3, 283);
    if (layer)
        dlclose(layer);
    dlerror();
    return old;
}

static void join_session(void)
{
    static struct kt_source source = {kt_vk_pending_collect, kt_shaders_describe};
    kt_session_add_source(&source);
    kt_vk_pending_prepare_for_fork();
}

void kt_vk_device_open(struct kt_vk_device *device, const struct kt_vk_instance *instance,
                       VkPhysicalDevice physical, const VkDeviceCreateInfo *info)
{
    KT_KEEP_ERRNO;
    const VkDeviceGroupDeviceCreateInfo *group =
        kt_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_DEVICE_GROUP_DEVICE_CREATE_INFO);
    VkPhysicalDeviceProperties properties;

    instance->GetPhysicalDeviceProperties(physical, &properties);
    instance->GetPhysicalDeviceMemoryProperties(physical, &device->memory);
    device->index = kt_vk_gpu_index(instance, physical, &properties);
    kt_lane_owner_began(device->index, (uintptr_t)device);
    device->is_group = group && group->physicalDeviceCount > 1;
    device->is_cpu = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    device->is_discrete = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
    device->keeps_overlap = kt_settings()->keep_vulkan_overlap;
    device->has_old_validation = has_old_validation();
    kt_vk_clock_init(&device->clock, properties.limits.timestampPeriod,
                     read_families(device, instance, physical, info));
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, join_session);
}

void kt_vk_device_close(struct kt_vk_device *device)
{
    KT_KEEP_ERRNO;
    kt_vk_readbacks_wait(device);
    kt_vk_pending_resolve_device(device);
    kt_lane_owner_ended(device->index, (uintptr_t)device);
    kt_vk_readbacks_close(device);
    kt_vk_buffers_close(device);
    kt_vk_pipelines_close(device);
    kt_vk_resources_close(device);
    kt_map_free_all(&device->queues, free);
    kt_vk_blocks_close(device);
}
