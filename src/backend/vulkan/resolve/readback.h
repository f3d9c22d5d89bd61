/* A simultaneous-use buffer may run again before the host has read its slots. A readback is a
 * small submit, right behind the program's, that copies one run's results to blocks of its own. */
#pragma once

#include "backend/vulkan/objects/recording.h"

struct kt_vk_readback {
    struct kt_vk_readback *next;
    atomic_bool taken; /* Whoever no longer needs the results clears it, on any thread. */
    uint32_t family;
    VkCommandPool pool; /* Its own, so that threads need no lock to record. */
    VkCommandBuffer commands;
    VkFence fence;
    bool submitted;
    struct kt_vk_recording *recording; /* A reference, which keeps the slots that it reads. */
    KT_VK_ARRAY(struct kt_vk_block *) blocks; /* One for each of the recording's ranges. */
};

/* Call it inside the program's submit call, which keeps other threads off the queue. Never waits
 * for the GPU. NULL on failure. */
struct kt_vk_readback *kt_vk_readback_submit(struct kt_vk_recording *recording, VkQueue queue);

/* Call these before the device is destroyed: the program waited only for its own submits. */
void kt_vk_readbacks_wait(struct kt_vk_device *device);
void kt_vk_readbacks_close(struct kt_vk_device *device);
