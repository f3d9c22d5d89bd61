#include "backend/vulkan/record/passes.h"

#include "backend/vulkan/objects/pipelines.h"
#include "backend/vulkan/record/groups.h"
#include "backend/vulkan/record/operations.h"
#include "backend/vulkan/record/timestamps.h"
#include "base/hash.h"
#include "core/live/kernels.h"

#include <string.h>

/* What following these costs the host, timed or not, with the caches that a program leaves. */
enum { PASS_COST_NS = 300, DRAW_COST_NS = 3 };

/* A pass is drawn before its pipelines are known, so its target and its place stand for it. */
static struct kt_sampler *sampler_for(struct kt_vk_buffer *buffer)
{
    uint64_t key = kt_hash(&buffer->pass.target, sizeof buffer->pass.target, 0);
    buffer->cursor.history = kt_history_after(buffer->cursor.history, key);
    return kt_vk_shared_sampler(key + buffer->cursor.history + buffer->pass.part.resumes);
}

static void start_timing(struct kt_vk_buffer *buffer, struct kt_vk_command *command)
{
    struct kt_sampler *sampler = sampler_for(buffer);
    bool suspends = buffer->pass.part.suspends;

    kt_vk_operation_begin(buffer, command, sampler,
                          suspends ? KT_VK_TIMES_START : KT_VK_TIMES_COMMAND);
    bool is_timed = command && command->timing < KT_VK_LOST;
    if (is_timed)
        buffer->recording->timings.items[command->timing].sampler = sampler;
    if (suspends) {
        buffer->pass.start = is_timed ? KT_VK_START_TIMED : KT_VK_START_UNTIMED;
        /* The buffer may end while the pass is suspended, when it is too late to copy. */
        kt_vk_stamps_flush(buffer);
    }
}

/* The target has been filled in. */
static void begin(struct kt_vk_buffer *buffer, VkRenderingFlags flags)
{
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_open_pass *pass = &buffer->pass;

    pass->part = (struct kt_vk_pass_part){
        .size = {pass->target.width, pass->target.height, pass->target.layers},
        .suspends = flags & VK_RENDERING_SUSPENDING_BIT,
        .resumes = flags & VK_RENDERING_RESUMING_BIT,
    };
    if (pass->part.suspends || pass->part.resumes) {
        kt_vk_stamps_give_up_whole(buffer);
        recording->has_split_passes = true;
        recording->ends_suspended = pass->part.suspends;
    }
    kt_vk_group_close(buffer);
    kt_vk_stamps_before_work(buffer);

    struct kt_vk_command *command =
        kt_vk_operation_add(buffer, KT_VK_PASS, &pass->part, sizeof pass->part);
    if (pass->part.resumes)
        recording->launches -= command != NULL;
    else
        start_timing(buffer, command);
    pass->is_open = command;
    pass->command = recording->commands.count - 1;
    pass->labels = (struct kt_vk_pass_labels){0};
    buffer->cursor.drawing = (struct kt_vk_drawing){.bound = buffer->cursor.drawing.bound};
}

void kt_vk_on_render_pass(struct kt_vk_buffer *buffer, const VkRenderPassBeginInfo *info)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return;
    kt_vk_after_pass(buffer);
    kt_vk_target_of_pass(&buffer->pass.target, buffer->device, info);
    begin(buffer, 0);
}

void kt_vk_on_rendering(struct kt_vk_buffer *buffer, const VkRenderingInfo *info)
{
    KT_KEEP_ERRNO;
    if (!kt_vk_is_followed(buffer))
        return;
    /* A command that is newer than ktrace may have ended the last one. */
    kt_vk_after_pass(buffer);
    kt_vk_target_of_rendering(&buffer->pass.target, buffer->device, info);
    begin(buffer, info->flags);
}

/* Where the pass began in another buffer, each end is drawn alone, and their weights multiply. */
static void time_end(struct kt_vk_buffer *buffer, struct kt_vk_command *command)
{
    struct kt_sampler *sampler = NULL;
    double weight = buffer->pass.start == KT_VK_START_TIMED;

    if (buffer->pass.start == KT_VK_START_ELSEWHERE && kt_vk_may_time(buffer)) {
        sampler = sampler_for(buffer);
        weight = kt_budget_draw(sampler, kt_vk_stamps_next_cost_ns(buffer));
    }
    buffer->pass.start = KT_VK_START_ELSEWHERE;
    buffer->cursor.other_work_running = true;
    if (weight == 0)
        return;

    uint64_t began_ns = kt_now_ns();
    command->timing = kt_vk_stamp_begin(buffer, KT_VK_TIMES_END, weight);
    if (command->timing != KT_VK_LOST)
        buffer->recording->timings.items[command->timing].sampler = sampler;
    kt_budget_charge((double)(kt_now_ns() - began_ns), 0);
}

/* A label that opens first thing in the pass and holds all its draws is as good as one around it.
 */
static void move_into_own_label(struct kt_vk_buffer *buffer, struct kt_vk_command *command)
{
    const struct kt_vk_pass_labels *labels = &buffer->pass.labels;

    if (labels->opened_first &&
        (!labels->first_closed || labels->draws_in_first == buffer->pass.part.draws)) {
        struct kt_vk_command pass = command[0];
        command[0] = command[1];
        command[1] = pass;
    }
}

void kt_vk_after_pass(struct kt_vk_buffer *buffer)
{
    if (!kt_vk_is_followed(buffer) || !buffer->pass.is_open)
        return;

    KT_KEEP_ERRNO;
    struct kt_vk_recording *recording = buffer->recording;
    struct kt_vk_pass_part *part = &buffer->pass.part;
    struct kt_vk_command *command = &recording->commands.items[buffer->pass.command];

    buffer->pass.is_open = false;
    /* The time since its beginning is the program's own, and no launch call's. */
    if (buffer->cursor.in_timed_operation)
        buffer->cursor.call_began_ns = kt_now_ns();
    kt_vk_operation_end(buffer);
    if (part->resumes && !part->suspends)
        time_end(buffer, command);

    struct kt_vk_pipeline *pipeline =
        kt_vk_pipeline_find(buffer->device, kt_vk_longest_run(&buffer->cursor.drawing).pipeline);
    part->draws = buffer->cursor.drawing.draws;
    part->description = kt_vk_target_describe(&buffer->pass.target, pipeline);
    memcpy(recording->data.items + command->data, part, sizeof *part);
    kt_vk_recording_watch_first_run(recording, command, pipeline);
    move_into_own_label(buffer, command);
    kt_budget_charge_fixed(PASS_COST_NS + (double)part->draws * DRAW_COST_NS);
    buffer->cursor.drawing = (struct kt_vk_drawing){.bound = buffer->cursor.drawing.bound};
}

void kt_vk_on_graphics_shader(struct kt_vk_buffer *buffer, VkShaderStageFlagBits stage,
                              VkShaderEXT shader)
{
    struct kt_vk_cursor *cursor = &buffer->cursor;

    if (stage == VK_SHADER_STAGE_FRAGMENT_BIT)
        cursor->fragment_shader = shader;
    else if (shader && (stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_MESH_BIT_NV)))
        cursor->geometry_shader = shader;
    kt_vk_on_graphics_bind(buffer, KT_VK_KEY(cursor->fragment_shader ? cursor->fragment_shader
                                                                     : cursor->geometry_shader));
}

void kt_vk_pass_saw_label(struct kt_vk_buffer *buffer, int change)
{
    struct kt_vk_pass_labels *labels = &buffer->pass.labels;
    uint32_t draws = buffer->cursor.drawing.draws;

    if (!buffer->pass.is_open)
        return;
    if (buffer->recording->commands.count == buffer->pass.command + 2)
        labels->opened_first = change > 0 && !draws;
    labels->depth += change;
    if (!labels->depth && !labels->first_closed) {
        labels->first_closed = true;
        labels->draws_in_first = draws;
    }
}

void kt_vk_pass_saw_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary)
{
    struct kt_vk_drawing *drawing = &buffer->cursor.drawing;
    struct kt_vk_draw_run run = kt_vk_longest_run(&secondary->cursor.drawing);

    kt_vk_on_graphics_bind(buffer, 0);
    if (run.draws > drawing->longest.draws)
        drawing->longest = run;
    drawing->draws += secondary->cursor.drawing.draws;
    drawing->draws_at_bind = drawing->draws;
    if (secondary->recording->has_split_passes) {
        buffer->recording->has_split_passes = true;
        buffer->recording->ends_suspended = secondary->recording->ends_suspended;
        buffer->pass.start = KT_VK_START_ELSEWHERE;
    }
}
