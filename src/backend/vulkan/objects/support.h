/* Small tools for the Vulkan backend. */
#pragma once

#include "base/base.h"

#include <stdatomic.h>

/* Any handle as a map's key. */
#define KT_VK_KEY(handle) ((uint64_t)(handle))

/* All zero is empty. The owner frees `items`. */
#define KT_VK_ARRAY(type)         \
    struct {                      \
        type *items;              \
        uint32_t count, capacity; \
    }

/* Makes room for more items. False, with a note, when there is no memory. */
#define KT_VK_RESERVE(array, more)                                                         \
    ((size_t)(array).count + (more) <= (array).capacity ||                                 \
     kt_vk_grow((void *)&(array).items, &(array).capacity, (size_t)(array).count + (more), \
                sizeof(__typeof__(*(array).items))))

bool kt_vk_grow(void *items_field, uint32_t *capacity, size_t needed, size_t item_bytes);

/* calloc, with a note when it fails. */
void *kt_vk_allocate(size_t bytes);

/* For a lack of memory that costs calls, and not only their names or times. */
void kt_vk_note_uncounted(void);

/* The structure of that VkStructureType in a pNext chain, or NULL. */
const void *kt_vk_chain_find(const void *chain, uint32_t type);

/* A registry finds an instance or a device from any of its dispatchable handles. Without its entry
 * no call can be forwarded, so the first entries need no allocation. Entries are reused and never
 * freed, which lets lookups go without a lock. Any thread. */
struct kt_vk_entry {
    _Atomic(const void *) key;
    struct kt_vk_entry *next;
};

struct kt_vk_registry {
    _Atomic(struct kt_vk_entry *) first;
    void *spares; /* An array of records that each start with an entry. */
    size_t spare_count, record_bytes;
    atomic_size_t spares_used;
};

/* A zeroed record that no lookup finds yet. NULL with no memory. */
void *kt_vk_registry_acquire(struct kt_vk_registry *registry);

/* The loader starts each dispatchable object with a pointer that its whole family shares. */
static inline void kt_vk_entry_publish(struct kt_vk_entry *entry, const void *handle)
{
    entry->key = *(const void *const *)handle;
}

static inline void kt_vk_entry_release(struct kt_vk_entry *entry)
{
    entry->key = NULL;
}

static inline void *kt_vk_registry_find(struct kt_vk_registry *registry, const void *handle)
{
    struct kt_vk_entry *entry = registry->first;
    while (entry && entry->key != *(const void *const *)handle)
        entry = entry->next;
    return entry;
}
