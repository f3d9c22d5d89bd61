#include "backend/symbols/functions.h"

#include "backend/symbols/demangle.h"
#include "backend/symbols/elf_file.h"
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

static struct kt_map names; /* By place. */
static char no_symbol;

/* Sorted places of one object. */
struct wanted {
    const uint64_t *places;
    size_t count;
};

const char *kt_function_at(uint64_t place)
{
    const char *name = kt_map_get(&names, place);
    return name == &no_symbol ? NULL : name;
}

static size_t first_at_or_after(const struct wanted *wanted, uint64_t address)
{
    size_t low = 0, high = wanted->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (kt_place_address(wanted->places[middle]) < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void name_places_within(const struct kt_symbol *symbol, void *context)
{
    const struct wanted *wanted = context;
    size_t at = first_at_or_after(wanted, symbol->address);
    size_t end = first_at_or_after(wanted, symbol->address + symbol->bytes);
    if (!symbol->is_function || at >= end || kt_map_get(&names, wanted->places[at]))
        return;

    char *name = kt_plain_name(symbol->name);
    bool kept = false;
    for (; name && at < end; at++)
        kept |= kt_map_put(&names, wanted->places[at], name);
    if (!kept)
        free(name);
}

static int compare_places(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void kt_functions_find(uint64_t *places, size_t count)
{
    size_t new_count = 0;
    for (size_t i = 0; i < count; i++)
        if (kt_object_at(kt_place_object(places[i])) && !kt_map_get(&names, places[i]))
            places[new_count++] = places[i];
    qsort(places, new_count, sizeof *places, compare_places);

    for (size_t start = 0, end = 0; start < new_count; start = end) {
        uint32_t object = kt_place_object(places[start]);
        while (end < new_count && kt_place_object(places[end]) == object)
            end++;
        kt_elf_symbols(kt_object_at(object), name_places_within,
                       &(struct wanted){places + start, end - start});
    }
    for (size_t i = 0; i < new_count; i++)
        if (!kt_map_get(&names, places[i]))
            kt_map_put(&names, places[i], &no_symbol);
}
