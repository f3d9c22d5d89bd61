/* Gives render passes their rows. A pass has a description, made from what it draws to and with,
 * and may run in a label. The label names it, unless that holds several different passes at once:
 * then both do. Any thread. Finding what exists takes no lock. */
#pragma once

#include "backend/vulkan/naming/shader.h"
#include "core/live/kernels.h"

struct kt_pass_description {
    struct kt_shader *shader; /* The one that ends the text; NULL if the program gave the text. */
    char text[];
};

/* They live until exit, and are found by a hash of what they were made from. The first gives NULL
 * when there is none yet; the second past a limit, or with no memory. */
const struct kt_pass_description *kt_pass_description_find(uint64_t key);
const struct kt_pass_description *kt_pass_description_get(uint64_t key, const char *text,
                                                          struct kt_shader *shader);

struct kt_pass_label {
    const char *text; /* NULL outside any label. */
    bool is_shared;   /* An earlier pass ran in this same opening of it. */
};

/* The description may be NULL. Never returns NULL. */
struct kt_kernel *kt_pass_kernel(uint32_t device, struct kt_pass_label label,
                                 const struct kt_pass_description *description);

/* Gives each pass its final name and id. Rows that get the same id and build are to be joined.
 * Returns how many have only a hash for their shader. */
size_t kt_passes_describe(struct kt_profile *profile);
