#include "backend/vulkan/objects/resources.h"

#include "core/model/notes.h"
#include "core/model/scope_name.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct swapchain {
    struct kt_vk_image image; /* What each of its images is like. */
    KT_VK_ARRAY(VkImage) images;
};

/* Keeps a copy of the record, with room after it. Returns that copy, or NULL. */
static void *add(struct kt_vk_device *device, enum kt_vk_resource kind, uint64_t handle,
                 const void *record, size_t bytes, size_t room)
{
    KT_KEEP_ERRNO;
    /* A driver may give one handle to objects that are alike. */
    if (KT_VK_RESOURCE(device, kind, handle))
        return NULL;
    void *copy = kt_vk_allocate(bytes + room);
    if (copy && kt_map_put(&device->resources[kind], handle, memcpy(copy, record, bytes)))
        return copy;
    free(copy);
    kt_note_no_memory();
    return NULL;
}

#define ADD(kind, record) add(device, kind, KT_VK_KEY(handle), &(record), sizeof(record), 0)

void kt_vk_memory_add(struct kt_vk_device *device, VkDeviceMemory handle,
                      const VkMemoryAllocateInfo *info)
{
    if (info->memoryTypeIndex < device->memory.memoryTypeCount)
        ADD(KT_VK_MEMORY, device->memory.memoryTypes[info->memoryTypeIndex]);
}

/* Memory may be both the device's own and visible to the host. On a card that is the card's.
 * Where the two share all memory, only what is there to stage copies counts as the host's. */
static bool is_on_host(struct kt_vk_device *device, VkDeviceMemory memory, bool stages)
{
    const VkMemoryType *type = KT_VK_RESOURCE(device, KT_VK_MEMORY, memory);
    if (!type || !(type->propertyFlags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT))
        return false;
    return !(type->propertyFlags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) ||
           (stages && !device->is_discrete);
}

void kt_vk_storage_add(struct kt_vk_device *device, VkBuffer handle, const VkBufferCreateInfo *info)
{
    struct kt_vk_storage storage = {info->size,
                                    .stages = info->usage == VK_BUFFER_USAGE_TRANSFER_SRC_BIT ||
                                              info->usage == VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    ADD(KT_VK_STORAGE, storage);
}

void kt_vk_storage_bind(struct kt_vk_device *device, VkBuffer handle, VkDeviceMemory memory)
{
    struct kt_vk_storage *storage = KT_VK_RESOURCE(device, KT_VK_STORAGE, handle);
    if (storage)
        storage->on_host = is_on_host(device, memory, storage->stages);
}

void kt_vk_image_add(struct kt_vk_device *device, VkImage handle, const VkImageCreateInfo *info)
{
    struct kt_vk_image image = {.format = info->format,
                                .extent = info->extent,
                                .levels = info->mipLevels,
                                .layers = info->arrayLayers,
                                .samples = info->samples};
    ADD(KT_VK_IMAGE, image);
}

void kt_vk_image_bind(struct kt_vk_device *device, VkImage handle, VkDeviceMemory memory)
{
    struct kt_vk_image *image = KT_VK_RESOURCE(device, KT_VK_IMAGE, handle);
    if (image)
        image->on_host = is_on_host(device, memory, false);
}

static uint32_t halve(uint32_t size, uint32_t times)
{
    return times < 32 && size >> times ? size >> times : 1;
}

VkExtent3D kt_vk_image_extent(const struct kt_vk_image *image, uint32_t level)
{
    return (VkExtent3D){halve(image->extent.width, level), halve(image->extent.height, level),
                        halve(image->extent.depth, level)};
}

void kt_vk_view_add(struct kt_vk_device *device, VkImageView handle,
                    const VkImageViewCreateInfo *info)
{
    struct kt_vk_view view = {
        .image = info->image, .format = info->format, .level = info->subresourceRange.baseMipLevel};
    ADD(KT_VK_VIEW, view);
}

void kt_vk_framebuffer_add(struct kt_vk_device *device, VkFramebuffer handle,
                           const VkFramebufferCreateInfo *info)
{
    uint32_t count = info->flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT ? 0 : info->attachmentCount;
    struct kt_vk_framebuffer start = {.layers = info->layers, count};
    struct kt_vk_framebuffer *framebuffer = add(device, KT_VK_FRAMEBUFFER, KT_VK_KEY(handle),
                                                &start, sizeof start, count * sizeof(VkImageView));
    for (uint32_t i = 0; framebuffer && i < count; i++)
        framebuffer->views[i] = info->pAttachments[i];
}

void kt_vk_render_pass_add(struct kt_vk_device *device, VkRenderPass handle,
                           const VkRenderPassCreateInfo *info)
{
    const VkRenderPassMultiviewCreateInfo *multiview =
        kt_vk_chain_find(info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
    struct kt_vk_render_pass pass = {0};
    for (uint32_t i = 0; multiview && i < multiview->subpassCount; i++)
        pass.view_mask |= multiview->pViewMasks[i];
    ADD(KT_VK_RENDER_PASS, pass);
}

void kt_vk_render_pass2_add(struct kt_vk_device *device, VkRenderPass handle,
                            const VkRenderPassCreateInfo2 *info)
{
    struct kt_vk_render_pass pass = {0};
    for (uint32_t i = 0; i < info->subpassCount; i++)
        pass.view_mask |= info->pSubpasses[i].viewMask;
    ADD(KT_VK_RENDER_PASS, pass);
}

void kt_vk_swapchain_add(struct kt_vk_device *device, VkSwapchainKHR handle,
                         const VkSwapchainCreateInfoKHR *info)
{
    struct swapchain swapchain = {{.format = info->imageFormat,
                                   .extent = {info->imageExtent.width, info->imageExtent.height, 1},
                                   .levels = 1,
                                   .layers = info->imageArrayLayers,
                                   .samples = 1,
                                   .in_swapchain = true}};
    ADD(KT_VK_SWAPCHAIN, swapchain);
}

void kt_vk_swapchain_add_images(struct kt_vk_device *device, VkSwapchainKHR handle,
                                const VkImage *images, uint32_t count)
{
    KT_KEEP_ERRNO;
    struct swapchain *swapchain = KT_VK_RESOURCE(device, KT_VK_SWAPCHAIN, handle);
    for (uint32_t i = 0; swapchain && i < count; i++)
        if (!KT_VK_RESOURCE(device, KT_VK_IMAGE, images[i]) &&
            KT_VK_RESERVE(swapchain->images, 1) &&
            add(device, KT_VK_IMAGE, KT_VK_KEY(images[i]), &swapchain->image,
                sizeof swapchain->image, 0))
            swapchain->images.items[swapchain->images.count++] = images[i];
}

/* A number in such a name tells nothing: it is an address, or which image's turn it is. */
static bool has_idle_numbers(struct kt_vk_device *device, VkObjectType type, const void *record,
                             const char *name)
{
    const struct kt_vk_image *image = type == VK_OBJECT_TYPE_IMAGE ? record : NULL;
    if (type == VK_OBJECT_TYPE_IMAGE_VIEW)
        image = KT_VK_RESOURCE(device, KT_VK_IMAGE, ((const struct kt_vk_view *)record)->image);
    return type == VK_OBJECT_TYPE_FRAMEBUFFER || (image && image->in_swapchain) ||
           strstr(name, " 0x");
}

void kt_vk_resource_name(struct kt_vk_device *device, VkObjectType type, uint64_t handle,
                         const char *name)
{
    static const struct {
        VkObjectType type;
        enum kt_vk_resource kind;
    } named[] = {{VK_OBJECT_TYPE_IMAGE, KT_VK_IMAGE},
                 {VK_OBJECT_TYPE_IMAGE_VIEW, KT_VK_VIEW},
                 {VK_OBJECT_TYPE_FRAMEBUFFER, KT_VK_FRAMEBUFFER},
                 {VK_OBJECT_TYPE_RENDER_PASS, KT_VK_RENDER_PASS}};
    struct kt_vk_debug_name *kept = NULL;
    struct kt_scope_name pattern;

    for (size_t i = 0; i < KT_LENGTH(named); i++)
        if (named[i].type == type)
            kept = KT_VK_RESOURCE(device, named[i].kind, handle);
    if (!kept)
        return;
    if (name && has_idle_numbers(device, type, kept, name) &&
        kt_scope_pattern(&pattern, name, strlen(name)))
        name = pattern.text;
    snprintf(kept->text, sizeof kept->text, "%.*s", (int)sizeof kept->text - 1, name ? name : "");
}

static void free_swapchain(void *value)
{
    struct swapchain *swapchain = value;
    free(swapchain->images.items);
    free(swapchain);
}

void kt_vk_resource_forget(struct kt_vk_device *device, enum kt_vk_resource kind, uint64_t handle)
{
    KT_KEEP_ERRNO;
    void *record = kt_map_remove(&device->resources[kind], handle);
    if (!record || kind != KT_VK_SWAPCHAIN) {
        free(record);
        return;
    }

    struct swapchain *swapchain = record;
    for (uint32_t i = 0; i < swapchain->images.count; i++)
        free(kt_map_remove(&device->resources[KT_VK_IMAGE], KT_VK_KEY(swapchain->images.items[i])));
    free_swapchain(swapchain);
}

void kt_vk_resources_close(struct kt_vk_device *device)
{
    for (int kind = 0; kind < KT_VK_RESOURCE_COUNT; kind++)
        kt_map_free_all(&device->resources[kind], kind == KT_VK_SWAPCHAIN ? free_swapchain : free);
}
