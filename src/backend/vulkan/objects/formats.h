/* The sizes and names of image formats. */
#pragma once

#include "backend/vulkan/objects/calls.h"

/* The bytes of these texels in the given aspects, tightly packed. 0 for an unknown format. */
uint64_t kt_vk_format_bytes(VkFormat format, VkImageAspectFlags aspects, VkExtent3D extent);

/* Less "VK_FORMAT_". NULL for one that is seldom drawn to. */
const char *kt_vk_format_name(VkFormat format);
