/* Identifies and names shaders. It sees SPIR-V and plain values, and no Vulkan handle.
 * Any thread. Objects are counted references; every function accepts a NULL one. */
#pragma once

#include "core/live/kernels.h"

struct kt_module;
struct kt_shader; /* A module's entry point with its specialization constants. */

/* Reads the code now and keeps no pointer into it. Damaged code is fine. NULL with no memory. */
struct kt_module *kt_module_create(const void *code, size_t bytes);
void kt_module_release(struct kt_module *module);

/* `created` sees the code of each compute module, on the thread that creates it. The hash starts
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
struct kt_shader *kt_shader_retain(struct kt_shader *shader);
void kt_shader_release(struct kt_shader *shader);

/* Debug names, which may come after first use. NULL or "" removes the name. */
void kt_module_set_name(struct kt_module *module, const char *name);
void kt_shader_set_name(struct kt_shader *shader, const char *name);

/* The shader's row, for each recorded dispatch; quick after the first. Never NULL. */
struct kt_kernel *kt_shader_kernel(struct kt_shader *shader, uint32_t device);

/* After specialization; all 0 when unknown. */
void kt_shader_local_size(const struct kt_shader *shader, uint32_t size[3]);

/* The row for dispatches that are timed together. It is named after its members. */
struct kt_kernel *kt_shader_group(struct kt_kernel *const *members, size_t count, uint32_t device);
