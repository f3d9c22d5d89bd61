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

/* A row while its name is being made. */
struct draft {
    const struct kt_shader_row *row;
    const struct kt_shader *shader; /* NULL for a group, and for a repeat. */
    struct kt_row_name *row_name;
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

static struct kt_row_name *names;
static uint32_t name_count;
static unsigned renames_seen;
static struct draft several; /* Stands in a map for more than one owner. */

static KT_PRINTF(2, 3) void set_name(struct kt_row_name *row_name, const char *format, ...)
{
    va_list arguments;
    char *name;

    va_start(arguments, format);
    if (vasprintf(&name, format, arguments) >= 0) {
        free(row_name->name);
        row_name->name = kt_copy_name(name);
        free(name);
    }
    va_end(arguments);
}

static void set_id(struct kt_row_name *row_name, uint64_t code, uint64_t variant)
{
    snprintf(row_name->id, sizeof row_name->id, "%016" PRIx64 "-%016" PRIx64, code, variant);
}

/* Copies what may change, so that the lock is not held while files are read. */
static void start_draft(struct draft *draft, struct kt_map *by_id)
{
    const struct kt_shader_row *row = draft->row;
    const struct kt_shader *shader = row->shader;
    const char *debug_name = row->shared ? row->shared_name : kt_shader_debug_name(shader);
    uint64_t code = shader->module->spirv.hashes[KT_SPIRV_WHOLE];

    set_id(draft->row_name, code, kt_shader_variant(shader, debug_name));
    draft->original = kt_map_get(by_id, kt_hash_text(draft->row_name->id, 0));
    if (draft->original)
        return;
    draft->original = draft;
    kt_map_put(by_id, kt_hash_text(draft->row_name->id, 0), draft);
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
    struct kt_row_name *row_name = draft->row_name;
    char *plain = origin == ARRAY ? name_from_array(name) : NULL;

    if (origin != PIPELINE && draft->debug_name && draft->debug_origin == PIPELINE)
        set_name(row_name, "%s (%s)", draft->debug_name, plain ? plain : name);
    else
        set_name(row_name, "%s", plain ? plain : name);
    if (origin == ARRAY && !draft->debug_name)
        row_name->symbol = kt_copy_name(name);
    free(plain);
}

static void name_by(enum origin origin, struct drafts drafts)
{
    struct kt_map owners = {.is_private = true};
    const char *name;

    FOR_EACH_SHADER(draft, drafts) {
        for (size_t i = 0; (name = candidate(draft, origin, i)); i++) {
            struct draft *owner = kt_map_get(&owners, kt_hash_text(name, 0));
            kt_map_put(&owners, kt_hash_text(name, 0),
                       !owner || owner->program == draft->program ? draft : &several);
        }
    }
    FOR_EACH_SHADER(draft, drafts) {
        for (size_t i = 0; !draft->row_name->name && (name = candidate(draft, origin, i)); i++) {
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
        if (!draft->row_name->name)
            return false;
    }
    return true;
}

static void name_by_hash(struct draft *draft)
{
    const uint32_t *size = draft->shader->local_size;
    struct kt_row_name *row_name = draft->row_name;

    row_name->by_hash = true;
    set_name(row_name, "%s #%.8s",
             draft->shared_name ? draft->shared_name : draft->shader->entry_point, row_name->id);
    if (row_name->name && size[0])
        set_name(row_name, "%s %" PRIu32 "x%" PRIu32 "x%" PRIu32, row_name->name, size[0], size[1],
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
                set_name(draft->row_name, "%s%s", draft->row_name->name, texts[i]);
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
    struct kt_map firsts = {.is_private = true};

    FOR_EACH_SHADER(draft, drafts) {
        if (!draft->row_name->name)
            continue;
        uint64_t key = kt_hash_text(draft->row_name->name, draft->program);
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

/* For names that collide by chance, such as one shader's debug name and another's entry point. */
static void tell_the_rest_apart(struct drafts drafts)
{
    struct kt_map owners = {.is_private = true};

    FOR_EACH_SHADER(draft, drafts) {
        uint64_t key = kt_hash_text(draft->row_name->name ? draft->row_name->name : "", 0);
        kt_map_put(&owners, key, kt_map_get(&owners, key) ? &several : draft);
    }
    FOR_EACH_SHADER(draft, drafts) {
        struct kt_row_name *row_name = draft->row_name;
        if (row_name->name && kt_map_get(&owners, kt_hash_text(row_name->name, 0)) == &several)
            set_name(row_name, "%s #%08" PRIx32, row_name->name,
                     (uint32_t)kt_hash_text(row_name->id, 0));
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

static void name_group(const struct kt_shader_row *group, struct kt_row_name *row_name)
{
    struct part *parts = calloc(group->member_count + 1, sizeof *parts);
    uint64_t sum = 0;
    if (!parts)
        return;

    for (size_t i = 0; i < group->member_count; i++) {
        const struct kt_group_member *member = &group->members[i];
        const struct kt_row_name *of = member->row ? &names[member->row->index] : NULL;
        parts[i] = (struct part){of && of->name ? of->name : "<other>", member->dispatches};
        sum += member->dispatches * kt_hash_text(of ? of->id : "", 0);
    }
    set_id(row_name, sum, 0);
    qsort(parts, group->member_count, sizeof *parts, compare_parts);
    for (struct part *part = parts; part->name; part++) {
        const char *before = row_name->name ? row_name->name : "",
                   *plus = row_name->name ? " + " : "";
        if (part[1].name && compare_parts(part, part + 1) == 0)
            part[1].dispatches += part->dispatches;
        else if (part->dispatches > 1)
            set_name(row_name, "%s%s%zu x %s", before, plus, part->dispatches, part->name);
        else
            set_name(row_name, "%s%s%s", before, plus, part->name);
    }
    free(parts);
    kt_copy_text(&row_name->symbol, row_name->name);
}

/* Members and originals come before the rows that refer to them. */
static void finish(struct draft *draft)
{
    struct kt_row_name *row_name = draft->row_name;

    if (!draft->original) {
        name_group(draft->row, row_name);
    } else if (draft->original != draft) {
        row_name->by_hash = draft->original->row_name->by_hash;
        kt_copy_text(&row_name->name, draft->original->row_name->name);
        kt_copy_text(&row_name->symbol, draft->original->row_name->symbol);
    } else if (!row_name->symbol) {
        kt_copy_text(&row_name->symbol,
                     draft->debug_name ? draft->debug_name : draft->shader->entry_point);
    }
    free(draft->debug_name);
}

static void make_names(struct drafts drafts)
{
    for (enum origin origin = PIPELINE; origin < ORIGINS && !all_are_named(drafts); origin++) {
        if (origin == CREATOR)
            find_creators(drafts);
        name_by(origin, drafts);
    }
    FOR_EACH_SHADER(draft, drafts) {
        if (!draft->row_name->name)
            name_by_hash(draft);
    }
    tell_variants_apart(drafts);
    tell_the_rest_apart(drafts);
    for (struct draft *draft = drafts.begin; draft < drafts.end; draft++)
        finish(draft);
}

/* Empty if the names are up to date, or memory ran out. Needs kt_naming_lock(). */
static struct drafts start_drafts(void)
{
    uint32_t count;
    const struct kt_shader_row *row = kt_shader_rows(&count);
    if (count == name_count && renames_seen == kt_naming_renames)
        return (struct drafts){0};

    struct draft *drafts = calloc(count, sizeof *drafts);
    struct kt_row_name *fresh = calloc(count, sizeof *fresh);
    if (!drafts || !fresh) {
        free(drafts);
        free(fresh);
        kt_note_no_memory();
        return (struct drafts){0};
    }
    for (uint32_t i = 0; i < name_count; i++) {
        free(names[i].name);
        free(names[i].symbol);
    }
    free(names);
    names = fresh;
    name_count = count;
    renames_seen = kt_naming_renames;

    struct kt_map by_id = {.is_private = true};
    for (uint32_t i = 0; i < count; i++, row = row->next) {
        drafts[i] = (struct draft){.row = row, .row_name = &names[i]};
        if (row->shader)
            start_draft(&drafts[i], &by_id);
    }
    kt_map_free(&by_id);
    return (struct drafts){drafts, drafts + count};
}

const struct kt_row_name *kt_shader_names(uint32_t *count)
{
    kt_naming_lock();
    struct drafts drafts = start_drafts();
    kt_naming_unlock();

    make_names(drafts);
    free(drafts.begin);
    *count = name_count;
    return names;
}
