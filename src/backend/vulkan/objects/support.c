#include "backend/vulkan/objects/support.h"

#include "backend/vulkan/objects/calls.h"
#include "base/message.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

KT_RARE bool kt_vk_grow(void *items_field, uint32_t *capacity, size_t needed, size_t item_bytes)
{
    void *items;
    size_t count = needed + needed / 2 + 8;

    memcpy(&items, items_field, sizeof items);
    items = count < UINT32_MAX ? realloc(items, count * item_bytes) : NULL;
    if (!items) {
        kt_note_no_memory();
        return false;
    }
    memcpy(items_field, &items, sizeof items);
    *capacity = (uint32_t)count;
    return true;
}

void *kt_vk_allocate(size_t bytes)
{
    void *memory = calloc(1, bytes);
    if (!memory)
        kt_note_no_memory();
    return memory;
}

KT_RARE void kt_vk_note_uncounted(void)
{
    static atomic_bool warned;
    const char *message = "There was no memory to follow a command buffer, so some commands are "
                          "missing from the counts.";

    kt_note_no_memory();
    kt_note_lasting("vulkan-uncounted", message);
    /* If those were the only commands, there will be no report to hold the note. */
    if (!atomic_exchange(&warned, true))
        kt_warn("%s", message);
}

const void *kt_vk_chain_find(const void *chain, uint32_t type)
{
    const VkBaseInStructure *link = chain;
    while (link && (uint32_t)link->sType != type)
        link = link->pNext;
    return link;
}

void *kt_vk_registry_acquire(struct kt_vk_registry *registry)
{
    struct kt_vk_entry *entry;

    for (entry = registry->first; entry; entry = entry->next) {
        const void *unused = NULL;
        if (atomic_compare_exchange_strong(&entry->key, &unused, registry)) {
            memset(entry + 1, 0, registry->record_bytes - sizeof *entry);
            return entry;
        }
    }

    size_t spare = registry->spares_used++;
    entry = spare < registry->spare_count
                ? (void *)((char *)registry->spares + spare * registry->record_bytes)
                : calloc(1, registry->record_bytes);
    if (!entry)
        return NULL;
    entry->key = registry;
    entry->next = registry->first;
    while (!atomic_compare_exchange_weak(&registry->first, &entry->next, entry))
        ;
    return entry;
}
