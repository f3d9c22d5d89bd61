/* The player's submits and waits. */
#include "player.h"

#include <pthread.h>
#include <stdlib.h>

/* queue QUEUE: chooses the one for the lines that follow, among those that the device has. */
void play_queue(void)
{
    world->queue = world->queues[take_number(world->queue_count)];
}

void play_queue_label(void)
{
    VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, NULL, take_word()};
    EXTENSION(QueueBeginDebugUtilsLabelEXT)(world->queue, &label);
}

void play_end_queue_label(void)
{
    EXTENSION(QueueEndDebugUtilsLabelEXT)(world->queue);
}

/* Submits from now on do not start before open_gate. */
void play_gate(void)
{
    world->gated = true;
    world->gate_value++;
}

void play_open_gate(void)
{
    VkSemaphoreSignalInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, NULL, world->gate,
                                  world->gate_value};
    world->gated = false;
    TRY(SignalSemaphore, world->device, &info);
}

/* Submits from now on signal a timeline, and have no fence. */
void play_signal(void)
{
    world->signalling = true;
}

static VkFence create_fence(void)
{
    VkFence fence;
    TRY(CreateFence, world->device, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}, NULL,
        &fence);
    return fence;
}

static VkFence next_fence(void)
{
    world->progress_value += world->signalling;
    if (world->signalling)
        return VK_NULL_HANDLE;
    if (world->fence_count == FENCES)
        abort();
    return world->fences[world->fence_count++] = create_fence();
}

/* submit BUFFER... */
void play_submit(void)
{
    VkCommandBuffer buffers[64];
    VkFence fence = next_fence();
    VkTimelineSemaphoreSubmitInfo values = {VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                            NULL,
                                            world->gated,
                                            &world->gate_value,
                                            world->signalling,
                                            &world->progress_value};
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         world->gate ? &values : NULL,
                         world->gated,
                         &world->gate,
                         &(VkPipelineStageFlags){VK_PIPELINE_STAGE_ALL_COMMANDS_BIT},
                         0,
                         buffers,
                         world->signalling,
                         &world->progress};
    while (has_more())
        buffers[info.commandBufferCount++] = world->buffers[take_number(BUFFERS)];
    if (TRY(QueueSubmit, world->queue, 1, &info, fence) != VK_SUCCESS && fence)
        DO(DestroyFence, world->device, world->fences[--world->fence_count], NULL);
}

/* submit2 BUFFER...: a batch for each. */
void play_submit2(void)
{
    VkCommandBufferSubmitInfo buffers[64];
    VkSubmitInfo2 batches[64] = {0};
    VkFence fence = next_fence();
    VkSemaphoreSubmitInfo gate = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL, world->gate,
                                  world->gate_value, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    VkSemaphoreSubmitInfo progress = {VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, NULL,
                                      world->progress, world->progress_value,
                                      VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    uint32_t count = 0;

    for (; has_more(); count++) {
        buffers[count] = (VkCommandBufferSubmitInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO,
                                                     NULL, world->buffers[take_number(BUFFERS)]};
        batches[count] = (VkSubmitInfo2){
            VK_STRUCTURE_TYPE_SUBMIT_INFO_2,  NULL,     0, world->gated, &gate, 1, &buffers[count],
            world->signalling && !has_more(), &progress};
    }
    TRY(QueueSubmit2, world->queue, count, batches, fence);
}

static void wait_for_fence(VkFence fence)
{
    if (has_word("polling")) {
        while (TRY(GetFenceStatus, world->device, fence) == VK_NOT_READY)
            ;
    } else {
        uint64_t timeout_ns = has_word("no_timeout") ? 0 : UINT64_MAX;
        while (TRY(WaitForFences, world->device, 1, &fence, true, timeout_ns) == VK_TIMEOUT)
            ;
    }
}

static void wait_for_timeline(void)
{
    VkSemaphoreWaitInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                NULL,
                                0,
                                1,
                                &world->progress,
                                &world->progress_value};
    if (!has_word("polling"))
        TRY(WaitSemaphores, world->device, &info, UINT64_MAX);
    for (uint64_t value = 0; has_word("polling") && value < world->progress_value;)
        TRY(GetSemaphoreCounterValue, world->device, world->progress, &value);
}

/* wait [polling | no_timeout | queue | device]: for every submit so far. Destroys their fences. */
void play_wait(void)
{
    if (has_word("device"))
        TRY(DeviceWaitIdle, world->device);
    for (uint32_t i = 0; has_word("queue") && i < world->queue_count; i++)
        TRY(QueueWaitIdle, world->queues[i]);

    bool idle = has_word("device") || has_word("queue");
    if (world->signalling && !idle)
        wait_for_timeline();
    for (uint32_t i = 0; i < world->fence_count; i++) {
        if (!idle)
            wait_for_fence(world->fences[i]);
        DO(DestroyFence, world->device, world->fences[i], NULL);
    }
    world->fence_count = 0;
}

/* poll COUNT: asks that often whether the last submit has finished. */
void play_poll(void)
{
    for (uint32_t left = take_number(UINT32_MAX); left; left--) {
        if (world->signalling)
            TRY(GetSemaphoreCounterValue, world->device, world->progress, &(uint64_t){0});
        else
            TRY(GetFenceStatus, world->device, world->fences[world->fence_count - 1]);
    }
}

/* These three are for the fake layer alone. */
void play_acquire(void)
{
    EXTENSION(AcquireNextImageKHR)(world->device, NULL, UINT64_MAX, NULL, NULL, &(uint32_t){0});
}

void play_present(void)
{
    EXTENSION(QueuePresentKHR)(world->queue, &(VkPresentInfoKHR){0});
}

void play_profiling_lock(void)
{
    EXTENSION(AcquireProfilingLockKHR)(world->device, &(VkAcquireProfilingLockInfoKHR){0});
}

static uint32_t rounds;

static void *record_and_submit(void *kernel)
{
    static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .queueFamilyIndex = world->families[0]};
    VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                              .commandBufferCount = 1};
    VkCommandBuffer commands;
    VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                           .pCommandBuffers = &commands};

    TRY(CreateCommandPool, world->device, &pool, NULL, &allocation.commandPool);
    for (uint32_t round = 0; round < rounds; round++) {
        VkCommandBufferBeginInfo begin = {
            VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
            .flags = round % 2 ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT : 0};
        VkFence fence = create_fence();
        TRY(AllocateCommandBuffers, world->device, &allocation, &commands);
        TRY(BeginCommandBuffer, commands, &begin);
        bind_kernel(commands, (uint32_t)(uintptr_t)kernel);
        DO(CmdDispatch, commands, 1, 1, 1);
        add_barrier(commands);
        TRY(EndCommandBuffer, commands);
        pthread_mutex_lock(&queue_lock);
        TRY(QueueSubmit, world->queue, 1, &submit, fence);
        pthread_mutex_unlock(&queue_lock);
        wait_for_fence(fence);
        DO(DestroyFence, world->device, fence, NULL);
        DO(FreeCommandBuffers, world->device, allocation.commandPool, 1, &commands);
    }
    DO(DestroyCommandPool, world->device, allocation.commandPool, NULL);
    return NULL;
}

/* threads COUNT ROUNDS: each runs the kernel of its own number, once a round. */
void play_threads(void)
{
    pthread_t threads[KERNELS];
    uintptr_t count = take_number(KERNELS);

    rounds = take_number(UINT32_MAX);
    for (uintptr_t i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, record_and_submit, (void *)i);
    for (uintptr_t i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}
