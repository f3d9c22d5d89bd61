/* A block is a range of timestamp queries, and as many slots of host-visible memory that the GPU
 * copies results into. Reading a result thus calls no driver, so it is safe on any thread and while
 * the process ends. Any thread. */
#pragma once

#include "backend/vulkan/objects/device.h"

enum { KT_VK_BLOCK_STAMPS = 64 };

struct kt_vk_block {
    struct kt_vk_block *next;
    VkQueryPool pool;
    VkBuffer buffer;
    uint32_t first; /* Its first query in the pool, and its first slot in the buffer. */
    volatile uint64_t *slots;
};

/* A free block. NULL, with a note, when there is none. */
struct kt_vk_block *kt_vk_block_allocate(struct kt_vk_device *device);
void kt_vk_block_free(struct kt_vk_device *device, struct kt_vk_block *block);

/* Marks the first `count` slots as unwritten. The GPU must not be using the block. */
void kt_vk_block_clear(struct kt_vk_block *block, uint32_t count);

/* Copies out the first `count` slots. False while the GPU has yet to write any one of them. */
bool kt_vk_block_read(const struct kt_vk_block *block, uint32_t count, uint64_t *stamps);

/* Records the barrier that must follow a copy into a block. */
void kt_vk_blocks_barrier(const struct kt_vk_device *device, VkCommandBuffer commands);

void kt_vk_blocks_close(struct kt_vk_device *device);

/* Guards the devices' lists of blocks and readbacks. Nothing is called while it is held. */
void kt_vk_lists_lock(void);
void kt_vk_lists_unlock(void);
