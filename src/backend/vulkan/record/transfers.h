/* Copies and fills. Call one of these before forwarding the command, and kt_vk_operation_end()
 * after. All accept a NULL buffer. */
#pragma once

#include "backend/vulkan/record/buffers.h"

/* What a copy reads or writes. With neither, it is data that came with the command. */
struct kt_vk_end {
    VkBuffer buffer;
    VkImage image;
};

void kt_vk_on_copy(struct kt_vk_buffer *buffer, enum kt_vk_transfer transfer, struct kt_vk_end from,
                   struct kt_vk_end to, uint64_t bytes);

/* The bytes in one region of the image; 0 if ktrace does not know the image. */
uint64_t kt_vk_region_bytes(struct kt_vk_buffer *buffer, VkImage handle,
                            const VkImageSubresourceLayers *part, VkExtent3D extent);
VkExtent3D kt_vk_extent_between(const VkOffset3D corners[2]);

void kt_vk_on_fill(struct kt_vk_buffer *buffer, VkBuffer target, VkDeviceSize offset,
                   VkDeviceSize bytes);
void kt_vk_on_clear(struct kt_vk_buffer *buffer, VkImage target, uint32_t count,
                    const VkImageSubresourceRange *ranges);
