/* Gives shaders and groups their rows. A pipeline may be named after its first use, so each gets a
 * row of its own, even when it repeats another. Past a limit, repeats share one row. */
#pragma once

#include "backend/vulkan/naming/shader.h"
#include "core/live/kernels.h"

struct kt_group_member {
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
    struct kt_group_member members[];
};

/* The first row of a list that only grows, in order of index. Needs kt_naming_lock(). */
struct kt_shader_row *kt_shader_rows(uint32_t *count);

/* The row that gave core this id, or NULL. */
struct kt_shader_row *kt_shader_row_of(const char *id);

/* The shader's row, for each recorded dispatch; quick after the first. Never NULL. */
struct kt_kernel *kt_shader_kernel(struct kt_shader *shader, uint32_t device);

/* The row for dispatches that are timed together. It is named after its members. */
struct kt_kernel *kt_shader_group(struct kt_kernel *const *members, size_t count, uint32_t device);
