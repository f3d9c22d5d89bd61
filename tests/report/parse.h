/* Reads a report from memory, by the path that a file takes. */
#pragma once

#include "report/json/format.h"
#include "report/json/read.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static inline bool parse_report(const char *text, size_t bytes, struct kt_profile *profile,
                                struct kt_error *error)
{
    char path[32];
    int file = memfd_create("report", MFD_CLOEXEC);
    if (file < 0 || write(file, text, bytes) != (ssize_t)bytes)
        abort();

    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    bool was_read = kt_report_read(path, profile, error);
    close(file);
    return was_read;
}
