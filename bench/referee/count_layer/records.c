#include "layer.h"

#include <pthread.h>
#include <stdlib.h>

enum { BUCKETS = 1 << 16 };

static struct entry {
    struct entry *next;
    enum kind kind;
    const void *handle;
    void *record;
} * buckets[BUCKETS];
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *must(void *allocated)
{
    if (!allocated)
        abort();
    return allocated;
}

/* FNV-1a. */
uint64_t hash_bytes(uint64_t hash, const void *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)data)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

const void *find_in_chain(const void *chain, VkStructureType type)
{
    const VkBaseInStructure *link = chain;
    while (link && link->sType != type)
        link = link->pNext;
    return link;
}

static struct entry *entry_for(enum kind kind, const void *handle)
{
    struct entry **head = &buckets[((uintptr_t)handle >> 4) % BUCKETS];
    for (struct entry *entry = *head; entry; entry = entry->next)
        if (entry->kind == kind && entry->handle == handle)
            return entry;
    struct entry *added = must(malloc(sizeof *added));
    *added = (struct entry){*head, kind, handle, NULL};
    return *head = added;
}

void remember(enum kind kind, const void *handle, void *record)
{
    pthread_mutex_lock(&lock);
    entry_for(kind, handle)->record = record;
    pthread_mutex_unlock(&lock);
}

void *recall(enum kind kind, const void *handle)
{
    pthread_mutex_lock(&lock);
    void *record = entry_for(kind, handle)->record;
    pthread_mutex_unlock(&lock);
    return record;
}
