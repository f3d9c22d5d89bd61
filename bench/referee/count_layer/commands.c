/* Each command buffer lists the pipeline of each of its dispatches, and every submit walks the
 * list, so a buffer counts each time it runs. Only one thread may record a given buffer. */
#include "layer.h"

#include <stdlib.h>

struct commands {
    struct pipeline *bound;
    struct pipeline **dispatches;
    size_t count, capacity;
};

static void append(struct commands *commands, struct pipeline *pipeline)
{
    if (commands->count == commands->capacity) {
        commands->capacity = commands->capacity * 2 + 16;
        commands->dispatches =
            must(realloc(commands->dispatches, commands->capacity * sizeof *commands->dispatches));
    }
    commands->dispatches[commands->count++] = pipeline;
}

static void record_dispatch(VkCommandBuffer buffer)
{
    struct commands *commands = recall(COMMANDS, buffer);
    append(commands, must(commands->bound));
}

VkResult hook_BeginCommandBuffer(VkCommandBuffer buffer, const VkCommandBufferBeginInfo *info)
{
    struct commands *commands = recall(COMMANDS, buffer);
    if (commands)
        commands->count = 0;
    else
        remember(COMMANDS, buffer, must(calloc(1, sizeof *commands)));
    return NEXT(buffer)->BeginCommandBuffer(buffer, info);
}

void hook_CmdBindPipeline(VkCommandBuffer buffer, VkPipelineBindPoint point, VkPipeline pipeline)
{
    struct commands *commands = recall(COMMANDS, buffer);
    if (point == VK_PIPELINE_BIND_POINT_COMPUTE)
        commands->bound = recall(PIPELINE, pipeline);
    NEXT(buffer)->CmdBindPipeline(buffer, point, pipeline);
}

void hook_CmdDispatch(VkCommandBuffer buffer, uint32_t x, uint32_t y, uint32_t z)
{
    record_dispatch(buffer);
    NEXT(buffer)->CmdDispatch(buffer, x, y, z);
}

#define DISPATCH_BASE_HOOK(name)                                                                \
    void hook_##name(VkCommandBuffer buffer, uint32_t base_x, uint32_t base_y, uint32_t base_z, \
                     uint32_t x, uint32_t y, uint32_t z)                                        \
    {                                                                                           \
        record_dispatch(buffer);                                                                \
        NEXT(buffer)->name(buffer, base_x, base_y, base_z, x, y, z);                            \
    }
DISPATCH_BASE_HOOK(CmdDispatchBase)
DISPATCH_BASE_HOOK(CmdDispatchBaseKHR)

void hook_CmdDispatchIndirect(VkCommandBuffer buffer, VkBuffer grid, VkDeviceSize offset)
{
    record_dispatch(buffer);
    NEXT(buffer)->CmdDispatchIndirect(buffer, grid, offset);
}

void hook_CmdExecuteCommands(VkCommandBuffer buffer, uint32_t count,
                             const VkCommandBuffer *secondaries)
{
    struct commands *primary = recall(COMMANDS, buffer);
    for (uint32_t i = 0; i < count; i++) {
        const struct commands *secondary = recall(COMMANDS, secondaries[i]);
        for (size_t j = 0; j < secondary->count; j++)
            append(primary, secondary->dispatches[j]);
    }
    NEXT(buffer)->CmdExecuteCommands(buffer, count, secondaries);
}

/* Before the call goes down: afterwards another thread may be recording the buffer again. */
static void count_run(VkCommandBuffer buffer)
{
    const struct commands *commands = recall(COMMANDS, buffer);
    for (size_t i = 0; i < commands->count; i++)
        commands->dispatches[i]->dispatches++;
}

VkResult hook_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < batches[i].commandBufferCount; j++)
            count_run(batches[i].pCommandBuffers[j]);
    return NEXT(queue)->QueueSubmit(queue, count, batches, fence);
}

#define SUBMIT2_HOOK(name)                                                            \
    VkResult hook_##name(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, \
                         VkFence fence)                                               \
    {                                                                                 \
        for (uint32_t i = 0; i < count; i++)                                          \
            for (uint32_t j = 0; j < batches[i].commandBufferInfoCount; j++)          \
                count_run(batches[i].pCommandBufferInfos[j].commandBuffer);           \
        return NEXT(queue)->name(queue, count, batches, fence);                       \
    }
SUBMIT2_HOOK(QueueSubmit2)
SUBMIT2_HOOK(QueueSubmit2KHR)
