#include "backend/vulkan/objects/physical_device.h"

#include "base/hash.h"
#include "core/live/kernels.h"
#include "core/model/bounds.h"

#include <stdio.h>
#include <stdlib.h>

enum { NVIDIA = 0x10de };

/* What a driver does not fill stays zero. */
struct details {
    VkPhysicalDeviceIDProperties id;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia;
    VkPhysicalDeviceShaderCorePropertiesAMD amd;
};

static void ask_for(VkPhysicalDeviceProperties2 *request, void *structure, VkStructureType type)
{
    VkBaseOutStructure link = {type, request->pNext};
    request->pNext = memcpy(structure, &link, sizeof link);
}

static void read_details(const struct kt_vk_instance *instance, VkPhysicalDevice physical,
                         struct details *details)
{
    VkPhysicalDeviceProperties2 request = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    VkExtensionProperties *extensions = NULL;
    uint32_t count = 0;

    if (instance->EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL) == VK_SUCCESS)
        extensions = calloc(count + 1, sizeof *extensions);
    if (!extensions ||
        instance->EnumerateDeviceExtensionProperties(physical, NULL, &count, extensions) < 0)
        count = 0;

    ask_for(&request, &details->id, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ID_PROPERTIES);
    for (uint32_t i = 0; i < count; i++) {
        const char *name = extensions[i].extensionName;
        if (!details->driver.sType && strcmp(name, VK_KHR_DRIVER_PROPERTIES_EXTENSION_NAME) == 0)
            ask_for(&request, &details->driver,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES);
        if (!details->nvidia.sType && strcmp(name, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME) == 0)
            ask_for(&request, &details->nvidia,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV);
        if (!details->amd.sType && strcmp(name, VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME) == 0)
            ask_for(&request, &details->amd,
                    VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD);
    }
    free(extensions);
    instance->GetPhysicalDeviceProperties2(physical, &request);
}

/* Vulkan 1.0 has no device UUID, so only its place in the list tells a GPU from another like it. */
static uint32_t place_in_list(const struct kt_vk_instance *instance, VkPhysicalDevice physical)
{
    VkPhysicalDevice all[KT_MAX_DEVICES];
    uint32_t count = KT_MAX_DEVICES, place = 0;

    if (instance->EnumeratePhysicalDevices(instance->handle, &count, all) < 0)
        return 0;
    while (place < count && all[place] != physical)
        place++;
    return place;
}

static void name_driver(char *text, size_t bytes, const VkPhysicalDeviceProperties *properties,
                        const VkPhysicalDeviceDriverProperties *driver)
{
    uint32_t version = properties->driverVersion;
    if (driver->driverInfo[0])
        snprintf(text, bytes, "%s", driver->driverInfo);
    else if (properties->vendorID == NVIDIA)
        snprintf(text, bytes, "%u.%u.%02u", version >> 22, (version >> 14) & 0xff,
                 (version >> 6) & 0xff);
    else
        snprintf(text, bytes, "%u.%u.%u", version >> 22, VK_API_VERSION_MINOR(version),
                 VK_API_VERSION_PATCH(version));
}

uint32_t kt_vk_gpu_index(const struct kt_vk_instance *instance, VkPhysicalDevice physical,
                         const VkPhysicalDeviceProperties *properties)
{
    struct details details = {0};
    char driver[VK_MAX_DRIVER_INFO_SIZE];
    uint64_t seed;

    if (instance->api_version >= VK_API_VERSION_1_1 &&
        properties->apiVersion >= VK_API_VERSION_1_1) {
        read_details(instance, physical, &details);
        seed = kt_hash(details.id.deviceUUID, sizeof details.id.deviceUUID, 0);
    } else {
        seed = place_in_list(instance, physical);
    }
    name_driver(driver, sizeof driver, properties, &details.driver);

    uint32_t amd_units = details.amd.shaderEngineCount * details.amd.shaderArraysPerEngineCount *
                         details.amd.computeUnitsPerShaderArray;
    struct kt_device description = {
        .api = KT_API_VULKAN,
        .name = (char *)properties->deviceName,
        .driver = driver,
        .multiprocessors = details.nvidia.shaderSMCount + amd_units,
    };
    return kt_device_get(kt_hash_text(properties->deviceName, seed), &description);
}
