/* What ktrace does for each command that the program records. Call these before forwarding the
 * command, unless they say otherwise. All accept a NULL buffer. */
#pragma once

#include "backend/vulkan/record/buffers.h"

/* The grid is NULL when it is indirect. On true, call kt_vk_after_dispatch() after forwarding. */
bool kt_vk_on_dispatch(struct kt_vk_buffer *buffer, const uint32_t *grid);
void kt_vk_after_dispatch(struct kt_vk_buffer *buffer);

/* The two forms of barrier. A change of layout is work in itself. */
void kt_vk_on_barrier(struct kt_vk_buffer *buffer, VkPipelineStageFlags2 source,
                      VkPipelineStageFlags2 target, bool changes_layout);
void kt_vk_on_dependency(struct kt_vk_buffer *buffer, const VkDependencyInfo *info);

/* Commands that have no row. */
enum kt_vk_work {
    KT_VK_WORK_EVENT_WAIT,
    KT_VK_WORK_QUERY,
    KT_VK_WORK_CONDITION,
};
void kt_vk_on_work(struct kt_vk_buffer *buffer, enum kt_vk_work work);

/* The kind is KT_VK_LABEL_BEGIN or KT_VK_LABEL_END. The name may be NULL. */
void kt_vk_on_label(struct kt_vk_buffer *buffer, enum kt_vk_command_kind kind, const char *name);

bool kt_vk_has_stamps(const struct kt_vk_buffer *buffer);

/* Around the execution of a secondary buffer. One that has stamps must be executed by itself. */
void kt_vk_on_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary);
void kt_vk_after_secondary(struct kt_vk_buffer *buffer, const struct kt_vk_buffer *secondary);

void kt_vk_on_end(struct kt_vk_buffer *buffer);
