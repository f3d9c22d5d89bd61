/* A JSON report back into a profile. Every index and number in the result has been checked. */
#pragma once

#include "core/profile.h"

enum { KT_MAX_REPORT_BYTES = 512 << 20 };

/* Why a report was refused, as safe text on one line. It does not name the file: the caller does.
 */
struct kt_error {
    char message[256];
};

/* The caller frees the profile with kt_profile_free(). On failure it is all zero. */
bool kt_report_read(const char *path, struct kt_profile *profile, struct kt_error *error);
bool kt_report_parse(const char *text, size_t bytes, struct kt_profile *profile,
                     struct kt_error *error);
