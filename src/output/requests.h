/* Reports on request. Any thread that holds no lock of ktrace or of a driver. Each first collects
 * the readings that have finished, without waiting for the GPU, and returns when it is done. */
#pragma once

#include "core/model/profile.h"

/* The caller frees it with kt_profile_free(). False means no memory, and leaves it empty. */
bool kt_writer_snapshot(struct kt_profile *profile);

/* Writes a report marked unfinished. `path` is as in KTRACE_OUTPUT, but relative to the current
 * directory; NULL means the configured files. Returns 0, or an errno after a warning on stderr. */
int kt_writer_save(const char *path);

/* Prints the table on stderr. */
void kt_writer_log(void);
