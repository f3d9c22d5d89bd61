/* Counts what a submit call runs. Begin, add each command buffer in order, forward the call, and
 * end. The counting comes last, while the GPU is already at work. */
#pragma once

#include "backend/vulkan/record/replay.h"

struct kt_vk_submitted {
    struct kt_vk_recording *recording; /* A reference. */
    struct kt_vk_run *run;             /* NULL when nothing in it will be read. */
};

/* Lives on the submitting thread's stack. */
struct kt_vk_submit {
    struct kt_vk_device *device;
    VkQueue queue;
    enum { KT_VK_UNDECIDED, KT_VK_COUNTING, KT_VK_PAUSED } mode;
    uint64_t launches;
    uint64_t began_ns;            /* When its work could begin; 0 for when the call returns. */
    uint64_t forwarded_ns;        /* 0 when nothing is timed. */
    struct kt_vk_signals signals; /* The caller adds a timeline that the last batch signals. */
    struct kt_vk_suspended_pass suspended;
    size_t count, capacity;
    struct kt_vk_submitted *buffers, few[16];
};

void kt_vk_submit_begin(struct kt_vk_submit *submit, VkQueue queue, size_t buffer_count,
                        VkFence fence);
void kt_vk_submit_add(struct kt_vk_submit *submit, VkCommandBuffer handle);
void kt_vk_submit_end(struct kt_vk_submit *submit, VkResult result);
