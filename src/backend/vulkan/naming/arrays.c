#include "backend/vulkan/naming/arrays.h"

#include "backend/symbols/objects.h"
#include "base/map.h"

#include <stdlib.h>
#include <string.h>

enum { SMALLEST_MODULE_BYTES = 100, LARGEST_MODULE_BYTES = 64 << 20 };

struct array {
    struct array *next; /* With the same functions. */
    uint64_t hashes[KT_SPIRV_PARTS], place;
    char symbol[];
};

static struct kt_map arrays; /* By the hash of their functions. */
static bool is_indexed[KT_MAX_OBJECTS + 1];

static bool hash_array(const struct kt_symbol *symbol, uint64_t hashes[KT_SPIRV_PARTS])
{
    uint32_t first_word;
    if (symbol->is_function || symbol->bytes < SMALLEST_MODULE_BYTES ||
        symbol->bytes > LARGEST_MODULE_BYTES ||
        !kt_elf_read(symbol->file, symbol->address, &first_word, sizeof first_word) ||
        !kt_spirv_has_magic(&first_word, sizeof first_word))
        return false;

    void *code = malloc(symbol->bytes);
    bool read = code && kt_elf_read(symbol->file, symbol->address, code, symbol->bytes);
    if (read)
        kt_spirv_hash(code, symbol->bytes, hashes);
    free(code);
    return read;
}

static void index_array(const struct kt_symbol *symbol, void *object)
{
    struct array found = {.place = kt_place(*(uint32_t *)object, symbol->address)};
    if (!hash_array(symbol, found.hashes))
        return;

    char *name = kt_elf_name(symbol);
    struct array *array = name ? malloc(sizeof *array + strlen(name) + 1) : NULL;
    if (array) {
        *array = found;
        memcpy(array->symbol, name, strlen(name) + 1);
    }
    free(name);
    if (!array)
        return;
    array->next = kt_map_get(&arrays, found.hashes[KT_SPIRV_FROM_FUNCTIONS]);
    if (!kt_map_put(&arrays, found.hashes[KT_SPIRV_FROM_FUNCTIONS], array))
        free(array);
}

/* Shaders that differ only in a constant or a type have the same functions, so the array that
 * shares the most with the module wins. */
static int likeness(const struct array *array, const struct kt_module *module)
{
    const uint64_t *hashes = module->spirv.hashes;
    return (array->hashes[KT_SPIRV_FROM_TYPES] == hashes[KT_SPIRV_FROM_TYPES]) +
           (array->hashes[KT_SPIRV_WHOLE] == hashes[KT_SPIRV_WHOLE]) +
           2 * (array->place == module->place);
}

static const char *best_array(const struct kt_module *module)
{
    const struct array *array = kt_map_get(&arrays, module->spirv.hashes[KT_SPIRV_FROM_FUNCTIONS]);
    const struct array *best = array;
    bool has_rival = false;

    for (; array; array = array->next) {
        int lead = likeness(array, module) - likeness(best, module);
        has_rival |= array->hashes[KT_SPIRV_FROM_TYPES] != best->hashes[KT_SPIRV_FROM_TYPES];
        if (lead > 0 || (lead == 0 && strcmp(array->symbol, best->symbol) < 0))
            best = array;
    }
    /* A guess between different shaders would be worse than no name. */
    return best && (likeness(best, module) || !has_rival) ? best->symbol : NULL;
}

static void index_object(uint32_t number)
{
    const struct kt_object *object = kt_object_at(number);
    if (object && !is_indexed[number] && !object->is_ktrace && !object->is_vulkan_plumbing)
        kt_elf_symbols(object, index_array, &number);
    is_indexed[number] = true;
}

const char *kt_shader_array(const struct kt_shader *shader)
{
    const struct kt_module *module = shader->module;
    if (!module->spirv.hashes[KT_SPIRV_FROM_FUNCTIONS])
        return NULL;

    /* Code that was not copied can be in no other object. */
    if (module->place) {
        index_object(kt_place_object(module->place));
        return best_array(module);
    }
    for (size_t i = 0; i < KT_CREATOR_FRAMES && !best_array(module); i++)
        index_object(kt_place_object(shader->creators[i]));
    for (uint32_t number = 1; kt_object_at(number) && !best_array(module); number++)
        index_object(number);
    return best_array(module);
}
