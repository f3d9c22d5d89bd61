#include "backend/vulkan/record/transfers.h"

#include "backend/vulkan/objects/formats.h"
#include "backend/vulkan/objects/resources.h"
#include "backend/vulkan/record/operations.h"
#include "core/live/kernels.h"

#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    enum kt_kind kind;
    bool names_direction; /* Those that seldom leave the device say so only when they do. */
} transfers[KT_VK_TRANSFER_COUNT] = {
    [KT_VK_COPY_BUFFER] = {"copy buffer", KT_KIND_COPY, true},
    [KT_VK_COPY_IMAGE] = {"copy image", KT_KIND_COPY, true},
    [KT_VK_COPY_TO_IMAGE] = {"copy buffer to image", KT_KIND_COPY, true},
    [KT_VK_COPY_TO_BUFFER] = {"copy image to buffer", KT_KIND_COPY, true},
    [KT_VK_UPDATE_BUFFER] = {"update buffer", KT_KIND_COPY, true},
    [KT_VK_BLIT_IMAGE] = {"blit image", KT_KIND_COPY},
    [KT_VK_RESOLVE_IMAGE] = {"resolve image", KT_KIND_COPY},
    [KT_VK_FILL_BUFFER] = {"fill buffer", KT_KIND_FILL},
    [KT_VK_CLEAR_IMAGE] = {"clear image", KT_KIND_FILL},
};

static KT_RARE struct kt_kernel *find_row(const struct kt_vk_device *device,
                                          enum kt_vk_transfer transfer, enum kt_direction direction)
{
    struct kt_kernel_key key = {KT_API_VULKAN, transfers[transfer].kind, device->index,
                                transfers[transfer].name, .route = {direction}};
    char name[64];

    if (key.kind == KT_KIND_COPY &&
        (transfers[transfer].names_direction || direction != KT_DEVICE_TO_DEVICE)) {
        snprintf(name, sizeof name, "%s, %s", key.symbol,
                 direction ? kt_direction_names[direction] : "host-to-host");
        key.symbol = name;
    }
    return kt_kernel_get(&key);
}

static void add(struct kt_vk_buffer *buffer, enum kt_vk_transfer transfer,
                enum kt_direction direction, uint64_t bytes)
{
    KT_KEEP_ERRNO;
    struct kt_kernel *row = buffer->device->transfer_rows[transfer][direction];
    if (!row)
        buffer->device->transfer_rows[transfer][direction] = row =
            find_row(buffer->device, transfer, direction);
    kt_vk_operation_run(buffer, row, kt_dims_of_bytes(bytes), bytes, NULL);
}

static bool is_on_host(struct kt_vk_device *device, struct kt_vk_end end)
{
    if (end.image) {
        const struct kt_vk_image *image = KT_VK_RESOURCE(device, KT_VK_IMAGE, end.image);
        return image && image->on_host;
    }
    const struct kt_vk_storage *storage = KT_VK_RESOURCE(device, KT_VK_STORAGE, end.buffer);
    return storage ? storage->on_host : !end.buffer;
}

void kt_vk_on_copy(struct kt_vk_buffer *buffer, enum kt_vk_transfer transfer, struct kt_vk_end from,
                   struct kt_vk_end to, uint64_t bytes)
{
    static const enum kt_direction directions[2][2] = {{KT_DEVICE_TO_DEVICE, KT_DEVICE_TO_HOST},
                                                       {KT_HOST_TO_DEVICE, KT_DIRECTION_NONE}};
    if (kt_vk_is_followed(buffer))
        add(buffer, transfer,
            directions[is_on_host(buffer->device, from)][is_on_host(buffer->device, to)], bytes);
}

/* A count of levels or layers may be the one that stands for all that remain. */
static uint32_t count_from(uint32_t first, uint32_t count, uint32_t all)
{
    uint32_t remaining = first < all ? all - first : 0;
    return count < remaining ? count : remaining;
}

static const struct kt_vk_image *image_of(struct kt_vk_buffer *buffer, VkImage handle)
{
    return buffer ? KT_VK_RESOURCE(buffer->device, KT_VK_IMAGE, handle) : NULL;
}

static uint64_t bytes_in(const struct kt_vk_image *image, const VkImageSubresourceLayers *part,
                         VkExtent3D extent)
{
    return kt_vk_format_bytes(image->format, part->aspectMask, extent) * image->samples *
           count_from(part->baseArrayLayer, part->layerCount, image->layers);
}

uint64_t kt_vk_region_bytes(struct kt_vk_buffer *buffer, VkImage handle,
                            const VkImageSubresourceLayers *part, VkExtent3D extent)
{
    const struct kt_vk_image *image = image_of(buffer, handle);
    if (!image)
        return 0;
    /* A copy from layers to a volume gives their number as its depth too. */
    if (image->extent.depth == 1)
        extent.depth = 1;
    return bytes_in(image, part, extent);
}

VkExtent3D kt_vk_extent_between(const VkOffset3D corners[2])
{
    return (VkExtent3D){(uint32_t)abs(corners[1].x - corners[0].x),
                        (uint32_t)abs(corners[1].y - corners[0].y),
                        (uint32_t)abs(corners[1].z - corners[0].z)};
}

void kt_vk_on_fill(struct kt_vk_buffer *buffer, VkBuffer target, VkDeviceSize offset,
                   VkDeviceSize bytes)
{
    if (!kt_vk_is_followed(buffer))
        return;
    if (bytes == VK_WHOLE_SIZE) {
        const struct kt_vk_storage *storage = KT_VK_RESOURCE(buffer->device, KT_VK_STORAGE, target);
        bytes = storage ? (storage->bytes - offset) / 4 * 4 : 0;
    }
    add(buffer, KT_VK_FILL_BUFFER, KT_DIRECTION_NONE, bytes);
}

void kt_vk_on_clear(struct kt_vk_buffer *buffer, VkImage target, uint32_t count,
                    const VkImageSubresourceRange *ranges)
{
    const struct kt_vk_image *image = image_of(buffer, target);
    uint64_t bytes = 0;

    for (uint32_t i = 0; image && i < count; i++) {
        const VkImageSubresourceRange *range = &ranges[i];
        VkImageSubresourceLayers part = {range->aspectMask, 0, range->baseArrayLayer,
                                         range->layerCount};
        uint32_t levels = count_from(range->baseMipLevel, range->levelCount, image->levels);
        for (uint32_t level = 0; level < levels; level++)
            bytes += bytes_in(image, &part, kt_vk_image_extent(image, range->baseMipLevel + level));
    }
    if (kt_vk_is_followed(buffer))
        add(buffer, KT_VK_CLEAR_IMAGE, KT_DIRECTION_NONE, bytes);
}
