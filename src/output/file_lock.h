/* Keeps two processes from writing the same report file. A name is taken while a living process
 * holds a lock on it, and also once any process has written it during this run.
 *
 * Before the first report exists, the lock is on a hidden file beside it. A lock is kept by a
 * mapping, not a descriptor, so the program cannot close it and no child inherits it. */
#pragma once

#include "base/base.h"

/* All zero holds nothing. */
struct kt_file_lock {
    void *mapping;
    bool is_beside; /* The lock is on the hidden file. */
};

/* False when the name is taken. Where locks do not work, only the file's age tells. */
bool kt_file_lock_take(struct kt_file_lock *lock, const char *path);

/* Call it after each attempt to write the file, since a rename leaves the lock on the old file. */
void kt_file_lock_renew(struct kt_file_lock *lock, const char *path, bool written);

/* Marks a file as written now, for the two below. */
void kt_file_stamp(const char *path);

/* Whether there is a file that no process has written since this run began. */
bool kt_file_predates_run(const char *path);

/* Whether a process took the name during this run, and has yet to write the file. */
bool kt_file_is_claimed(const char *path);
