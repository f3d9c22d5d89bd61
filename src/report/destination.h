/* What a path that a user gave for output leads to. */
#pragma once

#include <limits.h>
#include <stdbool.h>

struct kt_destination {
    char path[PATH_MAX]; /* Past any symbolic links. It need not exist. */
    /* A FIFO, a device or an open descriptor such as /dev/stdout: written in place, as it is. */
    bool is_stream;
};

/* Returns 0 or an errno. */
int kt_destination_find(const char *path, struct kt_destination *destination);

/* Returns a descriptor for writing to a stream, or -1 with errno set. Unless it `waits`, a FIFO
 * with no reader gives ENXIO. */
int kt_destination_open(const struct kt_destination *stream, bool waits);
