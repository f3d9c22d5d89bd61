/* A JSON report back into a profile. Every index and number in the result has been checked. */
#pragma once

#include "core/model/profile.h"
#include "report/error.h"

/* The caller frees the profile with kt_profile_free(). On failure it is all zero. */
bool kt_report_read(const char *path, struct kt_profile *profile, struct kt_error *error);
