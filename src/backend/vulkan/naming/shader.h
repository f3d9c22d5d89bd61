/* What is kept of shader modules and shaders: SPIR-V and plain values, and no Vulkan handle.
 * Any thread. Both are reference-counted. Releasing or naming NULL does nothing. */
#pragma once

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
struct kt_specialization {
    uint64_t id, value;
};

/* A module's entry point with its specialization constants. */
struct kt_shader {
    atomic_uint references;
    _Atomic(struct kt_shader_row *) row;
    atomic_uint renames_seen; /* kt_naming_renames when the row was chosen. */
    struct kt_module *module; /* Never NULL. */
    char *name, *entry_point;
    /* With no code, pipelines differ only by the order in which they were made: from 1, else 0. */
    uint32_t ordinal;
    uint32_t local_size[3];               /* After specialization; all 0 when unknown. */
    uint64_t creators[KT_CREATOR_FRAMES]; /* Places, the innermost first; then zeros. */
    size_t override_count;
    struct kt_specialization overrides[]; /* Sorted by id. */
};

/* Reads the code now and keeps no pointer into it. Damaged code is fine. NULL with no memory. */
struct kt_module *kt_module_create(const void *code, size_t bytes);
void kt_module_release(struct kt_module *module);

/* `created` sees the code of each module, on the thread that creates it. The hash starts
 * the id of the module's rows. Call this from a constructor. */
void kt_module_on_create(void (*created)(uint64_t hash, const void *code, size_t bytes));

struct kt_constant {
    uint32_t id, offset;
    size_t bytes;
};

struct kt_shader_source {
    struct kt_module *module; /* NULL when the code was not given. */
    const char *entry_point;
    const struct kt_constant *constants; /* Laid out as VkSpecializationMapEntry is. */
    uint32_t constant_count;
    const void *constant_data;
    size_t constant_bytes;
};

/* Call it inside the program's creating call: it looks at the stack. NULL with no memory. */
struct kt_shader *kt_shader_create(const struct kt_shader_source *source);
/* For a pipeline that links a library: the same shader, to be named apart. NULL with no memory. */
struct kt_shader *kt_shader_copy(const struct kt_shader *original);
void kt_shader_release(struct kt_shader *shader);

/* Debug names, which may come after first use. NULL or "" removes the name. */
void kt_module_set_name(struct kt_module *module, const char *name);
void kt_shader_set_name(struct kt_shader *shader, const char *name);

/* The constant's value in this shader: as specialized, or else `fallback`. */
uint64_t kt_shader_constant(const struct kt_shader *shader, uint32_t id, uint64_t fallback);

/* The pipeline's name, or else the module's, or else NULL. Needs kt_naming_lock(). */
const char *kt_shader_debug_name(const struct kt_shader *shader);

/* A hash of what identifies a shader, but for its code. The debug name may be NULL. */
uint64_t kt_shader_variant(const struct kt_shader *shader, const char *debug_name);

/* A hash of its code, entry point and constants, which is the same in every run. */
uint64_t kt_shader_hash(const struct kt_shader *shader);

/* What the code calls itself: an entry point other than "main", or else its source file, or else
 * NULL. Valid as long as the shader, with no lock. */
const char *kt_shader_code_name(const struct kt_shader *shader);
