/* KTRACE_VK_OVERLAP=keep: the dispatches between two of the program's barriers are timed as one. */
#pragma once

#include "backend/vulkan/record/buffers.h"

/* Gives the last command its shape, and adds it to the open group or opens one with it. */
void kt_vk_group_add(struct kt_vk_buffer *buffer, struct kt_kernel *kernel,
                     const struct kt_dims *dims, bool may_time);

/* A label was opened (+1) or closed (-1). */
void kt_vk_group_saw_label(struct kt_vk_buffer *buffer, int change);

/* Ends the open group, if there is one. A dispatch that was alone keeps its own row. */
void kt_vk_group_close(struct kt_vk_buffer *buffer);
