#include "backend/vulkan/resolve/readback.h"

#include <stdlib.h>

enum { MAX_RELAYS = 256 };
#define LAST_WAIT_NS (5 * KT_SECOND)

static void empty(struct kt_vk_device *device, struct kt_vk_relay *relay)
{
    while (relay->blocks.count)
        kt_vk_block_give(device, relay->blocks.items[--relay->blocks.count]);
    kt_vk_recording_release(relay->recording);
    relay->recording = NULL;
}

static void destroy(struct kt_vk_device *device, struct kt_vk_relay *relay)
{
    empty(device, relay);
    device->next.DestroyFence(device->handle, relay->fence, NULL);
    device->next.DestroyCommandPool(device->handle, relay->pool, NULL);
    free(relay->blocks.items);
    free(relay);
}

static bool create_objects(const struct kt_vk_device *device, struct kt_vk_relay *relay)
{
    const struct kt_vk_calls *next = &device->next;
    VkFenceCreateInfo fence_info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    VkCommandPoolCreateInfo pool_info = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                         VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                         relay->family};
    VkFence fence;
    VkCommandPool pool;

    if (next->CreateFence(device->handle, &fence_info, NULL, &fence) != VK_SUCCESS)
        return false;
    relay->fence = fence;
    if (next->CreateCommandPool(device->handle, &pool_info, NULL, &pool) != VK_SUCCESS)
        return false;
    relay->pool = pool;

    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL, pool,
                                        VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    return next->AllocateCommandBuffers(device->handle, &info, &relay->commands) == VK_SUCCESS &&
           next->SetDeviceLoaderData &&
           next->SetDeviceLoaderData(device->handle, relay->commands) == VK_SUCCESS;
}

static struct kt_vk_relay *create(struct kt_vk_device *device, uint32_t family)
{
    struct kt_vk_relay *relay =
        device->relay_count < MAX_RELAYS ? kt_vk_allocate(sizeof *relay) : NULL;
    if (!relay)
        return NULL;
    relay->taken = true;
    relay->family = family;
    if (!create_objects(device, relay)) {
        destroy(device, relay);
        return NULL;
    }

    kt_vk_lists_lock();
    relay->next = device->relays;
    device->relays = relay;
    device->relay_count++;
    kt_vk_lists_unlock();
    return relay;
}

static bool make_ready(struct kt_vk_device *device, struct kt_vk_relay *relay)
{
    if (relay->submitted &&
        (device->next.GetFenceStatus(device->handle, relay->fence) != VK_SUCCESS ||
         device->next.ResetFences(device->handle, 1, &relay->fence) != VK_SUCCESS))
        return false;
    relay->submitted = false;
    empty(device, relay);
    return true;
}

static struct kt_vk_relay *take(struct kt_vk_device *device, uint32_t family)
{
    kt_vk_lists_lock();
    struct kt_vk_relay *relay = device->relays;
    kt_vk_lists_unlock();

    for (; relay; relay = relay->next) {
        if (relay->family != family || relay->taken || atomic_exchange(&relay->taken, true))
            continue;
        if (make_ready(device, relay))
            return relay;
        relay->taken = false;
    }
    return create(device, family);
}

static bool take_blocks(struct kt_vk_relay *relay)
{
    const struct kt_vk_recording *recording = relay->recording;
    if (!KT_VK_RESERVE(relay->blocks, recording->spans.count))
        return false;

    for (uint32_t i = 0; i < recording->spans.count; i++) {
        struct kt_vk_block *block = kt_vk_block_take(recording->device);
        if (!block)
            return false;
        kt_vk_block_arm(block, recording->spans.items[i].used);
        relay->blocks.items[relay->blocks.count++] = block;
    }
    return true;
}

static bool record_copies(const struct kt_vk_relay *relay)
{
    const struct kt_vk_recording *recording = relay->recording;
    const struct kt_vk_calls *next = &recording->device->next;
    VkCommandBufferBeginInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};

    if (next->BeginCommandBuffer(relay->commands, &info) != VK_SUCCESS)
        return false;
    for (uint32_t i = 0; i < recording->spans.count; i++) {
        const struct kt_vk_span *span = &recording->spans.items[i];
        const struct kt_vk_block *target = relay->blocks.items[i];
        VkBufferCopy range = {span->block->first * sizeof(uint64_t),
                              target->first * sizeof(uint64_t), span->used * sizeof(uint64_t)};
        next->CmdCopyBuffer(relay->commands, span->block->buffer, target->buffer, 1, &range);
    }
    kt_vk_blocks_publish(recording->device, relay->commands);
    return next->EndCommandBuffer(relay->commands) == VK_SUCCESS;
}

struct kt_vk_relay *kt_vk_relay_submit(struct kt_vk_recording *recording, VkQueue queue)
{
    struct kt_vk_device *device = recording->device;
    struct kt_vk_relay *relay = take(device, recording->family);
    if (!relay)
        return NULL;

    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1,
                         .pCommandBuffers = &relay->commands};
    recording->references++;
    relay->recording = recording;
    relay->submitted = take_blocks(relay) && record_copies(relay) &&
                       device->next.QueueSubmit(queue, 1, &info, relay->fence) == VK_SUCCESS;
    if (relay->submitted)
        return relay;
    empty(device, relay);
    relay->taken = false;
    return NULL;
}

void kt_vk_relays_wait(struct kt_vk_device *device)
{
    for (struct kt_vk_relay *relay = device->relays; relay; relay = relay->next)
        if (relay->submitted && device->next.WaitForFences(device->handle, 1, &relay->fence,
                                                           VK_TRUE, LAST_WAIT_NS) == VK_TIMEOUT)
            return;
}

void kt_vk_relays_close(struct kt_vk_device *device)
{
    for (struct kt_vk_relay *relay = device->relays, *next; relay; relay = next) {
        next = relay->next;
        destroy(device, relay);
    }
}
