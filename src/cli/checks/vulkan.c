#include "base/xdg.h"
#include "cli/checks/checks.h"
#include "cli/checks/findings.h"
#include "cli/command.h"
#include "core/model/bounds.h"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <vulkan/vulkan_core.h>

enum { MAX_QUEUE_FAMILIES = 32 };

static PFN_vkGetInstanceProcAddr get_address;
static VkInstance instance;

#define GLOBAL(name) ((PFN_##name)get_address(NULL, #name))
#define CALL(name) ((PFN_##name)get_address(instance, #name))

/* An instance lists the layers that exist, and a device those that are active. */
static bool runs_our_layer(VkPhysicalDevice device)
{
    uint32_t count = 0;
    bool found = false;

    CALL(vkEnumerateDeviceLayerProperties)(device, &count, NULL);
    VkLayerProperties *layers = kt_allocate(count, sizeof *layers);
    CALL(vkEnumerateDeviceLayerProperties)(device, &count, layers);
    for (uint32_t i = 0; i < count; i++)
        found |= strcasestr(layers[i].layerName, "ktrace") != NULL;
    free(layers);
    return found;
}

static void check_layer(VkPhysicalDevice device)
{
    const char *disabled = getenv("VK_LOADER_LAYERS_DISABLE");
    char settings[PATH_MAX];

    if (runs_our_layer(device))
        kt_found(KT_FOUND_FACT, "the loader runs ktrace's layer");
    else if (getenv("DISABLE_KTRACE_VULKAN_LAYER"))
        kt_found(KT_FOUND_PROBLEM, "DISABLE_KTRACE_VULKAN_LAYER shuts out ktrace's layer");
    else if (disabled)
        kt_found(KT_FOUND_PROBLEM, "VK_LOADER_LAYERS_DISABLE=%s shuts out ktrace's layer",
                 disabled);
    else if (kt_xdg_find(settings, "vulkan/loader_settings.d/vk_loader_settings.json"))
        kt_found(KT_FOUND_PROBLEM,
                 "%s may leave out ktrace's layer; remove that file, "
                 "or add {\"control\": \"unordered_layer_location\"} to its layers",
                 settings);
    else
        kt_found(KT_FOUND_PROBLEM, "the loader does not find ktrace's layer, whose manifest needs "
                                   "a writable XDG_RUNTIME_DIR, /tmp or /dev/shm");
}

static void check_timers(VkPhysicalDevice device, double period_ns)
{
    VkQueueFamilyProperties families[MAX_QUEUE_FAMILIES];
    uint32_t count = MAX_QUEUE_FAMILIES;

    CALL(vkGetPhysicalDeviceQueueFamilyProperties)(device, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        if (!(families[i].queueFlags & VK_QUEUE_COMPUTE_BIT))
            continue;
        if (families[i].timestampValidBits)
            kt_found(KT_FOUND_FACT, "timer of queue family %u: %u-bit timestamps, %g ns a tick", i,
                     families[i].timestampValidBits, period_ns);
        else
            kt_found(KT_FOUND_WARNING,
                     "queue family %u has no timestamps: its dispatches are only counted", i);
    }
}

static void check_device(uint32_t index, VkPhysicalDevice device, uint32_t loader_version)
{
    VkPhysicalDeviceDriverProperties driver = {
        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
    VkPhysicalDeviceProperties2 all = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &driver};
    const VkPhysicalDeviceProperties *basic = &all.properties;

    CALL(vkGetPhysicalDeviceProperties)(device, &all.properties);
    if (basic->apiVersion >= VK_API_VERSION_1_2 && loader_version >= VK_API_VERSION_1_2)
        CALL(vkGetPhysicalDeviceProperties2)(device, &all);
    kt_found(KT_FOUND_DEVICE, "device %u: %s, Vulkan %u.%u%s%s", index, basic->deviceName,
             VK_API_VERSION_MAJOR(basic->apiVersion), VK_API_VERSION_MINOR(basic->apiVersion),
             driver.driverInfo[0] ? ", driver " : "", driver.driverInfo);
    if (basic->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU)
        kt_found(KT_FOUND_FACT, "it runs on the CPU, so its times say little about a GPU");
    check_timers(device, basic->limits.timestampPeriod);
}

static void check_devices(uint32_t version)
{
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = version};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                 .pApplicationInfo = &application};
    VkPhysicalDevice devices[KT_MAX_DEVICES];
    uint32_t count = KT_MAX_DEVICES;

    VkResult result = GLOBAL(vkCreateInstance)(&info, NULL, &instance);
    if (result == VK_ERROR_INCOMPATIBLE_DRIVER) {
        kt_found(KT_FOUND_FACT, "no driver: the loader found none that works");
        return;
    }
    if (result != VK_SUCCESS) {
        kt_found(KT_FOUND_PROBLEM, "vkCreateInstance failed with error %d", result);
        return;
    }
    if (CALL(vkEnumeratePhysicalDevices)(instance, &count, devices) < 0)
        count = 0;
    if (count)
        check_layer(devices[0]);
    else
        kt_found(KT_FOUND_FACT, "no device: the drivers found none");
    for (uint32_t i = 0; i < count; i++)
        check_device(i, devices[i], version);
    CALL(vkDestroyInstance)(instance, NULL);
}

void kt_check_vulkan(void)
{
    void *loader = dlopen("libvulkan.so.1", RTLD_NOW);
    uint32_t version = VK_API_VERSION_1_0;

    if (loader)
        get_address = (PFN_vkGetInstanceProcAddr)dlsym(loader, "vkGetInstanceProcAddr");
    if (!get_address) {
        kt_found(KT_FOUND_FACT, "no loader: %s", dlerror());
        return;
    }
    if (GLOBAL(vkEnumerateInstanceVersion))
        GLOBAL(vkEnumerateInstanceVersion)(&version);
    kt_found(KT_FOUND_FACT, "loader %u.%u.%u", VK_API_VERSION_MAJOR(version),
             VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
    check_devices(version);
}
