/* What the program asks for. Any thread that holds no lock of ktrace or of a driver. Each first
 * collects the readings that have finished, without waiting for the GPU, and returns when it is
 * done. */
#pragma once

#include "base/base.h"

/* Does the work of ktrace_snapshot(), whose rows these are. 0 with no memory. */
size_t kt_request_rows(void *rows, size_t capacity, size_t row_bytes);

/* Writes a report marked unfinished. `path` is as in KTRACE_OUTPUT, but relative to the current
 * directory; NULL means the configured files. Returns 0, or an errno after a warning on stderr. */
int kt_request_report(const char *path);

/* Prints the table on stderr. */
void kt_request_table(void);
