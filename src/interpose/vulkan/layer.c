/* The layer's side of the loader's interface: instances, devices and function lookups. */
#include "backend/vulkan/lifetime.h"
#include "interpose/lookup.h"
#include "interpose/process/start.h"
#include "interpose/vulkan/hooks.h"
#include "interpose/vulkan/manifest.h"

#include <string.h>

static struct kt_vk_instance spare_instances[16];
static struct kt_vk_registry instances = {
    .spares = spare_instances,
    .spare_count = KT_LENGTH(spare_instances),
    .record_bytes = sizeof spare_instances[0],
};

/* False in a process that inherited the manifest but not the preload: there, calls pass by. */
static atomic_bool active;

/* The loader chains structures of one type, told apart by `function`. Both kinds start alike. */
static void *loader_info(const void *chain, VkStructureType type, VkLayerFunction function)
{
    const VkLayerDeviceCreateInfo *info = kt_vk_chain_find(chain, type);
    while (info && info->function != function)
        info = kt_vk_chain_find(info->pNext, type);
    return (void *)info;
}

static void load_instance_calls(struct kt_vk_instance *instance)
{
#define LOAD(name) \
    instance->name = (PFN_vk##name)instance->GetInstanceProcAddr(instance->handle, "vk" #name)
    LOAD(DestroyInstance);
    LOAD(EnumeratePhysicalDevices);
    LOAD(EnumerateDeviceExtensionProperties);
    LOAD(GetPhysicalDeviceProperties);
    LOAD(GetPhysicalDeviceProperties2);
    LOAD(GetPhysicalDeviceMemoryProperties);
    LOAD(GetPhysicalDeviceQueueFamilyProperties);
#undef LOAD
}

static VkResult hook_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *allocator, VkInstance *handle)
{
    VkLayerInstanceCreateInfo *chain =
        loader_info(info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO, VK_LAYER_LINK_INFO);
    struct kt_vk_instance *instance = kt_vk_registry_acquire(&instances);
    if (!instance)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    instance->GetInstanceProcAddr = chain->u.pLayerInfo->pfnNextGetInstanceProcAddr;
    chain->u.pLayerInfo = chain->u.pLayerInfo->pNext;
    PFN_vkCreateInstance create =
        (PFN_vkCreateInstance)instance->GetInstanceProcAddr(NULL, "vkCreateInstance");
    VkResult result = create(info, allocator, handle);
    if (result != VK_SUCCESS) {
        kt_vk_entry_release(&instance->entry);
        return result;
    }

    KT_KEEP_ERRNO;
    instance->handle = *handle;
    instance->api_version = info->pApplicationInfo ? info->pApplicationInfo->apiVersion : 0;
    load_instance_calls(instance);
    kt_vk_entry_publish(&instance->entry, *handle);
    return result;
}

static void hook_DestroyInstance(VkInstance handle, const VkAllocationCallbacks *allocator)
{
    struct kt_vk_instance *instance = handle ? kt_vk_registry_find(&instances, handle) : NULL;
    if (!instance)
        return;
    PFN_vkDestroyInstance destroy = instance->DestroyInstance;
    kt_vk_entry_release(&instance->entry);
    destroy(handle, allocator);
}

/* A driver may hand out a core function that the program's version of Vulkan lacks, but hands out
 * an extension's only if that is enabled. So where both names work, the KHR one is kept. */
static void load_device_calls(struct kt_vk_device *device, PFN_vkGetDeviceProcAddr lookup)
{
#define ROW(name) {"vk" #name, offsetof(struct kt_vk_calls, name)},
#define TWO_ROWS(name) ROW(name){"vk" #name "KHR", offsetof(struct kt_vk_calls, name)},
    static const struct {
        const char *name;
        size_t offset;
    } rows[] = {KT_VK_CALLS(ROW, TWO_ROWS)};

    for (size_t i = 0; i < KT_LENGTH(rows); i++) {
        PFN_vkVoidFunction function = lookup(device->handle, rows[i].name);
        if (function)
            memcpy((char *)&device->next + rows[i].offset, &function, sizeof function);
    }
    device->next.GetDeviceProcAddr = lookup;
}

/* Debug utils is an instance extension, and some loaders give it out only by the instance. */
static void load_debug_utils(struct kt_vk_calls *next, const struct kt_vk_instance *instance)
{
#define LOAD(name)   \
    if (!next->name) \
    next->name = (PFN_vk##name)instance->GetInstanceProcAddr(instance->handle, "vk" #name)
    LOAD(SetDebugUtilsObjectNameEXT);
    LOAD(CmdBeginDebugUtilsLabelEXT);
    LOAD(CmdEndDebugUtilsLabelEXT);
    LOAD(QueueBeginDebugUtilsLabelEXT);
    LOAD(QueueEndDebugUtilsLabelEXT);
#undef LOAD
}

static VkResult hook_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkDevice *handle)
{
    const VkStructureType type = VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO;
    VkLayerDeviceCreateInfo *chain = loader_info(info->pNext, type, VK_LAYER_LINK_INFO);
    const VkLayerDeviceCreateInfo *data = loader_info(info->pNext, type, VK_LOADER_DATA_CALLBACK);
    const struct kt_vk_instance *instance = kt_vk_registry_find(&instances, physical);
    struct kt_vk_device *device = kt_vk_registry_acquire(&kt_vk_devices);
    if (!device)
        return VK_ERROR_OUT_OF_HOST_MEMORY;

    const VkLayerDeviceLink *link = chain->u.pLayerInfo;
    chain->u.pLayerInfo = link->pNext;
    PFN_vkCreateDevice create =
        (PFN_vkCreateDevice)link->pfnNextGetInstanceProcAddr(instance->handle, "vkCreateDevice");
    VkResult result = create(physical, info, allocator, handle);
    if (result != VK_SUCCESS) {
        kt_vk_entry_release(&device->entry);
        return result;
    }

    KT_KEEP_ERRNO;
    device->handle = *handle;
    device->next.SetDeviceLoaderData = data ? data->u.pfnSetDeviceLoaderData : NULL;
    load_device_calls(device, link->pfnNextGetDeviceProcAddr);
    load_debug_utils(&device->next, instance);
    if (active)
        kt_vk_device_open(device, instance, physical, info);
    kt_vk_entry_publish(&device->entry, *handle);
    return result;
}

static void hook_DestroyDevice(VkDevice handle, const VkAllocationCallbacks *allocator)
{
    struct kt_vk_device *device = handle ? kt_vk_device_of(handle) : NULL;
    if (!device)
        return;
    PFN_vkDestroyDevice destroy = device->next.DestroyDevice;
    if (active)
        kt_vk_device_close(device);
    kt_vk_entry_release(&device->entry);
    destroy(handle, allocator);
}

static PFN_vkVoidFunction find_in(const struct kt_vk_hook *table, const char *name)
{
    while (table->name && strcmp(table->name, name) != 0)
        table++;
    return table->function;
}

static PFN_vkVoidFunction find_hook(const char *name)
{
    const struct kt_vk_hook *tables[] = {
        kt_vk_device_hooks, kt_vk_resource_hooks,  kt_vk_queue_hooks, kt_vk_command_hooks,
        kt_vk_pass_hooks,   kt_vk_operation_hooks, kt_vk_work_hooks};
    PFN_vkVoidFunction hook = NULL;
    for (size_t i = 0; active && !hook && i < KT_LENGTH(tables); i++)
        hook = find_in(tables[i], name);
    return hook;
}

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name);
static const struct kt_vk_hook own_device_hooks[] = {KT_VK_HOOK(GetDeviceProcAddr)
                                                         KT_VK_HOOK(DestroyDevice){NULL}};

static PFN_vkVoidFunction hook_GetDeviceProcAddr(VkDevice handle, const char *name)
{
    PFN_vkVoidFunction own = find_in(own_device_hooks, name);
    struct kt_vk_device *device = handle ? kt_vk_device_of(handle) : NULL;
    if (own || !device)
        return own;

    PFN_vkVoidFunction next = device->next.GetDeviceProcAddr(handle, name);
    PFN_vkVoidFunction hook = next ? find_hook(name) : NULL;
    if (active && next && !hook)
        kt_vk_device_saw_function(device, name);
    return hook ? hook : next;
}

static PFN_vkVoidFunction hook_GetInstanceProcAddr(VkInstance handle, const char *name)
{
    static const struct kt_vk_hook own_hooks[] = {
        KT_VK_HOOK(GetInstanceProcAddr) KT_VK_HOOK(CreateInstance) KT_VK_HOOK(DestroyInstance)
            KT_VK_HOOK(CreateDevice) KT_VK_HOOK(GetDeviceProcAddr) KT_VK_HOOK(DestroyDevice){NULL}};
    PFN_vkVoidFunction own = find_in(own_hooks, name);
    if (own || !handle)
        return own;

    const struct kt_vk_instance *instance = kt_vk_registry_find(&instances, handle);
    PFN_vkVoidFunction next = instance ? instance->GetInstanceProcAddr(handle, name) : NULL;
    PFN_vkVoidFunction hook = next ? find_hook(name) : NULL;
    return hook ? hook : next;
}

KT_EXPORT VkResult ktrace_vulkan_negotiate(VkNegotiateLayerInterface *interface);

VkResult ktrace_vulkan_negotiate(VkNegotiateLayerInterface *interface)
{
    KT_KEEP_ERRNO;
    if (interface->loaderLayerInterfaceVersion < 2)
        return VK_ERROR_INITIALIZATION_FAILED;

    kt_vk_manifest_worked();
    kt_process_enable_stacks();
    active = kt_is_preloaded();
    interface->loaderLayerInterfaceVersion = 2;
    interface->pfnGetInstanceProcAddr = hook_GetInstanceProcAddr;
    interface->pfnGetDeviceProcAddr = hook_GetDeviceProcAddr;
    interface->pfnGetPhysicalDeviceProcAddr = NULL;
    return VK_SUCCESS;
}
