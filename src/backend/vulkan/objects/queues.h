/* What signals the end of each queue's latest submit, so that a wait for it is known to have left
 * the queue empty. Any thread. A race only makes the model of idle time a little less exact. */
#pragma once

#include "backend/vulkan/objects/calls.h"

#include <stdatomic.h>
#include <stdbool.h>

/* Any of these may be null. */
struct kt_vk_signals {
    VkFence fence;
    VkSemaphore timeline;
    uint64_t value;
};

/* Queues past these are not followed. */
struct kt_vk_queue_ends {
    struct kt_vk_queue_end {
        _Atomic(VkQueue) queue;
        _Atomic uint64_t fence, timeline, value;
    } queues[16];
};

void kt_vk_queue_ends_set(struct kt_vk_queue_ends *ends, VkQueue queue, struct kt_vk_signals last);

/* The queue that is empty once that fence or that value has been signalled, or NULL. */
VkQueue kt_vk_queue_ended_by(const struct kt_vk_queue_ends *ends, struct kt_vk_signals seen);
