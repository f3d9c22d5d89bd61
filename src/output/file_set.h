/* A process's report files: their names, and saving them. One thread at a time. Each failure gets
 * one warning on stderr. */
#pragma once

#include "output/file_lock.h"
#include "output/pattern.h"

enum { KT_MAX_OUTPUTS = 16 };

struct kt_output {
    struct kt_path path;
    struct kt_claim claim;
    bool claimed;
    int error; /* Of the last attempt to write it. */
};

struct kt_outputs {
    size_t count;
    bool exclusive; /* A name that another process has is changed, not overwritten. */
    bool renamed;
    struct kt_output files[KT_MAX_OUTPUTS];
};

/* Fills the list from patterns, and touches no file. False when it left out a bad one. */
bool kt_outputs_read(struct kt_outputs *outputs, const char *patterns,
                     const struct kt_process *process, const char *folder);

/* Makes the folders, and warns now of what cannot be written later. */
void kt_outputs_check(struct kt_outputs *outputs);

/* Returns 0, or the errno of the last file that failed. */
int kt_outputs_save(struct kt_outputs *outputs, const struct kt_profile *profile);
