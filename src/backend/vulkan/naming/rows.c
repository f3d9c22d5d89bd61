#include "backend/vulkan/naming/rows.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/model/bounds.h"
#include "core/model/notes.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_REPEATS = 256 };

static struct kt_shader_row *first_row, **list_end = &first_row;
static uint32_t row_count, repeats;
/* `shaders` and `groups` hold the latest row for each identity. */
static struct kt_map shaders, groups, by_id, by_kernel;

struct kt_shader_row *kt_shader_rows(uint32_t *count)
{
    *count = row_count;
    return first_row;
}

struct kt_shader_row *kt_shader_row_of(const char *id)
{
    return kt_map_get(&by_id, kt_hash_text(id, 0));
}

static KT_RARE struct kt_kernel *other_kernel(uint32_t device)
{
    return kt_kernel_get(&(struct kt_kernel_key){KT_API_VULKAN, KT_KIND_OTHER, device, "<other>"});
}

/* NULL past KT_MAX_KERNELS rows, or with no memory. */
static struct kt_shader_row *new_row(uint32_t device, size_t members)
{
    if (row_count >= KT_MAX_KERNELS) {
        kt_note_lasting("kernel-limit", "Kernels past the first 32,768 share the row <other>.");
        return NULL;
    }
    struct kt_shader_row *row = calloc(1, sizeof *row + members * sizeof(struct kt_group_member));
    if (row)
        *row = (struct kt_shader_row){.device = device, .index = row_count};
    else
        kt_note_no_memory();
    return row;
}

static void publish(struct kt_shader_row *row, struct kt_map *map, uint64_t key, const char *symbol)
{
    enum kt_kind kind = row->shader ? KT_KIND_KERNEL : KT_KIND_GROUP;
    char id[32];

    row_count++;
    *list_end = row;
    list_end = &row->next;
    snprintf(id, sizeof id, "%016" PRIx64 "-%" PRIu32, key, row->index);
    row->kernel =
        kt_kernel_get(&(struct kt_kernel_key){KT_API_VULKAN, kind, row->device, symbol, id});
    if (!kt_map_put(&by_id, kt_hash_text(id, 0), row) ||
        !kt_map_put(&by_kernel, (uintptr_t)row->kernel, row) || !kt_map_put(map, key, row))
        kt_note_no_memory();
}

static KT_RARE struct kt_shader_row *choose_row(struct kt_shader *shader, uint32_t device)
{
    const char *name = kt_shader_debug_name(shader);
    uint64_t identity[] = {shader->module->spirv.hashes[KT_SPIRV_WHOLE],
                           kt_shader_variant(shader, name)};
    uint64_t key = kt_hash(identity, sizeof identity, device);
    struct kt_shader_row *row = shader->row, *earlier = kt_map_get(&shaders, key);

    if (row && row->device == device && !row->shared)
        return row;
    if (earlier && earlier->shared)
        return earlier;
    row = new_row(device, 0);
    if (!row)
        return NULL;
    shader->references++;
    row->shader = shader;
    row->shared = earlier && repeats++ >= MAX_REPEATS && kt_copy_text(&row->shared_name, name);
    publish(row, &shaders, key, name ? name : shader->entry_point);
    return row;
}

struct kt_kernel *kt_shader_kernel(struct kt_shader *shader, uint32_t device)
{
    if (!shader)
        return other_kernel(device);

    struct kt_shader_row *row = shader->row;
    if (row && row->device == device && (!row->shared || shader->renames_seen == kt_naming_renames))
        return row->kernel;

    kt_naming_lock();
    shader->row = row = choose_row(shader, device);
    shader->renames_seen = kt_naming_renames;
    kt_naming_unlock();
    return row ? row->kernel : other_kernel(device);
}

static struct kt_shader_row *make_group(struct kt_kernel *const *kernels, size_t count,
                                        uint32_t device)
{
    struct kt_shader_row *group = new_row(device, count);
    if (!group)
        return NULL;

    for (size_t i = 0; i < count; i++) {
        struct kt_shader_row *row = kt_map_get(&by_kernel, (uintptr_t)kernels[i]);
        size_t at = 0;
        while (at < group->member_count && group->members[at].row != row)
            at++;
        group->member_count += at == group->member_count;
        group->members[at].row = row;
        group->members[at].dispatches++;
    }
    struct kt_shader_row *smaller =
        realloc(group, sizeof *group + group->member_count * sizeof(struct kt_group_member));
    return smaller ? smaller : group;
}

struct kt_kernel *kt_shader_group(struct kt_kernel *const *members, size_t count, uint32_t device)
{
    /* A sum, since dispatches with no barrier between them have no order. */
    uint64_t key = 0;
    for (size_t i = 0; i < count; i++)
        key += kt_hash(&(uintptr_t){(uintptr_t)members[i]}, sizeof(uintptr_t), device);

    struct kt_shader_row *group = kt_map_get(&groups, key);
    if (group)
        return group->kernel;

    kt_naming_lock();
    group = kt_map_get(&groups, key);
    if (!group && (group = make_group(members, count, device)))
        publish(group, &groups, key, "group");
    kt_naming_unlock();
    return group ? group->kernel : other_kernel(device);
}
