#include "backend/vulkan/record/rays.h"

#include "backend/vulkan/naming/shader.h"
#include "backend/vulkan/objects/pipelines.h"
#include "backend/vulkan/record/operations.h"
#include "core/live/kernels.h"

#include <stdio.h>
#include <string.h>

static struct kt_kernel *row_of(const struct kt_vk_buffer *buffer, const char *name, uint32_t build)
{
    return kt_kernel_get(&(struct kt_kernel_key){KT_API_VULKAN, KT_KIND_RAYS, buffer->device->index,
                                                 name, .build = build});
}

void kt_vk_on_trace(struct kt_vk_buffer *buffer, const uint32_t *grid)
{
    if (!kt_vk_is_followed(buffer))
        return;

    KT_KEEP_ERRNO;
    struct kt_vk_pipeline *pipeline =
        kt_vk_pipeline_find(buffer->device, KT_VK_KEY(buffer->cursor.ray_pipeline));
    struct kt_vk_pipeline_name shader = kt_vk_pipeline_name(pipeline);
    struct kt_dims dims = {.flags = grid ? 0 : KT_SHAPE_INDIRECT};
    char name[sizeof shader.text + sizeof "trace rays, "];

    if (grid)
        memcpy(dims.grid, grid, sizeof dims.grid);
    snprintf(name, sizeof name, "trace rays%s%s", pipeline ? ", " : "", shader.text);
    kt_vk_operation_run(buffer, row_of(buffer, name, shader.build), dims, 0, pipeline);
}

void kt_vk_on_build(struct kt_vk_buffer *buffer, uint32_t count,
                    const VkAccelerationStructureBuildGeometryInfoKHR *builds,
                    const VkAccelerationStructureBuildRangeInfoKHR *const *ranges)
{
    static const char *const names[2][2] = {
        {"build bottom-level acceleration structures", "build top-level acceleration structures"},
        {"update bottom-level acceleration structures", "update top-level acceleration structures"},
    };
    if (!kt_vk_is_followed(buffer))
        return;

    KT_KEEP_ERRNO;
    bool updates = true, is_top = true;
    uint64_t primitives = 0;
    for (uint32_t i = 0; i < count; i++) {
        updates &= builds[i].mode == VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR;
        is_top &= builds[i].type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;
        for (uint32_t j = 0; ranges && j < builds[i].geometryCount; j++)
            primitives += ranges[i][j].primitiveCount;
    }

    /* Its grid is its primitives, rounded as a copy's bytes are, since a scene's keep changing. */
    struct kt_dims dims = {.flags = KT_SHAPE_INDIRECT};
    if (ranges)
        dims = (struct kt_dims){{kt_dims_of_bytes(primitives).grid[0], 1, 1}};
    kt_vk_operation_run(buffer, row_of(buffer, names[updates][is_top], 0), dims, 0, NULL);
}

void kt_vk_on_ray_work(struct kt_vk_buffer *buffer, const char *name)
{
    KT_KEEP_ERRNO;
    if (kt_vk_is_followed(buffer))
        kt_vk_operation_run(buffer, row_of(buffer, name, 0),
                            (struct kt_dims){.flags = KT_SHAPE_INDIRECT}, 0, NULL);
}
