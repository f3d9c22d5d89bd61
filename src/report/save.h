#pragma once

#include <stdbool.h>
#include <stdio.h>

/* Makes missing folders, calls `write` on a hidden file beside the path and renames that, so that
 * no reader sees half a file. `write` returns false with errno set. Returns 0, or the errno. */
int kt_file_save(const char *path, bool (*write)(const void *context, FILE *out),
                 const void *context);
