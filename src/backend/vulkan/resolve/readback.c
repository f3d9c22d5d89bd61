#include "backend/vulkan/resolve/readback.h"

#include <stdlib.h>

enum { MAX_READBACKS = 256 };
#define LAST_WAIT_NS (5 * KT_SECOND)

static void empty(struct kt_vk_device *device, struct kt_vk_readback *readback)
{
    while (readback->blocks.count)
        kt_vk_block_free(device, readback->blocks.items[--readback->blocks.count]);
    kt_vk_recording_release(readback->recording);
    readback->recording = NULL;
}

static void destroy(struct kt_vk_device *device, struct kt_vk_readback *readback)
{
    empty(device, readback);
    device->next.DestroyFence(device->handle, readback->fence, NULL);
    device->next.DestroyCommandPool(device->handle, readback->pool, NULL);
    free(readback->blocks.items);
    free(readback);
}

static bool create_objects(const struct kt_vk_device *device, struct kt_vk_readback *readback)
{
    const struct kt_vk_calls *next = &device->next;
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                         readback->family};
    VkFence fence;
    VkCommandPool pool;

    if (next->CreateFence(device->handle, &fence_info, NULL, &fence) != VK_SUCCESS)
        return false;
    readback->fence = fence;
    if (next->CreateCommandPool(device->handle, &pool_info, NULL, &pool) != VK_SUCCESS)
        return false;
    readback->pool = pool;

    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    return next->AllocateCommandBuffers(device->handle, &info, &readback->commands) == VK_SUCCESS &&
           next->SetDeviceLoaderData &&
           next->SetDeviceLoaderData(device->handle, readback->commands) == VK_SUCCESS;
}

static struct kt_vk_readback *create(struct kt_vk_device *device, uint32_t family)
{
    struct kt_vk_readback *readback =
        device->readback_count < MAX_READBACKS ? kt_vk_allocate(sizeof *readback) : NULL;
    if (!readback)
        return NULL;
    readback->taken = true;
    readback->family = family;
    if (!create_objects(device, readback)) {
        destroy(device, readback);
        return NULL;
    }

    kt_vk_lists_lock();
    readback->next = device->readbacks;
    device->readbacks = readback;
    device->readback_count++;
    kt_vk_lists_unlock();
    return readback;
}

static bool make_ready(struct kt_vk_device *device, struct kt_vk_readback *readback)
{
    if (readback->submitted &&
        (device->next.GetFenceStatus(device->handle, readback->fence) != VK_SUCCESS ||
         device->next.ResetFences(device->handle, 1, &readback->fence) != VK_SUCCESS))
        return false;
    readback->submitted = false;
    empty(device, readback);
    return true;
}

static struct kt_vk_readback *take(struct kt_vk_device *device, uint32_t family)
{
    kt_vk_lists_lock();
    struct kt_vk_readback *readback = device->readbacks;
    kt_vk_lists_unlock();

    for (; readback; readback = readback->next) {
        if (readback->family != family || readback->taken ||
            atomic_exchange(&readback->taken, true))
            continue;
        if (make_ready(device, readback))
            return readback;
        readback->taken = false;
    }
    return create(device, family);
}

static bool take_blocks(struct kt_vk_readback *readback)
{
    const struct kt_vk_recording *recording = readback->recording;
    if (!KT_VK_RESERVE(readback->blocks, recording->ranges.count))
        return false;

    for (uint32_t i = 0; i < recording->ranges.count; i++) {
        struct kt_vk_block *block = kt_vk_block_allocate(recording->device);
        if (!block)
            return false;
        kt_vk_block_clear(block, recording->ranges.items[i].used);
        readback->blocks.items[readback->blocks.count++] = block;
    }
    return true;
}

static bool record_copies(const struct kt_vk_readback *readback)
{
    const struct kt_vk_recording *recording = readback->recording;
    const struct kt_vk_calls *next = &recording->device->next;
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};

    if (next->BeginCommandBuffer(readback->commands, &info) != VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < recording->ranges.count; i++) {
        const struct kt_vk_query_range *range = &recording->ranges.items[i];
        const struct kt_vk_block *target = readback->blocks.items[i];
        VkBufferCopy region = {range->block->first * sizeof(uint64_t),
                               target->first * sizeof(uint64_t), range->used * sizeof(uint64_t)};
        next->CmdCopyBuffer(readback->commands, range->block->buffer, target->buffer, 1, &region);
    }
    kt_vk_blocks_barrier(recording->device, readback->commands);
    return next->EndCommandBuffer(readback->commands) == VK_SUCCESS;
}

struct kt_vk_readback *kt_vk_readback_submit(struct kt_vk_recording *recording, VkQueue queue)
{
    struct kt_vk_device *device = recording->device;
    struct kt_vk_readback *readback = take(device, recording->family);
    if (!readback)
        return NULL;

    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &readback->commands};
    recording->references++;
    readback->recording = recording;
    readback->submitted = take_blocks(readback) && record_copies(readback) &&
                          device->next.QueueSubmit(queue, 1, &info, readback->fence) == VK_SUCCESS;
    if (readback->submitted)
        return readback;
    empty(device, readback);
    readback->taken = false;
    return NULL;
}

void kt_vk_readbacks_wait(struct kt_vk_device *device)
{
    for (struct kt_vk_readback *readback = device->readbacks; readback; readback = readback->next)
        if (readback->submitted && device->next.WaitForFences(device->handle, 1, &readback->fence,
                                                              VK_TRUE, LAST_WAIT_NS) == VK_TIMEOUT)
            return;
}

void kt_vk_readbacks_close(struct kt_vk_device *device)
{
    for (struct kt_vk_readback *readback = device->readbacks, *next; readback; readback = next) {
        next = readback->next;
        destroy(device, readback);
    }
}
