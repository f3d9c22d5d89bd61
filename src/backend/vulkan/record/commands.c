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

/* In a known dispatch. No device allows so many workgroups. */
static const uint32_t indirect_grid[3] = {UINT32_MAX, UINT32_MAX, UINT32_MAX};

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

static struct kt_vk_command *add_dispatch_command(struct kt_vk_buffer *buffer)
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
    recording->launches++;
    recording->notes |= buffer->cursor.obstacles;
    return command;
}

/* A small dispatch could have run wholly beside its neighbours, a large one only at its ends. */
static float overlap_cost_of(const struct kt_vk_buffer *buffer, const struct kt_dims *dims)
{
    float threads = 1;

    if (buffer->device->is_cpu)
        return 0;
    for (int i = 0; i < 3; i++)
        threads *= (float)dims->grid[i] * (float)dims->block[i];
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

static KT_RARE uint32_t start_timing(struct kt_vk_buffer *buffer, float overlap_cost, double weight)
{
    struct kt_vk_cursor *cursor = &buffer->cursor;
    uint64_t began_ns = kt_now_ns();

    isolate(buffer);
    cursor->overlap_cost = overlap_cost;
    uint32_t timing = kt_vk_stamp_begin(buffer, KT_VK_TIMES_COMMAND, weight);
    if (timing != KT_VK_LOST && cursor->dispatch_running)
        buffer->recording->timings.items[timing].overlap_cost = cursor->overlap_cost;
    cursor->call_began_ns = kt_now_ns();
    kt_budget_charge((double)(cursor->call_began_ns - began_ns), 0);
    return timing;
}

/* Returns the row, and fills in the dims. */
static struct kt_kernel *look_up(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                                 const uint32_t *grid, struct kt_dims *dims)
{
    struct kt_vk_pipeline *pipeline = kt_vk_pipeline_find(buffer->device, buffer->cursor.compute);

    /* A pipeline's first run is its warm-up, unless the grid is empty. */
    if (!grid || (grid[0] && grid[1] && grid[2]))
        kt_vk_recording_watch_first_run(buffer->recording, command, pipeline);
    *dims = dims_of(pipeline, grid);
    return kt_shader_kernel(pipeline ? pipeline->shader : NULL, buffer->device->index);
}

/* Gives the command its shape, and keeps that for next time unless it may yet change. */
static KT_APART void learn(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                           const uint32_t *grid, struct kt_vk_known_dispatch *known)
{
    const struct kt_vk_cursor *cursor = &buffer->cursor;
    uint32_t pipeline_changes = buffer->device->pipeline_changes;
    struct kt_dims dims;
    struct kt_kernel *kernel = look_up(buffer, command, grid, &dims);
    struct kt_shape *shape = kt_shape_get(kernel, &dims);
    struct kt_shape *variant = kt_shape_variant(shape, cursor->history);

    command->shape = variant ? variant : shape;
    *known = (struct kt_vk_known_dispatch){
        .pipeline = cursor->compute,
        .history = cursor->history,
        .pipeline_changes = pipeline_changes,
        .shape = command->cold_pipeline ? NULL : variant,
        .overlap_cost = overlap_cost_of(buffer, &dims),
        .in_history = (uint8_t)kt_history_after(0, (uintptr_t)shape),
    };
    memcpy(known->grid, grid ? grid : indirect_grid, sizeof known->grid);
}

/* Gives the command its shape. Returns what it would cost to take its overlap away. */
static float find_shape(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                        const uint32_t *grid)
{
    struct kt_vk_cursor *cursor = &buffer->cursor;
    const uint32_t *size = grid ? grid : indirect_grid;
    uint64_t key = cursor->history * UINT64_C(0xd6e8feb86659fd93) + cursor->compute + size[0] +
                   ((uint64_t)size[1] << 16) + ((uint64_t)size[2] << 28);
    struct kt_vk_known_dispatch *known =
        &buffer->pool->known_dispatches[key * UINT64_C(0x9e3779b97f4a7c15) >> 56];

    if (known->shape && known->pipeline == cursor->compute && known->history == cursor->history &&
        known->grid[0] == size[0] && known->grid[1] == size[1] && known->grid[2] == size[2] &&
        known->pipeline_changes == buffer->device->pipeline_changes)
        command->shape = known->shape;
    else
        learn(buffer, command, grid, known);
    cursor->history = cursor->history << 8 | known->in_history;
    return known->overlap_cost;
}

static uint32_t time_if_sampled(struct kt_vk_buffer *buffer, struct kt_shape *shape,
                                float overlap_cost)
{
    struct kt_sampler *sampler = kt_shape_sampler(shape);
    double cost_ns = kt_vk_stamps_next_cost_ns(buffer);
    if (buffer->cursor.dispatch_running)
        cost_ns += sampler->duration_ns * overlap_cost;

    double weight = kt_budget_draw(sampler, cost_ns);
    return weight > 0 ? start_timing(buffer, overlap_cost, weight) : KT_VK_UNTIMED;
}

static KT_APART void add_to_group(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                                  const uint32_t *grid, bool may_time)
{
    struct kt_dims dims;
    struct kt_kernel *kernel = look_up(buffer, command, grid, &dims);
    kt_vk_group_add(buffer, kernel, &dims, may_time);
}

KT_HOT bool kt_vk_on_dispatch(struct kt_vk_buffer *buffer, const uint32_t *grid)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return false;

    struct kt_vk_cursor *cursor = &buffer->cursor;
    bool may_time = kt_vk_may_time(buffer) && !buffer->pass.is_open;
    kt_vk_stamps_before_work(buffer);
    struct kt_vk_command *command = add_dispatch_command(buffer);

    if (command && buffer->device->keeps_overlap) {
        add_to_group(buffer, command, grid, may_time);
    } else if (command) {
        float overlap_cost = find_shape(buffer, command, grid);
        if (may_time)
            command->timing = time_if_sampled(buffer, command->shape, overlap_cost);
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
                                           .in_timed_operation = cursor->in_timed_operation};
    if (!kt_vk_is_followed(secondary))
        return;
    kt_vk_recording_append(buffer->recording, secondary->recording,
                           kt_vk_stamps_copy_secondary(buffer, secondary->recording));
    kt_vk_pass_saw_secondary(buffer, secondary);
}
