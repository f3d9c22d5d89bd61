/* Render passes and their draws. A pass is timed whole, by timestamps outside it. Call these before
 * forwarding the command, unless they say otherwise. All accept a NULL buffer. */
#pragma once

#include "backend/vulkan/record/buffers.h"

void kt_vk_on_render_pass(struct kt_vk_buffer *buffer, const VkRenderPassBeginInfo *info);
void kt_vk_on_rendering(struct kt_vk_buffer *buffer, const VkRenderingInfo *info);

/* After forwarding the command that ends a pass. Does nothing if none is open. */
void kt_vk_after_pass(struct kt_vk_buffer *buffer);

static inline void kt_vk_on_draw(struct kt_vk_buffer *buffer)
{
    if (buffer)
        buffer->cursor.drawing.draws++;
}

/* The run that the bound pipeline has had since it was bound, if that is the longest. */
static inline struct kt_vk_draw_run kt_vk_longest_run(const struct kt_vk_drawing *drawing)
{
    uint32_t draws = drawing->draws - drawing->draws_at_bind;
    return draws > drawing->longest.draws ? (struct kt_vk_draw_run){drawing->bound, draws}
                                          : drawing->longest;
}

/* A pipeline or a shader object. It is looked up only if it turns out to be a pass's main one. */
static inline void kt_vk_on_graphics_bind(struct kt_vk_buffer *buffer, uint64_t handle)
{
    if (!buffer || handle == buffer->cursor.drawing.bound)
        return;
    struct kt_vk_drawing *drawing = &buffer->cursor.drawing;
    drawing->longest = kt_vk_longest_run(drawing);
    drawing->bound = handle;
    drawing->draws_at_bind = drawing->draws;
}

/* The shader may be null. */
void kt_vk_on_graphics_shader(struct kt_vk_buffer *buffer, VkShaderStageFlagBits stage,
                              VkShaderEXT shader);

/* These two take buffers that ktrace follows. The label, which opens (+1) or closes (-1), is the
 * last command. The secondary buffer has just been executed. */
void kt_vk_pass_saw_label(struct kt_vk_buffer *buffer, int change);
void kt_vk_pass_saw_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary);
