/* Recording: a buffer's start and end, dispatches, barriers, secondary buffers and labels. */
#include "backend/vulkan/record/commands.h"
#include "backend/vulkan/record/passes.h"
#include "interpose/vulkan/command_hook.h"

static VkResult hook_BeginCommandBuffer(VkCommandBuffer handle,
                                        const VkCommandBufferBeginInfo *info)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    kt_vk_buffer_begin(buffer, info->flags);
    return kt_vk_next(buffer, handle)->BeginCommandBuffer(handle, info);
}

static VkResult hook_EndCommandBuffer(VkCommandBuffer handle)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    kt_vk_on_end(buffer);
    return kt_vk_next(buffer, handle)->EndCommandBuffer(handle);
}

static VkResult hook_ResetCommandBuffer(VkCommandBuffer handle, VkCommandBufferResetFlags flags)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    VkResult result = kt_vk_next(buffer, handle)->ResetCommandBuffer(handle, flags);
    if (result == VK_SUCCESS)
        kt_vk_buffer_reset(buffer);
    return result;
}

static inline void bind(struct kt_vk_buffer *buffer, VkPipelineBindPoint point, VkPipeline pipeline)
{
    if (point == VK_PIPELINE_BIND_POINT_GRAPHICS)
        kt_vk_on_graphics_bind(buffer, KT_VK_KEY(pipeline));
    else if (buffer && point == VK_PIPELINE_BIND_POINT_COMPUTE)
        buffer->cursor.compute = KT_VK_KEY(pipeline);
    else if (buffer && point == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR)
        buffer->cursor.ray_pipeline = pipeline;
}

KT_VK_QUICK_COMMAND(CmdBindPipeline, bind(buffer, a, b), 2, VkPipelineBindPoint, VkPipeline)

static void hook_CmdBindShadersEXT(VkCommandBuffer handle, uint32_t count,
                                   const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    for (uint32_t i = 0; buffer && i < count; i++) {
        VkShaderEXT shader = shaders ? shaders[i] : VK_NULL_HANDLE;
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
            buffer->cursor.compute = KT_VK_KEY(shader);
        else
            kt_vk_on_graphics_shader(buffer, stages[i], shader);
    }
    kt_vk_next(buffer, handle)->CmdBindShadersEXT(handle, count, stages, shaders);
}

static void hook_CmdDispatch(VkCommandBuffer handle, uint32_t x, uint32_t y, uint32_t z)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    bool timed = kt_vk_on_dispatch(buffer, (uint32_t[]){x, y, z});
    kt_vk_next(buffer, handle)->CmdDispatch(handle, x, y, z);
    if (timed)
        kt_vk_after_dispatch(buffer);
}

static void hook_CmdDispatchBase(VkCommandBuffer handle, uint32_t base_x, uint32_t base_y,
                                 uint32_t base_z, uint32_t x, uint32_t y, uint32_t z)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    bool timed = kt_vk_on_dispatch(buffer, (uint32_t[]){x, y, z});
    kt_vk_next(buffer, handle)->CmdDispatchBase(handle, base_x, base_y, base_z, x, y, z);
    if (timed)
        kt_vk_after_dispatch(buffer);
}

static void hook_CmdDispatchIndirect(VkCommandBuffer handle, VkBuffer grid, VkDeviceSize offset)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    bool timed = kt_vk_on_dispatch(buffer, NULL);
    kt_vk_next(buffer, handle)->CmdDispatchIndirect(handle, grid, offset);
    if (timed)
        kt_vk_after_dispatch(buffer);
}

/* Goes one secondary buffer at a time where ktrace must add commands between them. */
static void hook_CmdExecuteCommands(VkCommandBuffer handle, uint32_t count,
                                    const VkCommandBuffer *secondaries)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    bool any_stamps = false;

    for (uint32_t i = 0; i < count; i++)
        any_stamps |= kt_vk_has_stamps(kt_vk_buffer_of(secondaries[i]));

    uint32_t stride = any_stamps ? 1 : count;
    for (uint32_t first = 0; first < count; first += stride) {
        for (uint32_t i = first; i < first + stride; i++)
            kt_vk_on_secondary(buffer, kt_vk_buffer_of(secondaries[i]));
        kt_vk_next(buffer, handle)->CmdExecuteCommands(handle, stride, &secondaries[first]);
        for (uint32_t i = first; i < first + stride; i++)
            kt_vk_after_secondary(buffer, kt_vk_buffer_of(secondaries[i]));
    }
}

static void hook_CmdPipelineBarrier(VkCommandBuffer handle, VkPipelineStageFlags source,
                                    VkPipelineStageFlags target, VkDependencyFlags flags,
                                    uint32_t memory_count, const VkMemoryBarrier *memory,
                                    uint32_t buffer_count, const VkBufferMemoryBarrier *buffers,
                                    uint32_t image_count, const VkImageMemoryBarrier *images)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    bool changes_layout = false;

    for (uint32_t i = 0; i < image_count; i++)
        changes_layout |= images[i].oldLayout != images[i].newLayout;
    kt_vk_on_barrier(buffer, source, target, changes_layout);
    kt_vk_next(buffer, handle)
        ->CmdPipelineBarrier(handle, source, target, flags, memory_count, memory, buffer_count,
                             buffers, image_count, images);
}

static void hook_CmdPipelineBarrier2(VkCommandBuffer handle, const VkDependencyInfo *info)
{
    struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);
    kt_vk_on_dependency(buffer, info);
    kt_vk_next(buffer, handle)->CmdPipelineBarrier2(handle, info);
}

/* Programs call the debug functions even where the extension is off. */
#define LABEL_HOOKS(begin, end, type, field)                            \
    static void hook_##begin(VkCommandBuffer handle, const type *label) \
    {                                                                   \
        struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);          \
        PFN_vk##begin next = kt_vk_next(buffer, handle)->begin;         \
        kt_vk_on_label(buffer, KT_VK_LABEL_BEGIN, label->field);        \
        if (next)                                                       \
            next(handle, label);                                        \
    }                                                                   \
    static void hook_##end(VkCommandBuffer handle)                      \
    {                                                                   \
        struct kt_vk_buffer *buffer = kt_vk_buffer_of(handle);          \
        PFN_vk##end next = kt_vk_next(buffer, handle)->end;             \
        kt_vk_on_label(buffer, KT_VK_LABEL_END, NULL);                  \
        if (next)                                                       \
            next(handle);                                               \
    }

LABEL_HOOKS(CmdBeginDebugUtilsLabelEXT, CmdEndDebugUtilsLabelEXT, VkDebugUtilsLabelEXT, pLabelName)
LABEL_HOOKS(CmdDebugMarkerBeginEXT, CmdDebugMarkerEndEXT, VkDebugMarkerMarkerInfoEXT, pMarkerName)

const struct kt_vk_hook kt_vk_command_hooks[] = KT_VK_HOOK_TABLE(KT_VK_COMMAND_HOOKS);
