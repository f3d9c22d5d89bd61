/* The program's waits and polls: the natural moments to read results, and time spent waiting. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* Around a call that may block. began_ns is what kt_vk_before_wait() returned. */
uint64_t kt_vk_before_wait(uint64_t timeout_ns);
void kt_vk_after_wait(const struct kt_vk_device *device, uint64_t began_ns, VkResult result);

/* After a call that only asks. Nearly free when the answer is "not yet". */
void kt_vk_after_poll(const struct kt_vk_device *device, VkResult result);
void kt_vk_after_counter_poll(const struct kt_vk_device *device, VkResult result,
                              VkSemaphore semaphore, const uint64_t *value);

void kt_vk_after_submit(const struct kt_vk_device *device, VkResult result);
void kt_vk_after_present(const struct kt_vk_device *device, VkResult result);
