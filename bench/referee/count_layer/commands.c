/* Each command buffer lists the tally of each of its commands, and every submit walks the list, so
 * a buffer counts each time it runs. Only one thread may record a given buffer. */
#include "layer.h"

#include <stdlib.h>

struct commands {
    struct tally *bound;
    struct tally **list;
    size_t count, capacity;
};

static void append(struct commands *commands, struct tally *tally)
{
    if (commands->count == commands->capacity) {
        commands->capacity = commands->capacity * 2 + 16;
        commands->list = must(realloc(commands->list, commands->capacity * sizeof *commands->list));
    }
    commands->list[commands->count++] = tally;
}

static void record(VkCommandBuffer buffer, enum work work)
{
    struct commands *commands = recall(COMMANDS, buffer);
    append(commands, work == DISPATCH ? must(commands->bound) : &totals[work]);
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

void hook_CmdBindShadersEXT(VkCommandBuffer buffer, uint32_t count,
                            const VkShaderStageFlagBits *stages, const VkShaderEXT *shaders)
{
    struct commands *commands = recall(COMMANDS, buffer);
    for (uint32_t i = 0; shaders && i < count; i++)
        if (stages[i] == VK_SHADER_STAGE_COMPUTE_BIT)
            commands->bound = recall(SHADER_OBJECT, shaders[i]);
    NEXT(buffer)->CmdBindShadersEXT(buffer, count, stages, shaders);
}

#define AS_PARAMETER(type, name) type name
#define AS_ARGUMENT(type, name) name
#define COUNTING_HOOK(name, work, ...)                                        \
    void hook_##name(VkCommandBuffer buffer, EACH(AS_PARAMETER, __VA_ARGS__)) \
    {                                                                         \
        record(buffer, work);                                                 \
        NEXT(buffer)->name(buffer, EACH(AS_ARGUMENT, __VA_ARGS__));           \
    }
COUNTED_COMMANDS(COUNTING_HOOK)

/* A pass that is suspended and resumed is one pass. */
#define RENDERING_HOOK(name)                                              \
    void hook_##name(VkCommandBuffer buffer, const VkRenderingInfo *info) \
    {                                                                     \
        if (!(info->flags & VK_RENDERING_RESUMING_BIT))                   \
            record(buffer, PASS);                                         \
        NEXT(buffer)->name(buffer, info);                                 \
    }
RENDERING_HOOK(CmdBeginRendering)
RENDERING_HOOK(CmdBeginRenderingKHR)

void hook_CmdExecuteCommands(VkCommandBuffer buffer, uint32_t count,
                             const VkCommandBuffer *secondaries)
{
    struct commands *primary = recall(COMMANDS, buffer);
    for (uint32_t i = 0; i < count; i++) {
        const struct commands *secondary = recall(COMMANDS, secondaries[i]);
        for (size_t j = 0; j < secondary->count; j++)
            append(primary, secondary->list[j]);
    }
    NEXT(buffer)->CmdExecuteCommands(buffer, count, secondaries);
}

/* Before the call goes down: afterwards another thread may be recording the buffer again. */
static void count_run(VkCommandBuffer buffer)
{
    const struct commands *commands = recall(COMMANDS, buffer);
    for (size_t i = 0; i < commands->count; i++)
        commands->list[i]->runs++;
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
