#include "backend/vulkan/naming/names.h"

#include "backend/symbols/demangle.h"
#include "backend/symbols/functions.h"
#include "backend/vulkan/naming/arrays.h"
#include "backend/vulkan/naming/rows.h"
#include "backend/vulkan/naming/variants.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where a name may come from, in order. */
enum origin { PIPELINE, MODULE, ENTRY_POINT, ARRAY, SOURCE, FUNCTION, CREATOR, ORIGINS };
enum { MOST_CANDIDATES = 8 };
_Static_assert(MOST_CANDIDATES >= (int)KT_SPIRV_FUNCTIONS, "room for the functions");
_Static_assert(MOST_CANDIDATES >= (int)KT_CREATOR_FRAMES, "room for the creators");

/* A row while its label is being made. */
struct draft {
    const struct kt_shader_row *row;
    const struct kt_shader *shader; /* NULL for a group, and for a repeat. */
    struct kt_label *label;
    struct draft *original; /* The first with this id; may be itself. */
    struct draft *next_variant;
    char *debug_name;
    enum origin debug_origin;
    uint64_t program;        /* Its code and entry point, which variants share. */
    const char *shared_name; /* The first candidate that other programs have too. */
};

struct drafts {
    struct draft *begin, *end;
};

#define FOR_EACH_SHADER(draft, drafts)                                               \
    for (struct draft * (draft) = (drafts).begin; (draft) < (drafts).end; (draft)++) \
        if ((draft)->shader)

static struct kt_label *labels;
static uint32_t label_count;
static unsigned renames_seen;
static struct draft several; /* Stands in a map for more than one owner. */

static KT_PRINTF(2, 3) void rename_label(struct kt_label *label, const char *format, ...)
{
    va_list arguments;
    char *name;

    va_start(arguments, format);
    if (vasprintf(&name, format, arguments) >= 0) {
        free(label->name);
        label->name = kt_copy_name(name);
        free(name);
    }
    va_end(arguments);
}

static void set_id(struct kt_label *label, uint64_t code, uint64_t variant)
{
    snprintf(label->id, sizeof label->id, "%016" PRIx64 "-%016" PRIx64, code, variant);
}

/* Copies what may change, so that the lock is not held while files are read. */
static void start_draft(struct draft *draft, struct kt_map *by_id)
{
    const struct kt_shader_row *row = draft->row;
    const struct kt_shader *shader = row->shader;
    const char *debug_name = row->shared ? row->shared_name : kt_shader_debug_name(shader);
    uint64_t code = shader->module->spirv.hashes[KT_SPIRV_WHOLE];

    set_id(draft->label, code, kt_shader_variant(shader, debug_name));
    draft->original = kt_map_get(by_id, kt_hash_text(draft->label->id, 0));
    if (draft->original)
        return;
    draft->original = draft;
    kt_map_put(by_id, kt_hash_text(draft->label->id, 0), draft);
    draft->shader = shader;
    draft->program = kt_hash_text(shader->entry_point, code);
    draft->debug_origin = row->shared || shader->name ? PIPELINE : MODULE;
    kt_copy_text(&draft->debug_name, debug_name);
}

static void find_creators(struct drafts drafts)
{
    size_t count = 0;
    uint64_t *places =
        malloc((size_t)(drafts.end - drafts.begin) * sizeof(uint64_t[KT_CREATOR_FRAMES]));
    if (!places)
        return;
    FOR_EACH_SHADER(draft, drafts) {
        for (size_t i = 0; i < KT_CREATOR_FRAMES; i++)
            places[count++] = draft->shader->creators[i];
    }
    kt_functions_find(places, count);
    free(places);
}

/* The `index`th name from that origin; NULL ends the list. */
static const char *candidate(const struct draft *draft, enum origin origin, size_t index)
{
    const struct kt_shader *shader = draft->shader;
    const char *name;

    if (index >= (origin >= FUNCTION ? MOST_CANDIDATES : 1))
        return NULL;
    switch (origin) {
    case ENTRY_POINT:
        name = shader->entry_point;
        break;
    case ARRAY:
        return kt_shader_array(shader);
    case SOURCE:
        return shader->module->spirv.source;
    case FUNCTION:
        return shader->module->spirv.functions[index];
    case CREATOR:
        name = kt_function_at(shader->creators[index]);
        break;
    default:
        return draft->debug_origin == origin ? draft->debug_name : NULL;
    }
    return name && name[0] && strcmp(name, "main") != 0 ? name : NULL;
}

/* ggml calls the code of the shader NAME "NAME_data". */
static char *name_from_array(const char *symbol)
{
    char *name = kt_plain_name(symbol);
    char *suffix = name ? strrchr(name, '_') : NULL;
    if (suffix && suffix > name && strcmp(suffix, "_data") == 0)
        *suffix = '\0';
    return name;
}

static void adopt(struct draft *draft, enum origin origin, const char *name)
{
    struct kt_label *label = draft->label;
    char *plain = origin == ARRAY ? name_from_array(name) : NULL;

    if (origin != PIPELINE && draft->debug_name && draft->debug_origin == PIPELINE)
        rename_label(label, "%s (%s)", draft->debug_name, plain ? plain : name);
    else
        rename_label(label, "%s", plain ? plain : name);
    if (origin == ARRAY && !draft->debug_name)
        label->symbol = kt_copy_name(name);
    free(plain);
}

static void name_by(enum origin origin, struct drafts drafts)
{
    struct kt_map owners = {.count = 0};
    const char *name;

    FOR_EACH_SHADER(draft, drafts) {
        for (size_t i = 0; (name = candidate(draft, origin, i)); i++) {
            struct draft *owner = kt_map_get(&owners, kt_hash_text(name, 0));
            kt_map_put(&owners, kt_hash_text(name, 0),
                       !owner || owner->program == draft->program ? draft : &several);
        }
    }
    FOR_EACH_SHADER(draft, drafts) {
        for (size_t i = 0; !draft->label->name && (name = candidate(draft, origin, i)); i++) {
            if (kt_map_get(&owners, kt_hash_text(name, 0)) != &several)
                adopt(draft, origin, name);
            else if (!draft->shared_name && origin != CREATOR)
                draft->shared_name = name;
        }
    }
    kt_map_free(&owners);
}

static bool all_are_named(struct drafts drafts)
{
    FOR_EACH_SHADER(draft, drafts) {
        if (!draft->label->name)
            return false;
    }
    return true;
}

static void name_by_hash(struct draft *draft)
{
    const uint32_t *size = draft->shader->local_size;
    struct kt_label *label = draft->label;

    label->by_hash = true;
    rename_label(label, "%s #%.8s",
                 draft->shared_name ? draft->shared_name : draft->shader->entry_point, label->id);
    if (label->name && size[0])
        rename_label(label, "%s %" PRIu32 "x%" PRIu32 "x%" PRIu32, label->name, size[0], size[1],
                     size[2]);
}

static void show_constants(struct draft *first)
{
    size_t count = 1, i = 0;
    for (struct draft *draft = first->next_variant; draft; draft = draft->next_variant)
        count++;
    const struct kt_shader **shaders = calloc(count, sizeof *shaders);
    char **texts = calloc(count, sizeof *texts);

    if (shaders && texts) {
        for (struct draft *draft = first; draft; draft = draft->next_variant)
            shaders[i++] = draft->shader;
        kt_shaders_differences(shaders, count, texts);
        i = 0;
        for (struct draft *draft = first, *next; draft; draft = next) {
            if (texts[i])
                rename_label(draft->label, "%s%s", draft->label->name, texts[i]);
            free(texts[i++]);
            next = draft->next_variant;
            draft->next_variant = NULL;
        }
    }
    free(shaders);
    free(texts);
}

static void tell_variants_apart(struct drafts drafts)
{
    struct kt_map firsts = {.count = 0};

    FOR_EACH_SHADER(draft, drafts) {
        if (!draft->label->name)
            continue;
        uint64_t key = kt_hash_text(draft->label->name, draft->program);
        struct draft *first = kt_map_get(&firsts, key);
        if (first) {
            draft->next_variant = first->next_variant;
            first->next_variant = draft;
        } else {
            kt_map_put(&firsts, key, draft);
        }
    }
    kt_map_free(&firsts);
    FOR_EACH_SHADER(draft, drafts) {
        if (draft->next_variant)
            show_constants(draft);
    }
}

/* For names that met by chance, such as one shader's debug name and another's entry point. */
static void tell_the_rest_apart(struct drafts drafts)
{
    struct kt_map owners = {.count = 0};

    FOR_EACH_SHADER(draft, drafts) {
        uint64_t key = kt_hash_text(draft->label->name ? draft->label->name : "", 0);
        kt_map_put(&owners, key, kt_map_get(&owners, key) ? &several : draft);
    }
    FOR_EACH_SHADER(draft, drafts) {
        struct kt_label *label = draft->label;
        if (label->name && kt_map_get(&owners, kt_hash_text(label->name, 0)) == &several)
            rename_label(label, "%s #%08" PRIx32, label->name,
                         (uint32_t)kt_hash_text(label->id, 0));
    }
    kt_map_free(&owners);
}

struct part {
    const char *name;
    size_t dispatches;
};

static int compare_parts(const void *left, const void *right)
{
    return strcmp(((const struct part *)left)->name, ((const struct part *)right)->name);
}

static void name_group(const struct kt_shader_row *group, struct kt_label *label)
{
    struct part *parts = calloc(group->member_count + 1, sizeof *parts);
    uint64_t sum = 0;
    if (!parts)
        return;

    for (size_t i = 0; i < group->member_count; i++) {
        const struct kt_member *member = &group->members[i];
        const struct kt_label *of = member->row ? &labels[member->row->index] : NULL;
        parts[i] = (struct part){of && of->name ? of->name : "<other>", member->dispatches};
        sum += member->dispatches * kt_hash_text(of ? of->id : "", 0);
    }
    set_id(label, sum, 0);
    qsort(parts, group->member_count, sizeof *parts, compare_parts);
    for (struct part *part = parts; part->name; part++) {
        const char *before = label->name ? label->name : "", *plus = label->name ? " + " : "";
        if (part[1].name && compare_parts(part, part + 1) == 0)
            part[1].dispatches += part->dispatches;
        else if (part->dispatches > 1)
            rename_label(label, "%s%s%zu x %s", before, plus, part->dispatches, part->name);
        else
            rename_label(label, "%s%s%s", before, plus, part->name);
    }
    free(parts);
    kt_copy_text(&label->symbol, label->name);
}

/* Members and originals come before the rows that refer to them. */
static void finish(struct draft *draft)
{
    struct kt_label *label = draft->label;

    if (!draft->original) {
        name_group(draft->row, label);
    } else if (draft->original != draft) {
        label->by_hash = draft->original->label->by_hash;
        kt_copy_text(&label->name, draft->original->label->name);
        kt_copy_text(&label->symbol, draft->original->label->symbol);
    } else if (!label->symbol) {
        kt_copy_text(&label->symbol,
                     draft->debug_name ? draft->debug_name : draft->shader->entry_point);
    }
    free(draft->debug_name);
}

static void make_labels(struct drafts drafts)
{
    for (enum origin origin = PIPELINE; origin < ORIGINS && !all_are_named(drafts); origin++) {
        if (origin == CREATOR)
            find_creators(drafts);
        name_by(origin, drafts);
    }
    FOR_EACH_SHADER(draft, drafts) {
        if (!draft->label->name)
            name_by_hash(draft);
    }
    tell_variants_apart(drafts);
    tell_the_rest_apart(drafts);
    for (struct draft *draft = drafts.begin; draft < drafts.end; draft++)
        finish(draft);
}

/* Empty when the labels are up to date, or must do for want of memory. Needs the lock. */
static struct drafts start_drafts(void)
{
    uint32_t count;
    const struct kt_shader_row *row = kt_shader_rows(&count);
    if (count == label_count && renames_seen == kt_naming_renames)
        return (struct drafts){0};

    struct draft *drafts = calloc(count, sizeof *drafts);
    struct kt_label *fresh = calloc(count, sizeof *fresh);
    if (!drafts || !fresh) {
        free(drafts);
        free(fresh);
        kt_note_no_memory();
        return (struct drafts){0};
    }
    for (uint32_t i = 0; i < label_count; i++) {
        free(labels[i].name);
        free(labels[i].symbol);
    }
    free(labels);
    labels = fresh;
    label_count = count;
    renames_seen = kt_naming_renames;

    struct kt_map by_id = {.count = 0};
    for (uint32_t i = 0; i < count; i++, row = row->next) {
        drafts[i] = (struct draft){.row = row, .label = &labels[i]};
        if (row->shader)
            start_draft(&drafts[i], &by_id);
    }
    kt_map_free(&by_id);
    return (struct drafts){drafts, drafts + count};
}

const struct kt_label *kt_shader_labels(uint32_t *count)
{
    kt_naming_lock();
    struct drafts drafts = start_drafts();
    kt_naming_unlock();

    make_labels(drafts);
    free(drafts.begin);
    *count = label_count;
    return labels;
}
