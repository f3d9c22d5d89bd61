/* A simultaneous-use buffer may run again before the host has read its slots. A relay is a small
 * submit of ktrace's own, right behind the program's, that moves one run's results to safety. */
#pragma once

#include "backend/vulkan/objects/recording.h"

struct kt_vk_relay;

/* Inside the program's submit call, which keeps other threads off the queue. Never waits for the
 * GPU. NULL when it could not be done. */
struct kt_vk_relay *kt_vk_relay_submit(struct kt_vk_recording *recording, VkQueue queue);

/* Where the results of the recording's span will be. */
const struct kt_vk_block *kt_vk_relay_block(const struct kt_vk_relay *relay, uint32_t span);

/* Any thread. The results are no longer wanted. Accepts NULL. */
void kt_vk_relay_done(struct kt_vk_relay *relay);

/* For the end of the device: the program has waited only for its own submits. */
void kt_vk_relays_wait(struct kt_vk_device *device);
void kt_vk_relays_close(struct kt_vk_device *device);
