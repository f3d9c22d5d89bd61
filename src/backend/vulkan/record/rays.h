/* Tracing rays, and building what they are traced against. Call one of these before forwarding the
 * command, and kt_vk_operation_end() after. All accept a NULL buffer. */
#pragma once

#include "backend/vulkan/record/buffers.h"

/* The grid is NULL when it is indirect. */
void kt_vk_on_trace(struct kt_vk_buffer *buffer, const uint32_t *grid);

/* The ranges are NULL when they are indirect. */
void kt_vk_on_build(struct kt_vk_buffer *buffer, uint32_t count,
                    const VkAccelerationStructureBuildGeometryInfoKHR *builds,
                    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges);

/* For a command of which only the name is known. */
void kt_vk_on_ray_work(struct kt_vk_buffer *buffer, const char *name);
