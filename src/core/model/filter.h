/* Drops rows from a profile by name. */
#pragma once

#include "core/model/profile.h"

/* Keeps the rows whose name or symbol matches the extended regular expression, or else those that
 * do not. A NULL pattern keeps all. False for a bad pattern, or when there is no memory. */
bool kt_profile_filter(struct kt_profile *profile, const char *pattern, bool keep_matches);

/* Applies both patterns, and notes how many rows `settings`, their names for people, left out.
 * Steps and activity stay those of the whole run. */
bool kt_profile_filter_noted(struct kt_profile *profile, const char *include, const char *exclude,
                             const char *settings);

/* Applies KTRACE_INCLUDE and KTRACE_EXCLUDE, then drops the devices that have no row left. */
bool kt_filter_rows(struct kt_profile *profile);
