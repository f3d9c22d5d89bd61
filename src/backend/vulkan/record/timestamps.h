/* The commands that ktrace adds to a buffer that is being recorded, outside any render pass. */
#pragma once

#include "backend/vulkan/record/buffers.h"
#include "core/live/focus.h"

/* A buffer that is recorded during a pause may run long after it. */
static inline bool kt_vk_may_time(const struct kt_vk_buffer *buffer)
{
    return (kt_recording() || !buffer->recording->one_time) && !buffer->cursor.obstacles;
}

/* For what is drawn before its row is known. Things whose keys collide are timed at a less apt
 * rate, but their weights are still right. */
struct kt_sampler *kt_vk_shared_sampler(uint64_t key);

/* Writes a timestamp, or shares the last one. Returns the index of the new timing, or KT_VK_LOST.
 * One of KT_VK_TIMES_COMMAND needs kt_vk_stamp_write() or kt_vk_stamp_end() after the command. */
uint32_t kt_vk_stamp_begin(struct kt_vk_buffer *buffer, enum kt_vk_timing_kind kind, double weight);
void kt_vk_stamp_write(struct kt_vk_buffer *buffer);
/* Also takes the host's time in the command, from the cursor's call_began_ns. */
void kt_vk_stamp_end(struct kt_vk_buffer *buffer);

/* A primary buffer may be timed whole. That starts at its first work and not at its beginning,
 * where it might yet resume a pass. These two keep errno. */
void kt_vk_stamps_first_work(struct kt_vk_buffer *buffer);
static inline void kt_vk_stamps_before_work(struct kt_vk_buffer *buffer)
{
    if (!buffer->recording->has_work)
        kt_vk_stamps_first_work(buffer);
}

/* For a buffer that holds part of a suspended pass. */
void kt_vk_stamps_give_up_whole(struct kt_vk_buffer *buffer);

/* At the buffer's end: closes its timing, and flushes. */
void kt_vk_stamps_finish(struct kt_vk_buffer *buffer);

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
