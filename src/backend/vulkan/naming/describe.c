#include "backend/vulkan/naming/describe.h"

#include "backend/symbols/elf_file.h"
#include "backend/vulkan/naming/names.h"
#include "backend/vulkan/naming/passes.h"
#include "backend/vulkan/naming/rows.h"
#include "base/hash.h"
#include "base/map.h"
#include "core/model/notes.h"

#include <stdlib.h>
#include <string.h>

static void replace(char **field, const char *text)
{
    char *copy = text ? strdup(text) : NULL;
    if (copy) {
        free(*field);
        *field = copy;
    } else {
        kt_note_no_memory();
    }
}

/* Returns how many rows have only a hash. */
static size_t apply_names(struct kt_profile *profile)
{
    uint32_t count;
    size_t by_hash = 0;

    kt_symbols_lock();
    const struct kt_row_name *names = kt_shader_names(&count);
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *kernel = &profile->kernels[i];
        const struct kt_shader_row *row =
            kernel->api == KT_API_VULKAN ? kt_shader_row_of(kernel->id) : NULL;
        if (!row || row->index >= count || !names[row->index].id[0])
            continue;
        const struct kt_row_name *row_name = &names[row->index];
        replace(&kernel->name, row_name->name);
        replace(&kernel->symbol, row_name->symbol);
        replace(&kernel->id, row_name->id);
        by_hash += row_name->by_hash;
    }
    kt_symbols_unlock();
    if (kt_symbols_problem())
        kt_note_lasting("no-libelf", kt_symbols_problem());
    return by_hash;
}

static void add_stats(struct kt_stats *into, const struct kt_stats *from)
{
    if (!kt_stats_merge(into, from))
        kt_note_no_memory();
}

/* A row with no origins has no owner at all, which takes an entry once it joins one that has. */
static size_t copy_origins(struct kt_origin_row *copy, const struct kt_kernel_row *row)
{
    if (row->origin_count)
        memcpy(copy, row->origins, row->origin_count * sizeof *copy);
    else
        *copy = (struct kt_origin_row){0, row->stats.calls, row->stats.total_ns, row->in_steps};
    return row->origin_count ? row->origin_count : 1;
}

static bool join_origins(struct kt_kernel_row *into, const struct kt_kernel_row *from)
{
    struct kt_origin_row *both = calloc(into->origin_count + from->origin_count + 2, sizeof *both);
    if (!both)
        return false;
    size_t count = copy_origins(both, into);
    count += copy_origins(both + count, from);
    free(into->origins);
    into->origins = both;
    into->origin_count = kt_origin_rows_join(both, count);
    return true;
}

/* Frees `from`. False, with both as they were, when there is no memory. */
static bool join(struct kt_kernel_row *into, struct kt_kernel_row *from)
{
    struct kt_shape_row *shapes =
        reallocarray(into->shapes, into->shape_count + from->shape_count, sizeof *shapes);
    into->shapes = shapes ? shapes : into->shapes;
    struct kt_site_row *sites =
        reallocarray(into->sites, into->site_count + from->site_count, sizeof *sites);
    into->sites = sites ? sites : into->sites;
    if (!shapes || !sites || !join_origins(into, from))
        return false;

    for (size_t i = 0; i < from->shape_count; i++) {
        const struct kt_shape_row *shape = &from->shapes[i];
        size_t at = 0;
        while (at < into->shape_count &&
               memcmp(&shapes[at].dims, &shape->dims, sizeof shape->dims) != 0)
            at++;
        if (at == into->shape_count)
            shapes[into->shape_count++] = (struct kt_shape_row){.dims = shape->dims};
        add_stats(&shapes[at].stats, &shape->stats);
    }
    memcpy(sites + into->site_count, from->sites, from->site_count * sizeof *sites);
    into->site_count += from->site_count;
    kt_kernel_row_join_sites(into);
    add_stats(&into->stats, &from->stats);
    into->launch_ns += from->launch_ns;
    into->amount += from->amount;
    kt_in_steps_add(&into->in_steps, from->in_steps);
    kt_kernel_row_free(from);
    return true;
}

static void join_repeats(struct kt_profile *profile)
{
    uint32_t *moved_to = calloc(profile->kernel_count + 1, sizeof *moved_to), kept = 0;
    struct kt_map firsts = {.is_private = true};
    if (!moved_to)
        return;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        uint64_t key = kt_hash_text(row->id, (uint64_t)row->build << 32 | row->device);
        struct kt_kernel_row *first = row->api == KT_API_VULKAN ? kt_map_get(&firsts, key) : NULL;
        if (first && join(first, row)) {
            moved_to[i] = (uint32_t)(first - profile->kernels);
            continue;
        }
        if (row->api == KT_API_VULKAN && row->kind != KT_KIND_OTHER)
            kt_map_put(&firsts, key, &profile->kernels[kept]);
        moved_to[i] = kept;
        profile->kernels[kept++] = *row;
    }
    profile->kernel_count = kept;
    for (size_t i = 0; i < profile->event_count; i++)
        profile->events[i].kernel = moved_to[profile->events[i].kernel];
    kt_map_free(&firsts);
    free(moved_to);
}

void kt_shaders_describe(struct kt_profile *profile)
{
    size_t by_hash = apply_names(profile);

    by_hash += kt_passes_describe(profile);
    if (by_hash)
        kt_profile_note(profile, "unnamed-shaders",
                        "Some shaders can be told apart only by a hash of their code. Name their "
                        "pipelines with vkSetDebugUtilsObjectNameEXT, or set "
                        "KTRACE_SAVE_SHADERS=FOLDER and read the files with spirv-dis.");
    join_repeats(profile);
}
