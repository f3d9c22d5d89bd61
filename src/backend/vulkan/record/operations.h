/* What all work but a dispatch has in common: its entry in the recording, and its timestamps. The
 * buffer is one that ktrace follows, and is outside any render pass. The caller keeps errno. */
#pragma once

#include "backend/vulkan/record/buffers.h"
#include "core/sampling/budget.h"

/* Appends a command whose `data` is a copy of `details`. NULL with no memory. */
struct kt_vk_command *kt_vk_operation_add(struct kt_vk_buffer *buffer, enum kt_vk_command_kind kind,
                                          const void *details, size_t bytes);

/* Starts to time the command if the budget draws it. Call kt_vk_operation_end() after forwarding
 * it, in either case. */
void kt_vk_operation_begin(struct kt_vk_buffer *buffer, struct kt_vk_command *command,
                           struct kt_sampler *sampler, enum kt_vk_timing_kind kind);

/* This one accepts any buffer, and keeps errno. */
void kt_vk_operation_end(struct kt_vk_buffer *buffer);

/* All three steps but the last, for a command with a known row. Its amount is in bytes. */
void kt_vk_operation_run(struct kt_vk_buffer *buffer, struct kt_kernel *row, struct kt_dims dims,
                         uint64_t amount, struct kt_vk_pipeline *pipeline);
