/* Turns the file-name patterns of KTRACE_OUTPUT into paths. */
#pragma once

#include "core/model/profile.h"

#include <limits.h>

struct kt_pattern {
    const char *text; /* Part of the list, so it does not end in NUL. */
    int bytes;
};

struct kt_path {
    char text[PATH_MAX];
    size_t bytes;
    bool has_pid;
    bool lacks_variable; /* A %q{VAR} gave nothing, because VAR is not set. */
};

/* Takes the next entry of a list separated by commas, less its spaces. False at the end. */
bool kt_pattern_next(const char **list, struct kt_pattern *pattern);

/* Returns NULL, or what is wrong with the pattern. A relative result is put under `folder`, unless
 * that is empty. Reads the environment. */
const char *kt_pattern_expand(struct kt_pattern pattern, const struct kt_process *process,
                              const char *folder, struct kt_path *path);
