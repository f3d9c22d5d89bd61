/* A JSON report back into a profile. Every index and number in the result has been checked. */
#pragma once

#include "core/model/profile.h"

/* What a stored report may hold: room for merges of many of the largest profiles. */
enum {
    KT_MAX_REPORT_BYTES = 512 << 20,
    KT_MAX_REPORT_TEXT_BYTES = 1 << 20,
    KT_MAX_REPORT_KERNELS = 1 << 18,
    KT_MAX_REPORT_NODES = 1 << 20,
    KT_MAX_REPORT_TREE_DEPTH = 1024,
    KT_MAX_REPORT_RANKS = 1 << 20,
    KT_MAX_REPORT_NOTES = 4096,
};

/* The most calls, and the most nanoseconds, in a whole report. Twice this still fits 64 bits. */
#define KT_MAX_REPORT_SUM 9e18

/* Why a report was refused, as safe text on one line. The caller adds the file's name. */
struct kt_error {
    char message[256];
};

/* Keeps the first message, so the error must start all zero. Returns false. */
bool kt_fail(struct kt_error *error, const char *format, ...) KT_PRINTF(2, 3);

/* The caller frees the profile with kt_profile_free(). On failure it is all zero. */
bool kt_report_read(const char *path, struct kt_profile *profile, struct kt_error *error);
bool kt_report_parse(const char *text, size_t bytes, struct kt_profile *profile,
                     struct kt_error *error);
