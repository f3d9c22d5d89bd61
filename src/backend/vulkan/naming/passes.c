#include "backend/vulkan/naming/passes.h"

#include "backend/vulkan/naming/variants.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/model/notes.h"
#include "core/model/scope_name.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_DESCRIPTIONS = 8192,
    MAX_DESCRIBED_ROWS = 1024, /* After these, a labelled pass has a row for its label alone. */
    MAX_ROWS = 2048,
    /* More labels than this that differ only in their numbers, as "frame 17" does, are one. */
    LONGEST_SERIES = 32,
};

struct label {
    struct label *series; /* The label with N for each number; NULL if it has none. */
    atomic_uint members;  /* Of a series. */
    _Atomic(const struct kt_pass_description *) first; /* The description of its first pass. */
    atomic_bool varies, is_shared; /* Its passes differ; one opening held several. */
    char text[];
};

struct row {
    struct kt_kernel *kernel;
    struct label *label;                           /* May be NULL. */
    const struct kt_pass_description *description; /* May be NULL. */
};

/* Changed under kt_naming_lock(). A row's key is its id in core. */
static struct kt_map descriptions, labels, rows;

static void note_limit(void)
{
    kt_note_lasting("vulkan-pass-limit", "Past 1,024 different passes, the rest have a row for "
                                         "each label, or share the row <other passes>.");
}

/* Takes the value over. NULL if it is NULL, or with no memory. */
static void *put(struct kt_map *map, uint64_t key, void *value)
{
    if (value && kt_map_put(map, key, value))
        return value;
    free(value);
    kt_note_no_memory();
    return NULL;
}

const struct kt_pass_description *kt_pass_description_find(uint64_t key)
{
    return kt_map_get(&descriptions, key);
}

const struct kt_pass_description *kt_pass_description_get(uint64_t key, const char *text,
                                                          struct kt_shader *shader)
{
    struct kt_pass_description *description = kt_map_get(&descriptions, key);
    if (description)
        return description;

    kt_naming_lock();
    description = kt_map_get(&descriptions, key);
    if (!description && descriptions.count < MAX_DESCRIPTIONS) {
        size_t bytes = strlen(text) + 1;
        description = malloc(sizeof *description + bytes);
        if (description) {
            description->shader = shader;
            memcpy(description->text, text, bytes);
        }
        description = put(&descriptions, key, description);
        if (description && shader)
            shader->references++;
    }
    kt_naming_unlock();
    return description;
}

static struct label *get_label(const char *text, struct label *series)
{
    uint64_t key = kt_hash_text(text, 0);
    struct label *label = kt_map_get(&labels, key);
    if (label || rows.count >= MAX_ROWS)
        return label;

    size_t bytes = strlen(text) + 1;
    label = calloc(1, sizeof *label + bytes);
    if (label) {
        label->series = series;
        memcpy(label->text, text, bytes);
    }
    return put(&labels, key, label);
}

static bool is_folded(const struct label *series)
{
    return series && series->members > LONGEST_SERIES;
}

static KT_RARE struct label *add_label(const char *text)
{
    struct kt_scope_name pattern;
    bool has_numbers = kt_scope_pattern(&pattern, text, strlen(text));
    struct label *series = has_numbers ? kt_map_get(&labels, kt_hash_text(pattern.text, 0)) : NULL;
    if (is_folded(series))
        return series;

    kt_naming_lock();
    struct label *label = kt_map_get(&labels, kt_hash_text(text, 0));
    if (!label) {
        series = has_numbers ? get_label(pattern.text, NULL) : NULL;
        label = get_label(text, series);
        if (series)
            series->members++;
    }
    kt_naming_unlock();
    return label;
}

static void saw_pass(struct label *label, bool is_shared,
                     const struct kt_pass_description *description)
{
    for (; label; label = label->series) {
        if (is_shared && !label->is_shared)
            label->is_shared = true;
        if (!label->first)
            label->first = description;
        else if (label->first != description && !label->varies)
            label->varies = true;
    }
}

static uint64_t key_of(uint32_t device, const struct label *label,
                       const struct kt_pass_description *description)
{
    uintptr_t parts[] = {(uintptr_t)label, (uintptr_t)description};
    return kt_hash(parts, sizeof parts, device);
}

static struct row *get_row(uint32_t device, struct label *label,
                           const struct kt_pass_description *description, size_t limit)
{
    uint64_t key = key_of(device, label, description);
    struct row *row = kt_map_get(&rows, key);
    if (row)
        return row;
    if (rows.count >= limit)
        return NULL;

    char id[sizeof "0123456789abcdef"];
    snprintf(id, sizeof id, "%016" PRIx64, key);
    struct kt_kernel_key identity = {KT_API_VULKAN, KT_KIND_PASS, device,
                                     label ? label->text : description->text, id};
    row = malloc(sizeof *row);
    if (row)
        *row = (struct row){kt_kernel_get(&identity), label, description};
    return put(&rows, key, row);
}

static KT_RARE struct kt_kernel *add_row(uint32_t device, struct label *label,
                                         const struct kt_pass_description *description)
{
    kt_naming_lock();
    struct row *row = description ? get_row(device, label, description, MAX_DESCRIBED_ROWS) : NULL;
    if (!row)
        note_limit();
    if (!row && label)
        row = get_row(device, label, NULL, MAX_ROWS);
    kt_naming_unlock();
    return row ? row->kernel
               : kt_kernel_get(&(struct kt_kernel_key){KT_API_VULKAN, KT_KIND_PASS, device,
                                                       "<other passes>"});
}

struct kt_kernel *kt_pass_kernel(uint32_t device, struct kt_pass_label given,
                                 const struct kt_pass_description *description)
{
    struct label *label = given.text ? kt_map_get(&labels, kt_hash_text(given.text, 0)) : NULL;
    if (given.text && !label)
        label = add_label(given.text);
    saw_pass(label, given.is_shared, description);

    const struct row *row = kt_map_get(&rows, key_of(device, label, description));
    return row ? row->kernel : add_row(device, label, description);
}

/* A pass whose name ends with its shader. */
struct variant {
    struct kt_kernel_row *pass;
    const struct kt_shader *shader;
    uint64_t family; /* A hash of the name and the code, which variants share. */
};

/* Sets *shader if the name ends with one. */
static bool name_pass(struct kt_kernel_row *pass, const struct row *row,
                      const struct kt_shader **shader)
{
    const struct label *label = row->label;
    const struct kt_pass_description *description = row->description;
    char *name, *symbol = NULL, *id = NULL;

    if (label && is_folded(label->series))
        label = label->series;
    if (label && !(label->is_shared && label->varies))
        description = NULL;
    if (asprintf(&name, "%s%s%s", label ? label->text : "", label && description ? ": " : "",
                 description ? description->text : "") < 0)
        return false;
    if (!kt_copy_text(&symbol, name) || asprintf(&id, "pass %s", name) < 0) {
        free(name);
        free(symbol);
        return false;
    }
    free(pass->name);
    free(pass->symbol);
    free(pass->id);
    pass->name = name;
    pass->symbol = symbol;
    pass->id = id;
    *shader = description ? description->shader : NULL;
    pass->build = *shader ? (uint32_t)(kt_shader_hash(*shader) >> 32) : 0;
    return true;
}

static int compare_families(const void *left, const void *right)
{
    const struct variant *a = left, *b = right;
    return (a->family > b->family) - (a->family < b->family);
}

/* Leaves the ids alone, so that they do not depend on which other variants ran. */
static void show_constants(const struct variant *family, size_t count)
{
    const struct kt_shader **shaders = calloc(count, sizeof *shaders);
    char **texts = calloc(count, sizeof *texts), *name;

    if (shaders && texts) {
        for (size_t i = 0; i < count; i++)
            shaders[i] = family[i].shader;
        kt_shaders_differences(shaders, count, texts);
        for (size_t i = 0; i < count; i++) {
            if (texts[i] && asprintf(&name, "%s%s", family[i].pass->name, texts[i]) >= 0) {
                free(family[i].pass->name);
                family[i].pass->name = name;
            }
            free(texts[i]);
        }
    }
    free(shaders);
    free(texts);
}

static void tell_variants_apart(struct variant *variants, size_t count)
{
    qsort(variants, count, sizeof *variants, compare_families);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && variants[end].family == variants[first].family)
            end++;
        if (end - first > 1)
            show_constants(&variants[first], end - first);
    }
}

size_t kt_passes_describe(struct kt_profile *profile)
{
    struct variant *variants = calloc(profile->kernel_count + 1, sizeof *variants);
    size_t count = 0, by_hash = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *pass = &profile->kernels[i];
        const struct row *row =
            pass->kind == KT_KIND_PASS ? kt_map_get(&rows, strtoull(pass->id, NULL, 16)) : NULL;
        const struct kt_shader *shader = NULL;
        if (row && !name_pass(pass, row, &shader))
            kt_note_no_memory();
        if (!shader)
            continue;
        by_hash += !kt_shader_code_name(shader);
        uint64_t code = shader->module->spirv.hashes[KT_SPIRV_WHOLE];
        if (variants)
            variants[count++] = (struct variant){pass, shader, kt_hash_text(pass->name, code)};
    }
    if (variants)
        tell_variants_apart(variants, count);
    free(variants);
    return by_hash;
}
