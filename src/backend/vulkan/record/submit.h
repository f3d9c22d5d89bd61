/* Counts what a submit call runs. Begin, add each command buffer in order, forward the call, and
 * end. The counting comes last, while the GPU is already at work. */
#pragma once

#include "backend/vulkan/objects/recording.h"

struct kt_vk_submitted {
    struct kt_vk_recording *recording; /* A reference. */
    struct kt_vk_run *run;             /* NULL when nothing in it will be read. */
};

/* Lives on the submitting thread's stack. */
struct kt_vk_submit {
    struct kt_vk_device *device;
    VkQueue queue;
    enum { KT_VK_UNDECIDED, KT_VK_COUNTING, KT_VK_PAUSED } mode;
    uint64_t dispatches;
    uint64_t forwarded_ns; /* 0 when nothing is timed. */
    size_t count, capacity;
    struct kt_vk_submitted *buffers, few[16];
};

void kt_vk_submit_begin(struct kt_vk_submit *submit, VkQueue queue, size_t buffer_count);
void kt_vk_submit_add(struct kt_vk_submit *submit, VkCommandBuffer handle);
void kt_vk_submit_end(struct kt_vk_submit *submit, VkResult result);
