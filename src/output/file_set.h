/* A process's report files: their names, and saving them. One thread at a time. Each failure gets
 * one warning on stderr. */
#pragma once

#include "output/file_lock.h"
#include "output/pattern.h"
#include "report/report.h"

enum { KT_MAX_REPORT_FILES = 16 };

struct kt_report_file {
    struct kt_path path;
    const struct kt_format *format;
    struct kt_destination destination;
    struct kt_file_lock lock;
    bool is_settled; /* Its name and destination are final. */
    int error;       /* Of the last attempt to write it. */
};

struct kt_file_set {
    size_t count;
    bool exclusive; /* A name that another process has is changed, not overwritten. */
    bool renamed;   /* Another process had one of the names. */
    /* The spare one holds a path while it is checked: a small stack has no room for one. */
    struct kt_report_file files[KT_MAX_REPORT_FILES + 1];
};

/* Fills the list from patterns, and changes no file. False when it left out a bad one. */
bool kt_file_set_read(struct kt_file_set *set, const char *patterns,
                      const struct kt_process *process, const char *folder);

/* Makes the folders, and warns now of what cannot be written later. */
void kt_file_set_check(struct kt_file_set *set);

/* A stream cannot be rewritten, so it gets only the last report. */
enum kt_targets { KT_TO_FILES = 1 << 0, KT_TO_STREAMS = 1 << 1 };

/* Returns 0, or the errno of the last file that failed. */
int kt_file_set_save(struct kt_file_set *set, const struct kt_profile *profile, unsigned targets);
