#include "backend/symbols/functions.h"

#include "backend/symbols/demangle.h"
#include "base/map.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct kt_map known; /* By place. */
static char no_symbol;

/* Sorted places of one object. */
struct wanted {
    const uint64_t *places;
    size_t count;
};

const char *kt_function_at(uint64_t place)
{
    const char *name = kt_map_get(&known, place);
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
    if (!symbol->is_function || at >= end || kt_map_get(&known, wanted->places[at]))
        return;

    char *mangled = kt_elf_name(symbol), *name = mangled ? kt_plain_name(mangled) : NULL;
    free(mangled);
    bool kept = false;
    for (; name && at < end; at++)
        kept |= kt_map_put(&known, wanted->places[at], name);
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
        if (kt_object_at(kt_place_object(places[i])) && !kt_map_get(&known, places[i]))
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
        if (!kt_map_get(&known, places[i]))
            kt_map_put(&known, places[i], &no_symbol);
}

char *kt_place_name(uint64_t place)
{
    const struct kt_object *object = kt_object_at(kt_place_object(place));
    const char *function = kt_function_at(place);
    char *name = function ? strdup(function) : NULL;

    if (!function && object &&
        asprintf(&name, "%s+0x%" PRIx64, object->name, kt_place_address(place)) < 0)
        return NULL;
    return name;
}

const char *kt_functions_load(uint64_t *places, size_t count)
{
    kt_symbols_lock();
    kt_functions_find(places, count);
    kt_symbols_unlock();
    return kt_symbols_problem();
}
