#include "backend/attribution/origins/table.h"

#include "core/live/lock.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

static uint32_t add(struct kt_table *table, uint64_t hash, const void *item, size_t bytes)
{
    uint32_t number = table->last + 1;
    if (number > table->limit)
        return 0;

    void *copy = malloc(bytes);
    if (copy) {
        table->items[number] = memcpy(copy, item, bytes);
        table->last = number;
    }
    if (copy && kt_map_put(&table->by_hash, hash, (void *)(uintptr_t)number))
        return number;
    kt_note_no_memory();
    return 0;
}

uint32_t kt_table_intern(struct kt_table *table, uint64_t hash, const void *item, size_t bytes)
{
    uint32_t number = kt_table_find(table, hash);
    if (number)
        return number;
    if (table->last == table->limit) {
        kt_note_lasting("origin-limit", KT_ORIGIN_LIMIT_MESSAGE);
        return 0;
    }

    kt_core_lock();
    number = kt_table_find(table, hash);
    if (!number)
        number = add(table, hash, item, bytes);
    kt_core_unlock();
    return number;
}
