/* The inside of shader naming, for this folder's own files. */
#pragma once

#include "backend/vulkan/naming/shader.h"
#include "backend/vulkan/naming/spirv.h"

#include <stdatomic.h>

/* Guards debug names and the list of rows. It is taken before core's lock. */
void kt_naming_lock(void);
void kt_naming_unlock(void);

/* Goes up whenever a debug name changes. */
extern atomic_uint kt_naming_renames;

enum { KT_CREATOR_FRAMES = 8 };

struct kt_module {
    atomic_uint references;
    struct kt_spirv spirv;
    uint64_t place; /* Of the code as the program gave it; see objects.h. */
    char *name;
};

/* A specialization constant that differs from its default. */
struct kt_setting {
    uint64_t id, value;
};

struct kt_shader {
    atomic_uint references;
    _Atomic(struct kt_shader_row *) row;
    atomic_uint renames_seen; /* When the row was chosen. */
    struct kt_module *module; /* Never NULL. */
    char *name, *entry_point;
    uint32_t local_size[3];
    uint64_t creators[KT_CREATOR_FRAMES]; /* Places, the innermost first; then zeros. */
    size_t setting_count;
    struct kt_setting settings[]; /* Sorted by id. */
};

/* The constant's value in this shader: as specialized, or else `fallback`. */
uint64_t kt_shader_setting(const struct kt_shader *shader, uint32_t id, uint64_t fallback);

/* The pipeline's name, or else the module's, or else NULL. Needs the lock. */
const char *kt_shader_debug_name(const struct kt_shader *shader);

/* A hash of what identifies a shader, but for its code. The debug name may be NULL. */
uint64_t kt_shader_variant(const struct kt_shader *shader, const char *debug_name);

struct kt_member {
    struct kt_shader_row *row; /* NULL for shaders that have no row of their own. */
    size_t dispatches;
};

/* What stands behind one of core's rows. It lives until exit. Several may turn out to be the same
 * kernel once their debug names are final, and are then joined in the report. */
struct kt_shader_row {
    struct kt_shader_row *next;
    struct kt_kernel *kernel;
    uint32_t device, index;
    struct kt_shader *shader; /* NULL for a group. */
    /* A row follows its shader's debug name, unless pipelines share it: then it keeps this one. */
    bool shared;
    char *shared_name;
    size_t member_count;
    struct kt_member members[];
};

/* The first row of a list that only grows, in order of index. Needs the lock. */
struct kt_shader_row *kt_shader_rows(uint32_t *count);

/* The row that gave core this id, or NULL. */
struct kt_shader_row *kt_shader_row_of(const char *id);

/* The symbol of the array that holds the shader's code, or NULL; valid until exit. The first call
 * for a module reads files. Needs kt_symbols_lock(). */
const char *kt_shader_array(const struct kt_shader *shader);

/* What a report says of a row. */
struct kt_label {
    char *name, *symbol; /* NULL when memory ran out. */
    char id[sizeof "0123456789abcdef-0123456789abcdef"];
    bool by_hash; /* Nothing better told it from the others. */
};

/* Labels for the first *count rows, by index. They are made again only when a row or a debug name
 * has changed, and are valid while the caller holds kt_symbols_lock(). */
const struct kt_label *kt_shader_labels(uint32_t *count);

/* Writes the constants that differ between the shaders, which share a module, as they are in each:
 * " [BLOCK=32, id2=true]". texts[i] is from malloc, or NULL when there is nothing to write. */
void kt_shaders_differences(const struct kt_shader *const *shaders, size_t count, char **texts);

void kt_shaders_describe(struct kt_profile *profile);
