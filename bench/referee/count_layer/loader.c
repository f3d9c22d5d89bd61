/* The layer's place in the loader's chain. */
#include "layer.h"

#include <stdlib.h>
#include <string.h>

struct instance {
    VkInstance handle;
    PFN_vkGetInstanceProcAddr lookup;
};

/* The loader's structures for instances and for devices start alike. */
static void *find_link(const void *chain, VkStructureType type)
{
    const VkLayerInstanceCreateInfo *link = find_in_chain(chain, type);
    while (link && link->function != VK_LAYER_LINK_INFO)
        link = find_in_chain(link->pNext, type);
    return must((void *)link);
}

static VkResult hook_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO);
    PFN_vkGetInstanceProcAddr lookup = link->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    link->u.pLayerInfo = link->u.pLayerInfo->pNext;

    PFN_vkCreateInstance create = (PFN_vkCreateInstance)lookup(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, handle);
    if (result == VK_SUCCESS) {
        struct instance *instance = must(malloc(sizeof *instance));
        *instance = (struct instance){*handle, lookup};
        remember(INSTANCE, FAMILY(*handle), instance);
    }
    return result;
}

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const struct instance *instance = recall(INSTANCE, FAMILY(physical));
    VkLayerDeviceCreateInfo *link =
        find_link(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
    const VkLayerDeviceLink *next = link->u.pLayerInfo;
    link->u.pLayerInfo = next->pNext;

    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)next->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, handle);
    if (result == VK_SUCCESS) {
        struct device *device = must(malloc(sizeof *device));
#define LOOK_UP(name) \
    device->name = (__typeof__(device->name))next->pfnNextGetDeviceProcAddr(*handle, "vk" #name);
#define LOOK_UP_COUNTED(name, ...) LOOK_UP(name)
        DEVICE_HOOKS(LOOK_UP)
        COUNTED_COMMANDS(LOOK_UP_COUNTED)
        remember(DEVICE, FAMILY(*handle), device);
    }
    return result;
}

static PFN_vkVoidFunction hook_GetInstanceProcAddr(VkInstance handle, const char *name);

/* `next` is what the layer below offers, and NULL stays NULL. */
static PFN_vkVoidFunction choose(const char *name, PFN_vkVoidFunction next)
{
#define AS_ROW(hook) {"vk" #hook, (PFN_vkVoidFunction)hook_##hook},
#define COUNTED_AS_ROW(hook, ...) AS_ROW(hook)
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } hooks[] = {AS_ROW(GetInstanceProcAddr) AS_ROW(CreateDevice) DEVICE_HOOKS(AS_ROW)
                     COUNTED_COMMANDS(COUNTED_AS_ROW)};

    for (size_t i = 0; next && i < sizeof hooks / sizeof *hooks; i++)
        if (strcmp(name, hooks[i].name) == 0)
            return hooks[i].function;
    return next;
}

PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice device, const char *name)
{
    return choose(name, NEXT(device)->GetDeviceProcAddr(device, name));
}

static PFN_vkVoidFunction hook_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    if (strcmp(name, "vkCreateInstance") == 0)
        return (PFN_vkVoidFunction)hook_CreateInstance;
    const struct instance *instance = handle ? recall(INSTANCE, FAMILY(handle)) : NULL;
    return choose(name, instance ? instance->lookup(handle, name) : NULL);
}

__attribute__((visibility("default"))) VkResult
count_layer_negotiate(VkNegotiateLayerInterface *interface)
{
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
