/* The program's waits and polls: the natural moments to read results, and time spent waiting. */
#pragma once

#include "backend/vulkan/objects/device.h"

/* A queue that a wait has left empty if it succeeded. NULL is none that ktrace knows of. */
#define KT_VK_ALL_QUEUES ((VkQueue)UINTPTR_MAX)

/* Around a call that may block. began_ns is what kt_vk_before_wait() returned. */
uint64_t kt_vk_before_wait(uint64_t timeout_ns);
void kt_vk_after_wait(const struct kt_vk_device *device, uint64_t began_ns, VkResult result,
                      VkQueue drained);

/* After a call that only asks. Nearly free when the answer is "not yet". */
void kt_vk_after_fence_poll(const struct kt_vk_device *device, VkResult result, VkFence fence);
void kt_vk_after_counter_poll(const struct kt_vk_device *device, VkResult result,
                              VkSemaphore semaphore, const uint64_t *value);

/* Makes a call of the driver's in which the host may be held up while the GPU has nothing to do: a
 * compile, an allocation, or a wait for the display. Its value is the call's. */
#define KT_VK_SLOW_CALL(device, name, ...)                                                       \
    (__extension__({                                                                             \
        struct kt_vk_slow_call call                                                              \
            __attribute__((cleanup(kt_vk_after_slow_call), unused)) = {"vk" #name, kt_now_ns()}; \
        (device)->next.name(__VA_ARGS__);                                                        \
    }))

struct kt_vk_slow_call {
    const char *name;
    uint64_t began_ns;
};
void kt_vk_after_slow_call(const struct kt_vk_slow_call *call);

void kt_vk_after_submit(const struct kt_vk_device *device, VkResult result);
void kt_vk_after_present(const struct kt_vk_device *device, VkResult result);
