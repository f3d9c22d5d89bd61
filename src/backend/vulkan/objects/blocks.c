#include "backend/vulkan/objects/blocks.h"

#include "core/model/notes.h"

#include <pthread.h>
#include <stdlib.h>

enum { SLAB_BLOCKS = 128, SLAB_STAMPS = SLAB_BLOCKS * KT_VK_BLOCK_STAMPS, MAX_SLABS = 128 };
#define RETRY_AFTER_NS KT_SECOND

/* Drivers are slow to allocate, so many blocks share one query pool and one buffer. */
struct kt_vk_slab {
    struct kt_vk_slab *next;
    VkQueryPool pool;
    VkBuffer buffer;
    VkDeviceMemory memory;
    void *mapped;
    struct kt_vk_block blocks[SLAB_BLOCKS];
};

static pthread_mutex_t lists = PTHREAD_MUTEX_INITIALIZER;

void kt_vk_lists_lock(void)
{
    pthread_mutex_lock(&lists);
}

void kt_vk_lists_unlock(void)
{
    pthread_mutex_unlock(&lists);
}

static bool create_pool(const struct kt_vk_device *device, struct kt_vk_slab *slab)
{
    VkQueryPoolCreateInfo info = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                  .queryType = VK_QUERY_TYPE_TIMESTAMP, .queryCount = SLAB_STAMPS};
    VkQueryPool pool;
    if (device->next.CreateQueryPool(device->handle, &info, NULL, &pool) != VK_SUCCESS)
        return false;
    slab->pool = pool;
    return true;
}

static bool create_buffer(const struct kt_vk_device *device, struct kt_vk_slab *slab)
{
    uint32_t families[KT_VK_MAX_FAMILIES], count = 0;
    for (uint32_t i = 0; i < KT_VK_MAX_FAMILIES; i++)
        if (device->families[i].queues)
            families[count++] = i;

    VkBufferCreateInfo info = {
        VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = SLAB_STAMPS * sizeof(uint64_t),
        .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        .sharingMode = count > 1 ? VK_SHARING_MODE_CONCURRENT : VK_SHARING_MODE_EXCLUSIVE,
        .queueFamilyIndexCount = count,
        .pQueueFamilyIndices = families,
    };
    VkBuffer buffer;
    if (device->next.CreateBuffer(device->handle, &info, NULL, &buffer) != VK_SUCCESS)
        return false;
    slab->buffer = buffer;
    return true;
}

/* The first memory type that fits, which Vulkan makes the plainest; memoryTypeCount if none. */
static uint32_t find_memory(const struct kt_vk_device *device, uint32_t allowed,
                            VkMemoryPropertyFlags wanted)
{
    uint32_t type = 0;
    while (type < device->memory.memoryTypeCount &&
           !((allowed >> type & 1) &&
             (device->memory.memoryTypes[type].propertyFlags & wanted) == wanted))
        type++;
    return type;
}

static bool back_buffer(const struct kt_vk_device *device, struct kt_vk_slab *slab)
{
    /* Every buffer can have coherent memory. Cached memory is much faster to read. */
    const VkMemoryPropertyFlags coherent =
        VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    VkMemoryRequirements needs;
    VkDeviceMemory memory;

    device->next.GetBufferMemoryRequirements(device->handle, slab->buffer, &needs);
    uint32_t type =
        find_memory(device, needs.memoryTypeBits, coherent | VK_MEMORY_PROPERTY_HOST_CACHED_BIT);
    if (type == device->memory.memoryTypeCount)
        type = find_memory(device, needs.memoryTypeBits, coherent);

    VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, type};
    if (device->next.AllocateMemory(device->handle, &info, NULL, &memory) != VK_SUCCESS)
        return false;
    slab->memory = memory;
    return device->next.BindBufferMemory(device->handle, slab->buffer, memory, 0) == VK_SUCCESS &&
           device->next.MapMemory(device->handle, memory, 0, VK_WHOLE_SIZE, 0, &slab->mapped) ==
               VK_SUCCESS;
}

static void destroy_slab(const struct kt_vk_device *device, struct kt_vk_slab *slab)
{
    device->next.DestroyQueryPool(device->handle, slab->pool, NULL);
    device->next.DestroyBuffer(device->handle, slab->buffer, NULL);
    device->next.FreeMemory(device->handle, slab->memory, NULL);
    free(slab);
}

static struct kt_vk_slab *create_slab(const struct kt_vk_device *device)
{
    struct kt_vk_slab *slab = kt_vk_allocate(sizeof *slab);
    if (!slab)
        return NULL;
    if (!create_pool(device, slab) || !create_buffer(device, slab) || !back_buffer(device, slab)) {
        destroy_slab(device, slab);
        return NULL;
    }
    for (uint32_t i = 0; i < SLAB_BLOCKS; i++) {
        uint32_t first = i * KT_VK_BLOCK_STAMPS;
        slab->blocks[i] = (struct kt_vk_block){&slab->blocks[i + 1], slab->pool, slab->buffer,
                                               first, (uint64_t *)slab->mapped + first};
    }
    return slab;
}

/* Returns the new slab's first block, and puts the others on the free list. */
static struct kt_vk_block *add_slab(struct kt_vk_device *device)
{
    struct kt_vk_slab *slab = create_slab(device);

    kt_vk_lists_lock();
    if (slab) {
        slab->next = device->slabs;
        device->slabs = slab;
        device->slab_count++;
        slab->blocks[SLAB_BLOCKS - 1].next = device->free_blocks;
        device->free_blocks = &slab->blocks[1];
    } else {
        device->no_slab_before_ns = kt_now_ns() + RETRY_AFTER_NS;
    }
    kt_vk_lists_unlock();
    return slab ? &slab->blocks[0] : NULL;
}

struct kt_vk_block *kt_vk_block_allocate(struct kt_vk_device *device)
{
    kt_vk_lists_lock();
    struct kt_vk_block *block = device->free_blocks;
    if (block)
        device->free_blocks = block->next;
    bool full = device->slab_count >= MAX_SLABS;
    uint64_t not_before_ns = device->no_slab_before_ns;
    kt_vk_lists_unlock();

    if (!block && !full && kt_now_ns() >= not_before_ns)
        block = add_slab(device);
    if (!block && full)
        kt_note("vulkan-query-limit", "The program's command buffers held all 16,384 blocks of "
                                      "timestamps, so further commands were not timed.");
    else if (!block)
        kt_note("vulkan-no-queries", "ktrace could not get a query pool or memory from the driver, "
                                     "so some commands were not timed.");
    return block;
}

void kt_vk_block_free(struct kt_vk_device *device, struct kt_vk_block *block)
{
    kt_vk_lists_lock();
    block->next = device->free_blocks;
    device->free_blocks = block;
    kt_vk_lists_unlock();
}

/* The GPU writes a block's slots. With a driver that runs on the CPU, TSan would see a race. */
#define SHARED_WITH_GPU __attribute__((no_sanitize("thread")))

SHARED_WITH_GPU void kt_vk_block_clear(struct kt_vk_block *block, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        block->slots[i] = UINT64_MAX;
}

/* A GPU may write a result in halves. One timestamp in 2^32 looks unwritten, and is lost. */
SHARED_WITH_GPU bool kt_vk_block_read(const struct kt_vk_block *block, uint32_t count,
                                      uint64_t *stamps)
{
    while (count--) {
        uint64_t stamp = block->slots[count];
        if ((uint32_t)stamp == UINT32_MAX || stamp >> 32 == UINT32_MAX)
            return false;
        stamps[count] = stamp;
    }
    return true;
}

void kt_vk_blocks_barrier(const struct kt_vk_device *device, VkCommandBuffer commands)
{
    /* The host or a readback reads the slots, and the buffer's next run writes them again. */
    const VkMemoryBarrier barrier = {
        VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_TRANSFER_WRITE_BIT,
        VK_ACCESS_HOST_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT | VK_ACCESS_TRANSFER_WRITE_BIT};
    device->next.CmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT,
                                    VK_PIPELINE_STAGE_HOST_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT, 0,
                                    1, &barrier, 0, NULL, 0, NULL);
}

void kt_vk_blocks_close(struct kt_vk_device *device)
{
    for (struct kt_vk_slab *slab = device->slabs, *next; slab; slab = next) {
        next = slab->next;
        destroy_slab(device, slab);
    }
}
