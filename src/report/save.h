#pragma once

#include "report/destination.h"

#include <stdio.h>

/* Returns false with errno set. */
typedef bool kt_put_function(const void *context, FILE *out);

/* For a file, it makes missing folders, calls `put` on a hidden file beside it and renames that, so
 * that no reader sees half a file. For a stream, it gives ETIMEDOUT when the reader takes nothing
 * for `patience_ms`; a negative one waits for ever. Returns 0, or the errno. */
int kt_destination_save(const struct kt_destination *destination, int patience_ms,
                        kt_put_function *put, const void *context);

/* The same for where the path leads, with no limit on waiting. */
int kt_file_save(const char *path, kt_put_function *put, const void *context);
