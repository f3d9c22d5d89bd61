/* A profile in, bytes out. The result does not depend on the process's locale. */
#pragma once

#include "core/profile.h"

#include <stdio.h>

struct kt_format {
    const char *extension; /* With its dot. */
    /* False, with errno set, when memory ran out. The caller checks the stream for errors. */
    bool (*write)(const struct kt_profile *profile, FILE *out);
};

/* By the path's extension, in any letter case; NULL when it names no format. */
const struct kt_format *kt_format_of(const char *path);

/* The extensions as a list for messages: ".txt, .json, …". */
const char *kt_format_list(void);

/* Makes missing folders, writes beside the path and renames, so that no reader sees half a file.
 * Returns 0, or the errno of what failed. The path's extension must name a format. */
int kt_report_save(const struct kt_profile *profile, const char *path);

/* The short form for stderr: the device, the `rows` largest kernels (0 for all) and the notes. */
bool kt_report_summary(const struct kt_profile *profile, size_t rows, FILE *out);
