/* Follows what copies and passes work on: memory, buffers, images, and what makes attachments of
 * images. Any thread. Add an object after the driver made it, and forget it before the driver frees
 * its handle. With no memory an object stays unknown, which costs only names and bytes. */
#pragma once

#include "backend/vulkan/objects/device.h"

struct kt_vk_debug_name {
    char text[64]; /* Its last byte is always 0. */
};

/* A VkBuffer. */
struct kt_vk_storage {
    VkDeviceSize bytes;
    bool on_host;
    bool stages; /* Its only use is as the source of copies, or as their target. */
};

/* Each of these starts with its name. */
struct kt_vk_image {
    struct kt_vk_debug_name name;
    VkFormat format;
    VkExtent3D extent;
    uint32_t levels, layers, samples;
    bool on_host, in_swapchain;
};

struct kt_vk_view {
    struct kt_vk_debug_name name;
    VkImage image;
    VkFormat format;
    uint32_t level;
};

struct kt_vk_framebuffer {
    struct kt_vk_debug_name name;
    uint32_t layers, view_count; /* An imageless one has no views. */
    VkImageView views[];
};

struct kt_vk_render_pass {
    struct kt_vk_debug_name name;
    uint32_t view_mask; /* Of all its subpasses. */
};

void kt_vk_memory_add(struct kt_vk_device *device, VkDeviceMemory handle,
                      const VkMemoryAllocateInfo *info);
void kt_vk_storage_add(struct kt_vk_device *device, VkBuffer handle,
                       const VkBufferCreateInfo *info);
void kt_vk_storage_bind(struct kt_vk_device *device, VkBuffer handle, VkDeviceMemory memory);
void kt_vk_image_add(struct kt_vk_device *device, VkImage handle, const VkImageCreateInfo *info);
void kt_vk_image_bind(struct kt_vk_device *device, VkImage handle, VkDeviceMemory memory);
void kt_vk_view_add(struct kt_vk_device *device, VkImageView handle,
                    const VkImageViewCreateInfo *info);
void kt_vk_framebuffer_add(struct kt_vk_device *device, VkFramebuffer handle,
                           const VkFramebufferCreateInfo *info);
void kt_vk_render_pass_add(struct kt_vk_device *device, VkRenderPass handle,
                           const VkRenderPassCreateInfo *info);
void kt_vk_render_pass2_add(struct kt_vk_device *device, VkRenderPass handle,
                            const VkRenderPassCreateInfo2 *info);
void kt_vk_swapchain_add(struct kt_vk_device *device, VkSwapchainKHR handle,
                         const VkSwapchainCreateInfoKHR *info);
void kt_vk_swapchain_add_images(struct kt_vk_device *device, VkSwapchainKHR handle,
                                const VkImage *images, uint32_t count);

/* NULL for a handle that is unknown. Valid until the program destroys the object. */
#define KT_VK_RESOURCE(device, kind, handle) \
    kt_map_get(&(device)->resources[kind], KT_VK_KEY(handle))

VkExtent3D kt_vk_image_extent(const struct kt_vk_image *image, uint32_t level);

/* It ignores other types of object, and handles that it does not know. The name may be NULL. */
void kt_vk_resource_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                         const char *name);
void kt_vk_resource_forget(struct kt_vk_device *device, enum kt_vk_resource kind, uint64_t handle);

void kt_vk_resources_close(struct kt_vk_device *device);
