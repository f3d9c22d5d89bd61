/* A logical device: what ktrace knows of it, and what it keeps there. */
#pragma once

#include "backend/vulkan/objects/calls.h"
#include "backend/vulkan/objects/clock.h"
#include "backend/vulkan/objects/queues.h"
#include "backend/vulkan/objects/support.h"
#include "base/map.h"
#include "core/model/profile.h"
#include "core/sampling/budget.h"

enum { KT_VK_MAX_FAMILIES = 32 };

/* The objects of resources.h. */
enum kt_vk_resource {
    KT_VK_MEMORY,
    KT_VK_STORAGE,
    KT_VK_IMAGE,
    KT_VK_VIEW,
    KT_VK_FRAMEBUFFER,
    KT_VK_RENDER_PASS,
    KT_VK_SWAPCHAIN,
    KT_VK_RESOURCE_COUNT,
};

enum kt_vk_transfer {
    KT_VK_COPY_BUFFER,
    KT_VK_COPY_IMAGE,
    KT_VK_COPY_TO_IMAGE,
    KT_VK_COPY_TO_BUFFER,
    KT_VK_UPDATE_BUFFER,
    KT_VK_BLIT_IMAGE,
    KT_VK_RESOLVE_IMAGE,
    KT_VK_FILL_BUFFER,
    KT_VK_CLEAR_IMAGE,
    KT_VK_TRANSFER_COUNT,
};

struct kt_vk_instance {
    struct kt_vk_entry entry;
    VkInstance handle;
    uint32_t api_version;
    PFN_vkGetInstanceProcAddr GetInstanceProcAddr;
    PFN_vkDestroyInstance DestroyInstance;
    PFN_vkEnumeratePhysicalDevices EnumeratePhysicalDevices;
    PFN_vkEnumerateDeviceExtensionProperties EnumerateDeviceExtensionProperties;
    PFN_vkGetPhysicalDeviceProperties GetPhysicalDeviceProperties;
    PFN_vkGetPhysicalDeviceProperties2 GetPhysicalDeviceProperties2;
    PFN_vkGetPhysicalDeviceMemoryProperties GetPhysicalDeviceMemoryProperties;
    PFN_vkGetPhysicalDeviceQueueFamilyProperties GetPhysicalDeviceQueueFamilyProperties;
};

struct kt_vk_family {
    uint32_t queues;     /* How many the program created. */
    uint64_t stamp_mask; /* The valid bits of its timestamps. */
    bool has_queries;    /* It can reset and copy queries, which takes graphics or compute. */
};

struct kt_vk_device {
    struct kt_vk_entry entry;
    VkDevice handle;
    struct kt_vk_calls next;

    uint32_t index; /* In the profile. */
    bool is_group;  /* Of several GPUs. */
    bool is_cpu, is_discrete;
    bool keeps_overlap;
    bool has_old_validation;
    atomic_bool has_unknown_commands; /* Work may be recorded that no hook sees. */
    atomic_bool has_performance_queries;
    atomic_bool has_labels;
    atomic_uint pipeline_changes; /* Goes up when a handle may have come to mean another row. */
    struct kt_vk_family families[KT_VK_MAX_FAMILIES];
    VkPhysicalDeviceMemoryProperties memory;

    struct kt_vk_clock clock;
    struct kt_map modules, identified_modules, pipelines, shader_objects, pools, queues;
    struct kt_map resources[KT_VK_RESOURCE_COUNT];
    _Atomic(struct kt_kernel *) transfer_rows[KT_VK_TRANSFER_COUNT][KT_DIRECTION_COUNT];
    struct kt_sampler whole_sampler; /* Chooses the command buffers to time whole. */
    struct kt_vk_queue_ends queue_ends;

    /* For blocks.c and readback.c, under kt_vk_lists_lock(). */
    struct kt_vk_slab *slabs;
    struct kt_vk_block *free_blocks;
    uint64_t no_slab_before_ns;
    struct kt_vk_readback *readbacks;
    uint32_t slab_count;
    atomic_uint readback_count;
};

extern struct kt_vk_registry kt_vk_devices;

/* Finds the device from its own handle, a queue's or a command buffer's. Any thread. */
static inline struct kt_vk_device *kt_vk_device_of(const void *handle)
{
    return kt_vk_registry_find(&kt_vk_devices, handle);
}

/* Call it for each device function that is looked up and that ktrace does not hook. */
void kt_vk_device_saw_function(struct kt_vk_device *device, const char *name);
