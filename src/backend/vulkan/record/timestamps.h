/* The commands that ktrace adds to a buffer that is being recorded, outside any render pass. */
#pragma once

#include "backend/vulkan/record/buffers.h"

/* Writes a starting timestamp, or shares the last one. Returns the index of the new timing, which
 * kt_vk_stamp_write() must follow, or KT_VK_LOST. */
uint32_t kt_vk_stamp_begin(struct kt_vk_buffer *buffer, double weight);
void kt_vk_stamp_write(struct kt_vk_buffer *buffer);

/* Makes later commands wait for all earlier ones. */
void kt_vk_stamps_isolate(struct kt_vk_buffer *buffer);

/* Copies the timestamps so far to the host. A secondary buffer leaves that to its primary. */
void kt_vk_stamps_flush(struct kt_vk_buffer *buffer);

/* Copies the timestamps of a secondary buffer that was just executed, before another run of it
 * overwrites them. Returns where its timings now start in this buffer's, or KT_VK_LOST. */
uint32_t kt_vk_stamps_copy_secondary(struct kt_vk_buffer *buffer,
                                     const struct kt_vk_recording *secondary);

/* About what one more timing in this buffer would add to the run. */
double kt_vk_stamps_next_cost_ns(const struct kt_vk_buffer *buffer);

/* What ktrace's commands take on the GPU in one run. */
double kt_vk_stamps_gpu_cost_ns(const struct kt_vk_recording *recording);
