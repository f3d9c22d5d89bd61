/* A simultaneous-use buffer may run again before the host has read its slots. A relay is a small
 * submit of ktrace's own, right behind the program's, that moves one run's results to safety. */
#pragma once

#include "backend/vulkan/objects/recording.h"

struct kt_vk_relay {
    struct kt_vk_relay *next;
    atomic_bool taken; /* Whoever no longer needs the results clears it, on any thread. */
    uint32_t family;
    VkCommandPool pool; /* Its own, so that threads need no lock to record. */
    VkCommandBuffer commands;
    VkFence fence;
    bool submitted;
    struct kt_vk_recording *recording; /* A reference, which keeps the slots that it reads. */
    KT_VK_ARRAY(struct kt_vk_block *) blocks; /* One for each of the recording's ranges. */
};

/* Inside the program's submit call, which keeps other threads off the queue. Never waits for the
 * GPU. NULL when it could not be done. */
struct kt_vk_relay *kt_vk_relay_submit(struct kt_vk_recording *recording, VkQueue queue);

/* For the end of the device: the program has waited only for its own submits. */
void kt_vk_relays_wait(struct kt_vk_device *device);
void kt_vk_relays_close(struct kt_vk_device *device);
