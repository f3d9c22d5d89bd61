/* The player's pools, command buffers and commands. */
#include "player.h"

#include <stdio.h>

/* pool POOL QUEUE [protected]: for that queue's family. */
void play_pool(void)
{
    VkCommandPool *pool = &world->pools[take_number(POOLS)];
    VkCommandPoolCreateInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
        VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT |
            (has_word("protected") ? VK_COMMAND_POOL_CREATE_PROTECTED_BIT : 0),
        world->families[take_number(QUEUES)]};
    TRY(CreateCommandPool, world->device, &info, NULL, pool);
}

void play_reset_pool(void)
{
    TRY(ResetCommandPool, world->device, world->pools[take_number(POOLS)], 0);
}

void play_destroy_pool(void)
{
    VkCommandPool *pool = &world->pools[take_number(POOLS)];
    DO(DestroyCommandPool, world->device, *pool, NULL);
    *pool = VK_NULL_HANDLE;
}

/* allocate BUFFER POOL [secondary] */
void play_allocate(void)
{
    uint32_t buffer = take_number(BUFFERS);
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                        world->pools[take_number(POOLS)], has_word("secondary"), 1};
    world->pool_of[buffer] = info.commandPool;
    TRY(AllocateCommandBuffers, world->device, &info, &world->buffers[buffer]);
}

/* begin BUFFER [once | simultaneous] */
void play_begin(void)
{
    VkCommandBufferInheritanceInfo inheritance = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {
        VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, NULL,
        (has_word("once") ? VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT : 0) |
            (has_word("simultaneous") ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0),
        &inheritance};
    world->recording = world->buffers[take_number(BUFFERS)];
    TRY(BeginCommandBuffer, world->recording, &info);
}

void play_end(void)
{
    TRY(EndCommandBuffer, world->recording);
}

void play_reset(void)
{
    TRY(ResetCommandBuffer, world->buffers[take_number(BUFFERS)], 0);
}

void play_free(void)
{
    uint32_t buffer = take_number(BUFFERS);
    VkCommandBuffer handles[] = {VK_NULL_HANDLE, world->buffers[buffer]};
    DO(FreeCommandBuffers, world->device, world->pool_of[buffer], 2, handles);
}

void bind_kernel(VkCommandBuffer commands, uint32_t kernel)
{
    const VkShaderStageFlagBits stage = VK_SHADER_STAGE_COMPUTE_BIT;
    if (world->shaders[kernel])
        EXTENSION(CmdBindShadersEXT)(commands, 1, &stage, &world->shaders[kernel]);
    else
        DO(CmdBindPipeline, commands, VK_PIPELINE_BIND_POINT_COMPUTE, world->pipelines[kernel]);
    DO(CmdBindDescriptorSets, commands, VK_PIPELINE_BIND_POINT_COMPUTE, world->layout, 0, 1,
       &world->set, 0, NULL);
}

/* dispatch KERNEL [WORKGROUPS] */
void play_dispatch(void)
{
    bind_kernel(world->recording, take_number(KERNELS));
    DO(CmdDispatch, world->recording, has_more() ? take_number(65536) : 1, 1, 1);
}

void play_base(void)
{
    bind_kernel(world->recording, take_number(KERNELS));
    DO(CmdDispatchBase, world->recording, 1, 0, 0, 2, 1, 1);
}

void play_indirect(void)
{
    bind_kernel(world->recording, take_number(KERNELS));
    DO(CmdDispatchIndirect, world->recording, world->buffer, GRID_AT);
}

#define STAGES (VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT)
#define WRITES (VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT)
#define USES (WRITES | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_HOST_READ_BIT)

void add_barrier(VkCommandBuffer commands)
{
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, WRITES, USES};
    DO(CmdPipelineBarrier, commands, STAGES, STAGES | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
       NULL, 0, NULL);
}

/* barrier [SOURCE_STAGES TARGET_STAGES] */
void play_barrier(void)
{
    if (has_more()) {
        uint32_t source = take_number(UINT32_MAX), target = take_number(UINT32_MAX);
        DO(CmdPipelineBarrier, world->recording, source, target, 0, 0, NULL, 0, NULL, 0, NULL);
    } else {
        add_barrier(world->recording);
    }
}

/* barrier2 [buffer | layout]: the last is for the fake layer alone, since it has no image. */
void play_barrier2(void)
{
#define MASKS NULL, STAGES, WRITES, STAGES | VK_PIPELINE_STAGE_HOST_BIT, USES
    VkMemoryBarrier2 memory = {VK_STRUCTURE_TYPE_MEMORY_BARRIER_2, MASKS};
    VkBufferMemoryBarrier2 buffer = {VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2, MASKS,
                                     .buffer = world->buffer, .size = VK_WHOLE_SIZE};
    VkImageMemoryBarrier2 image = {VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2, MASKS,
                                   .newLayout = VK_IMAGE_LAYOUT_GENERAL};
    VkDependencyInfo info = {VK_STRUCTURE_TYPE_DEPENDENCY_INFO,
                             NULL,
                             0,
                             !has_more(),
                             &memory,
                             has_word("buffer"),
                             &buffer,
                             has_word("layout"),
                             &image};
    DO(CmdPipelineBarrier2, world->recording, &info);
}

void play_fill(void)
{
    DO(CmdFillBuffer, world->recording, world->buffer, SCRATCH_AT, 16, 7);
}

/* render [suspend] [resume]: an empty pass. */
void play_render(void)
{
    VkRenderingInfo info = {VK_STRUCTURE_TYPE_RENDERING_INFO, NULL,
                            (has_word("suspend") ? VK_RENDERING_SUSPENDING_BIT : 0) |
                                (has_word("resume") ? VK_RENDERING_RESUMING_BIT : 0),
                            .renderArea.extent = {4, 4}, .layerCount = 1};
    DO(CmdBeginRendering, world->recording, &info);
    DO(CmdEndRendering, world->recording);
}

/* stamp QUERY: a timestamp of the program's own. */
void play_stamp(void)
{
    uint32_t query = take_number(2);
    DO(CmdResetQueryPool, world->recording, world->queries, query, 1);
    DO(CmdWriteTimestamp, world->recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, world->queries,
       query);
}

void play_read_stamp(void)
{
    uint64_t stamps[2];
    TRY(GetQueryPoolResults, world->device, world->queries, 0, 2, sizeof stamps, stamps,
        sizeof stamps[0], VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    printf("ticks %llu\n", (unsigned long long)(stamps[1] - stamps[0]));
}

/* execute BUFFER... */
void play_execute(void)
{
    VkCommandBuffer secondaries[64];
    uint32_t count = 0;
    while (has_more())
        secondaries[count++] = world->buffers[take_number(BUFFERS)];
    DO(CmdExecuteCommands, world->recording, count, secondaries);
}

/* label NAME [by_device] */
void play_label(void)
{
    PFN_vkCmdBeginDebugUtilsLabelEXT begin = EXTENSION(CmdBeginDebugUtilsLabelEXT);
    if (begin)
        begin(world->recording,
              &(VkDebugUtilsLabelEXT){VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, take_word()});
}

void play_end_label(void)
{
    PFN_vkCmdEndDebugUtilsLabelEXT end = EXTENSION(CmdEndDebugUtilsLabelEXT);
    if (end)
        end(world->recording);
}

void play_marker(void)
{
    VkDebugMarkerMarkerInfoEXT marker = {VK_STRUCTURE_TYPE_DEBUG_MARKER_MARKER_INFO_EXT, NULL,
                                         take_word()};
    EXTENSION(CmdDebugMarkerBeginEXT)(world->recording, &marker);
}

void play_end_marker(void)
{
    EXTENSION(CmdDebugMarkerEndEXT)(world->recording);
}

/* command NAME: one that the fake layer swallows, so every argument can point at zeros. */
void play_command(void)
{
    typedef void any_command(VkCommandBuffer, ...);
    static uint64_t zeros[32];
    ((any_command *)find_function(take_word()))(world->recording, zeros, zeros, zeros, zeros, zeros,
                                                zeros, zeros, zeros, zeros, zeros);
}
