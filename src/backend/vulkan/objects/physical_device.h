/* Describes a physical device to the profile. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* The GPU's index in the profile, which is the same from every instance. */
uint32_t kt_vk_gpu_index(const struct kt_vk_instance *instance, VkPhysicalDevice physical,
                         const VkPhysicalDeviceProperties *properties);
