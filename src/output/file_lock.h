/* Keeps two processes from writing the same report file. A name is taken while a living process
 * holds a lock on it, and also once any process has written it during this run.
 *
 * Before the first report exists, the lock is on a hidden file beside it. A lock is kept by a
 * mapping, not a descriptor, so the program cannot close it and no child inherits it. */
#pragma once

#include "base/base.h"

/* All zero holds nothing. */
struct kt_claim {
    void *lock;
    bool is_beside;
};

/* False when the name is taken. Where locks do not work, only the file's age tells. */
bool kt_claim_take(struct kt_claim *claim, const char *path);

/* After each attempt to write the file, since a rename leaves the lock on the old one. */
void kt_claim_renew(struct kt_claim *claim, const char *path, bool written);
