/* Reads many reports in order, a few ahead on other threads: parsing is nearly all of a merge's
 * time. For one thread of a command, not for the preloaded library. */
#pragma once

#include "report/json/read.h"

#include <pthread.h>

enum { KT_MOST_READ_AHEAD = 4 };

/* Set the first three and leave the rest zero. It must not move once it is in use. */
struct kt_read_ahead {
    char *const *paths;
    size_t count;
    bool (*read)(const char *path, struct kt_profile *profile, struct kt_error *error);

    size_t started, taken;
    struct kt_reading_slot {
        const struct kt_read_ahead *owner;
        const char *path;
        pthread_t thread;
        bool has_thread, was_read;
        struct kt_profile profile;
        struct kt_error error;
    } slots[KT_MOST_READ_AHEAD];
};

/* What `read` gives for the next path, of which there must be one. */
bool kt_read_ahead_next(struct kt_read_ahead *reader, struct kt_profile *profile,
                        struct kt_error *error);

/* Waits for and frees what was read and not taken. */
void kt_read_ahead_stop(struct kt_read_ahead *reader);
