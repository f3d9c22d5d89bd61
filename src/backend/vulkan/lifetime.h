/* Sets up and tears down every stage's part of a device. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* Starts profiling a new device, whose handle and `next` are filled in. */
void kt_vk_device_open(struct kt_vk_device *device, const struct kt_vk_instance *instance,
                       VkPhysicalDevice physical, const VkDeviceCreateInfo *info);

/* Takes the last readings and frees all that ktrace has on the device, before it is destroyed. */
void kt_vk_device_close(struct kt_vk_device *device);
