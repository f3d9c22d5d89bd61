#include "backend/vulkan/record/commands.h"

#include "backend/attribution/site.h"
#include "backend/vulkan/naming/rows.h"
#include "backend/vulkan/objects/labels.h"
#include "backend/vulkan/record/groups.h"
#include "backend/vulkan/record/passes.h"
#include "backend/vulkan/record/timestamps.h"
#include "core/live/record.h"

#include <string.h>

/* The stages that cover a dispatch: as a barrier's source, and as its target. */
#define AFTER_DISPATCHES                                                         \
    (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | \
     VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT)
#define BEFORE_DISPATCHES                                                        \
    (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | \
     VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT | VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT)

/* About how many threads a large GPU runs at once. */
#define THREADS_AT_ONCE 262144.0f

bool kt_vk_has_stamps(const struct kt_vk_buffer *buffer)
{
    return kt_vk_is_followed(buffer) && buffer->recording->ranges.count;
}

static struct kt_dims dims_of(const struct kt_vk_pipeline *pipeline, const uint32_t *grid)
{
    struct kt_dims dims = {.flags = grid ? 0 : KT_SHAPE_INDIRECT};
    if (grid)
        memcpy(dims.grid, grid, sizeof dims.grid);
    if (pipeline)
        memcpy(dims.block, pipeline->local_size, sizeof dims.block);
    return dims;
}

static struct kt_vk_command *add_dispatch_command(struct kt_vk_buffer *buffer, const uint32_t *grid)
{
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_work work;

    if (!KT_VK_RESERVE(recording->commands, 1)) {
        kt_vk_note_uncounted();
        return NULL;
    }
    struct kt_vk_command *command = &recording->commands.items[recording->commands.count++];
    *command = (struct kt_vk_command){.kind = KT_VK_DISPATCH,
                                      .site = kt_site_take(&work),
                                      .timing = KT_VK_UNTIMED,
                                      .data = recording->data.count};
    if (command->site.level && !kt_vk_recording_store(recording, &work, sizeof work))
        command->site.level = KT_LEVEL_UNDECLARED;
    /* A pipeline's first run is its warm-up, unless the grid is empty. */
    if (!grid || (grid[0] && grid[1] && grid[2]))
        kt_vk_recording_watch_first_run(recording, command, buffer->cursor.pipeline);
    recording->launches++;
    recording->notes |= buffer->cursor.obstacles;
    return command;
}

/* A small dispatch could have run wholly beside its neighbours, a large one only at its ends. */
static float overlap_cost_of(const struct kt_vk_buffer *buffer, const uint32_t *grid)
{
    const struct kt_vk_pipeline *pipeline = buffer->cursor.pipeline;
    float threads = 1;

    if (buffer->device->is_cpu)
        return 0;
    for (int i = 0; grid && pipeline && i < 3; i++)
        threads *= (float)grid[i] * (float)pipeline->local_size[i];
    return threads > THREADS_AT_ONCE ? THREADS_AT_ONCE / threads : 1;
}

/* Holds the coming dispatch back until all before it is done. */
static void isolate(struct kt_vk_buffer *buffer)
{
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_cursor *cursor = &buffer->cursor;

    if (cursor->dispatch_running || cursor->other_work_running)
        kt_vk_stamps_isolate(buffer);
    if (cursor->dispatch_running && cursor->timed_last)
        recording->timings.items[recording->timings.count - 1].overlap_cost = cursor->overlap_cost;
    recording->overlaps_lost += cursor->dispatch_running;
    cursor->other_work_running = false;
}

static KT_RARE uint32_t start_timing(struct kt_vk_buffer *buffer, const uint32_t *grid,
                                     double weight)
{
    struct kt_vk_cursor *cursor = &buffer->cursor;
    uint64_t began_ns = kt_now_ns();

    isolate(buffer);
    cursor->overlap_cost = overlap_cost_of(buffer, grid);
    uint32_t timing = kt_vk_stamp_begin(buffer, KT_VK_TIMES_COMMAND, weight);
    if (timing != KT_VK_LOST && cursor->dispatch_running)
        buffer->recording->timings.items[timing].overlap_cost = cursor->overlap_cost;
    cursor->call_began_ns = kt_now_ns();
    kt_budget_charge((double)(cursor->call_began_ns - began_ns), 0);
    return timing;
}

static struct kt_shape *find_shape(struct kt_vk_buffer *buffer, struct kt_kernel *kernel,
                                   const uint32_t *grid)
{
    struct kt_vk_pool *pool = buffer->pool;
    struct kt_vk_known_shape *known = NULL;

    if (grid) {
        uint64_t key =
            (uintptr_t)kernel + grid[0] + ((uint64_t)grid[1] << 16) + ((uint64_t)grid[2] << 28);
        known = &pool->known_shapes[(key * UINT64_C(0x9e3779b97f4a7c15) >> 56) %
                                    KT_LENGTH(pool->known_shapes)];
        if (known->kernel == kernel && known->grid[0] == grid[0] && known->grid[1] == grid[1] &&
            known->grid[2] == grid[2])
            return known->shape;
    }

    struct kt_dims dims = dims_of(buffer->cursor.pipeline, grid);
    struct kt_shape *shape = kt_shape_get(kernel, &dims);
    if (known)
        *known = (struct kt_vk_known_shape){kernel, shape, {grid[0], grid[1], grid[2]}};
    return shape;
}

static struct kt_shape *variant_of(struct kt_vk_cursor *cursor, struct kt_shape *shape)
{
    struct kt_shape *variant = kt_shape_variant(shape, cursor->history);
    cursor->history = kt_history_after(cursor->history, (uintptr_t)shape);
    return variant ? variant : shape;
}

static uint32_t time_if_sampled(struct kt_vk_buffer *buffer, struct kt_shape *shape,
                                const uint32_t *grid)
{
    struct kt_sampler *sampler = kt_shape_sampler(shape);
    double cost_ns = kt_vk_stamps_next_cost_ns(buffer);
    if (buffer->cursor.dispatch_running)
        cost_ns += sampler->duration_ns * overlap_cost_of(buffer, grid);

    double weight = kt_budget_draw(sampler, cost_ns);
    return weight > 0 ? start_timing(buffer, grid, weight) : KT_VK_UNTIMED;
}

KT_HOT bool kt_vk_on_dispatch(struct kt_vk_buffer *buffer, const uint32_t *grid)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return false;

    struct kt_vk_cursor *cursor = &buffer->cursor;
    bool may_time = kt_vk_may_time(buffer) && !buffer->pass.is_open;
    kt_vk_stamps_before_work(buffer);
    struct kt_vk_command *command = add_dispatch_command(buffer, grid);
    struct kt_kernel *kernel =
        kt_shader_kernel(cursor->pipeline ? cursor->pipeline->shader : NULL, buffer->device->index);

    if (command && buffer->device->keeps_overlap) {
        struct kt_dims dims = dims_of(cursor->pipeline, grid);
        kt_vk_group_add(buffer, kernel, &dims, may_time);
    } else if (command) {
        command->shape = variant_of(cursor, find_shape(buffer, kernel, grid));
        if (may_time)
            command->timing = time_if_sampled(buffer, command->shape, grid);
        if (command->timing == KT_VK_UNTIMED && cursor->timed_last && cursor->dispatch_running)
            isolate(buffer);
    }
    cursor->at_stamp = false;
    cursor->dispatch_running = true;
    cursor->after_last = 0;
    cursor->timed_last = command && command->timing < KT_VK_LOST;
    return cursor->timed_last;
}

void kt_vk_after_dispatch(struct kt_vk_buffer *buffer)
{
    KT_KEEP_ERRNO;
    kt_vk_stamp_end(buffer);
}

void kt_vk_on_barrier(struct kt_vk_buffer *buffer, VkPipelineStageFlags2 source,
                      VkPipelineStageFlags2 target, bool changes_layout)
{
    if (!kt_vk_is_followed(buffer) || buffer->pass.is_open)
        return;

    struct kt_vk_cursor *cursor = &buffer->cursor;
    kt_vk_stamps_before_work(buffer);
    /* Barriers chain: compute to transfer and then transfer to compute also orders dispatches. */
    if (source & (AFTER_DISPATCHES | cursor->after_last)) {
        kt_vk_group_close(buffer);
        cursor->after_last |= target;
    }
    if (cursor->after_last & BEFORE_DISPATCHES)
        cursor->dispatch_running = false;
    if (target & BEFORE_DISPATCHES)
        cursor->other_work_running = false;
    if (changes_layout)
        cursor->at_stamp = false;
}

void kt_vk_on_dependency(struct kt_vk_buffer *buffer, const VkDependencyInfo *info)
{
    for (uint32_t i = 0; i < info->memoryBarrierCount; i++)
        kt_vk_on_barrier(buffer, info->pMemoryBarriers[i].srcStageMask,
                         info->pMemoryBarriers[i].dstStageMask, false);
    for (uint32_t i = 0; i < info->bufferMemoryBarrierCount; i++)
        kt_vk_on_barrier(buffer, info->pBufferMemoryBarriers[i].srcStageMask,
                         info->pBufferMemoryBarriers[i].dstStageMask, false);
    for (uint32_t i = 0; i < info->imageMemoryBarrierCount; i++) {
        const VkImageMemoryBarrier2 *image = &info->pImageMemoryBarriers[i];
        kt_vk_on_barrier(buffer, image->srcStageMask, image->dstStageMask,
                         image->oldLayout != image->newLayout);
    }
}

void kt_vk_on_end(struct kt_vk_buffer *buffer)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return;
    /* A command that is newer than ktrace may have ended it. */
    kt_vk_after_pass(buffer);
    kt_vk_group_close(buffer);
    kt_vk_stamps_finish(buffer);
}

void kt_vk_on_work(struct kt_vk_buffer *buffer, enum kt_vk_work work)
{
    if (!kt_vk_is_followed(buffer))
        return;

    /* A query or a condition may come ahead of a pass that resumes, so they start no timing. */
    if (work == KT_VK_WORK_EVENT_WAIT) {
        kt_vk_stamps_before_work(buffer);
        kt_vk_group_close(buffer);
    }
    if (work == KT_VK_WORK_CONDITION)
        buffer->recording->notes |= 1 << KT_VK_CONDITIONAL;
    buffer->cursor.at_stamp = false;
}

void kt_vk_on_label(struct kt_vk_buffer *buffer, enum kt_vk_command_kind kind, const char *name)
{
    if (!kt_vk_is_followed(buffer))
        return;

    KT_KEEP_ERRNO;
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_command command = {
        .kind = kind, .timing = KT_VK_UNTIMED, .data = recording->data.count};

    if (!KT_VK_RESERVE(recording->commands, 1) ||
        !kt_vk_recording_store(recording, name, name ? strnlen(name, KT_VK_LABEL_BYTES) : 0) ||
        !kt_vk_recording_store(recording, "", 1))
        return;
    recording->commands.items[recording->commands.count++] = command;
    recording->has_labels = true;
    kt_vk_group_saw_label(buffer, kind == KT_VK_LABEL_BEGIN ? 1 : -1);
    kt_vk_pass_saw_label(buffer, kind == KT_VK_LABEL_BEGIN ? 1 : -1);
}

void kt_vk_on_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return;
    kt_vk_group_close(buffer);
    if (!kt_vk_is_followed(secondary) || secondary->recording->has_split_passes) {
        kt_vk_stamps_give_up_whole(buffer);
        if (!buffer->pass.is_open)
            kt_vk_stamps_flush(buffer);
    } else if (secondary->recording->has_work) {
        kt_vk_stamps_before_work(buffer);
    }
}

void kt_vk_after_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return;

    const struct kt_vk_cursor *cursor = &buffer->cursor;
    buffer->cursor = (struct kt_vk_cursor){.drawing = cursor->drawing,
                                           .obstacles = cursor->obstacles,
                                           .other_work_running = true,
                                           .in_timed_operation = cursor->in_timed_operation,
                                           .call_began_ns = cursor->call_began_ns};
    if (!kt_vk_is_followed(secondary))
        return;
    kt_vk_recording_append(buffer->recording, secondary->recording,
                           kt_vk_stamps_copy_secondary(buffer, secondary->recording));
    kt_vk_pass_saw_secondary(buffer, secondary);
}
