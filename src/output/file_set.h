/* A process's report files: their names, and saving them. One thread at a time. Each failure gets
 * one warning on stderr. */
#pragma once

#include "output/file_lock.h"
#include "output/pattern.h"

enum { KT_MAX_REPORT_FILES = 16 };

struct kt_report_file {
    struct kt_path path;
    struct kt_file_lock lock;
    bool locked;
    int error; /* Of the last attempt to write it. */
};

struct kt_file_set {
    size_t count;
    bool exclusive; /* A name that another process has is changed, not overwritten. */
    bool renamed;   /* Another process had one of the names. */
    struct kt_report_file files[KT_MAX_REPORT_FILES];
};

/* Fills the list from patterns, and touches no file. False when it left out a bad one. */
bool kt_file_set_read(struct kt_file_set *set, const char *patterns,
                      const struct kt_process *process, const char *folder);

/* Makes the folders, and warns now of what cannot be written later. */
void kt_file_set_check(struct kt_file_set *set);

/* Returns 0, or the errno of the last file that failed. */
int kt_file_set_save(struct kt_file_set *set, const struct kt_profile *profile);
