#include "backend/vulkan/record/buffers.h"

#include "backend/vulkan/resolve/pending.h"

#include <stdlib.h>

static struct kt_map buffers;
KT_THREAD_LOCAL struct kt_vk_last_lookup kt_vk_last_lookup;
_Atomic uint64_t kt_vk_buffer_frees;

struct kt_vk_buffer *kt_vk_buffer_look_up(VkCommandBuffer handle)
{
    uint64_t frees = kt_vk_buffer_frees;
    struct kt_vk_buffer *buffer = kt_map_get(&buffers, KT_VK_KEY(handle));
    if (buffer)
        kt_vk_last_lookup = (struct kt_vk_last_lookup){handle, buffer, frees};
    return buffer;
}

void kt_vk_pool_add(struct kt_vk_device *device, VkCommandPool handle,
                    const VkCommandPoolCreateInfo *info)
{
    KT_KEEP_ERRNO;
    struct kt_vk_pool *pool = kt_vk_allocate(sizeof *pool);
    if (!pool)
        return;
    pool->family = info->queueFamilyIndex;
    pool->is_protected = info->flags & VK_COMMAND_POOL_CREATE_PROTECTED_BIT;
    if (!kt_map_put(&device->pools, KT_VK_KEY(handle), pool))
        free(pool);
}

void kt_vk_pool_reset(struct kt_vk_device *device, VkCommandPool handle)
{
    struct kt_vk_pool *pool = kt_map_get(&device->pools, KT_VK_KEY(handle));
    for (struct kt_vk_buffer *buffer = pool ? pool->buffers : NULL; buffer; buffer = buffer->next)
        kt_vk_buffer_reset(buffer);
}

static void free_pool(void *value)
{
    struct kt_vk_pool *pool = value;
    for (struct kt_vk_buffer *buffer = pool ? pool->buffers : NULL, *next; buffer; buffer = next) {
        next = buffer->next;
        kt_vk_buffer_forget(buffer);
    }
    free(pool);
}

void kt_vk_pool_forget(struct kt_vk_device *device, VkCommandPool handle)
{
    KT_KEEP_ERRNO;
    free_pool(kt_map_remove(&device->pools, KT_VK_KEY(handle)));
}

void kt_vk_buffers_close(struct kt_vk_device *device)
{
    kt_map_free_all(&device->pools, free_pool);
}

void kt_vk_buffers_add(struct kt_vk_device *device, const VkCommandBufferAllocateInfo *info,
                       const VkCommandBuffer *handles)
{
    KT_KEEP_ERRNO;
    struct kt_vk_pool *pool = kt_map_get(&device->pools, KT_VK_KEY(info->commandPool));

    for (uint32_t i = 0; i < info->commandBufferCount; i++) {
        struct kt_vk_buffer *buffer = pool ? kt_vk_allocate(sizeof *buffer) : NULL;
        if (!buffer || !kt_map_put(&buffers, KT_VK_KEY(handles[i]), buffer)) {
            free(buffer);
            kt_vk_note_uncounted();
            continue;
        }
        buffer->device = device;
        buffer->handle = handles[i];
        buffer->secondary = info->level == VK_COMMAND_BUFFER_LEVEL_SECONDARY;
        buffer->pool = pool;
        buffer->next = pool->buffers;
        buffer->link = &pool->buffers;
        if (buffer->next)
            buffer->next->link = &buffer->next;
        pool->buffers = buffer;
    }
}

static void start_over(struct kt_vk_buffer *buffer)
{
    if (buffer->recording)
        kt_vk_pending_resolve(buffer->recording);
    buffer->recording = kt_vk_recording_renew(buffer->recording, buffer->device);
}

static uint32_t find_obstacles(const struct kt_vk_buffer *buffer, bool simultaneous)
{
    const struct kt_vk_device *device = buffer->device;
    uint32_t family = buffer->pool->family;

    if (family >= KT_VK_MAX_FAMILIES || !device->families[family].stamp_mask)
        return 1 << KT_VK_NO_TIMESTAMPS;
    if (!device->families[family].has_queries)
        return 1 << KT_VK_TRANSFER_QUEUE;
    if (buffer->pool->is_protected)
        return 1 << KT_VK_PROTECTED;
    if (device->is_group)
        return 1 << KT_VK_DEVICE_GROUP;
    /* Some performance queries must begin and end with the buffer's first and last commands. */
    if (device->has_performance_queries)
        return 1 << KT_VK_PERFORMANCE_QUERIES;
    if (simultaneous && buffer->secondary && device->has_old_validation)
        return 1 << KT_VK_OLD_VALIDATION;
    /* Vulkan orders the commands on a query only within one queue. */
    return simultaneous && device->families[family].queues > 1 ? 1 << KT_VK_SHARED_QUEUES : 0;
}

void kt_vk_buffer_begin(struct kt_vk_buffer *buffer, VkCommandBufferUsageFlags usage)
{
    KT_KEEP_ERRNO;
    if (!buffer)
        return;
    start_over(buffer);

    struct kt_vk_recording *recording = buffer->recording;
    if (!recording) {
        kt_vk_note_uncounted();
        return;
    }
    recording->family = buffer->pool->family;
    recording->one_time = usage & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT;
    recording->simultaneous = usage & VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT;
    buffer->members.count = 0;
    buffer->pass.is_open = false;
    buffer->pass.start = KT_VK_START_ELSEWHERE;
    buffer->cursor = (struct kt_vk_cursor){
        .obstacles = find_obstacles(buffer, recording->simultaneous),
        .other_work_running = true, /* From the buffers before this one. */
    };
}

/* The next begin starts over anyway. A reset only frees the blocks early, for other buffers. */
void kt_vk_buffer_reset(struct kt_vk_buffer *buffer)
{
    if (buffer && buffer->recording && buffer->recording->ranges.count) {
        KT_KEEP_ERRNO;
        start_over(buffer);
    }
}

void kt_vk_buffer_forget(struct kt_vk_buffer *buffer)
{
    KT_KEEP_ERRNO;
    if (!buffer)
        return;
    kt_map_remove(&buffers, KT_VK_KEY(buffer->handle));
    kt_vk_buffer_frees++;
    *buffer->link = buffer->next;
    if (buffer->next)
        buffer->next->link = buffer->link;
    if (buffer->recording)
        kt_vk_pending_resolve(buffer->recording);
    kt_vk_recording_release(buffer->recording);
    free(buffer->members.items);
    free(buffer);
}
