/* Drops rows from a profile by name. Steps and activity stay those of the whole run. */
#pragma once

#include "core/model/profile.h"

/* Extended regular expressions for a row's name or symbol. Either may be NULL. */
struct kt_filter {
    const char *include, *exclude;
};

/* For each row, whether the filter drops it. The caller frees the array. NULL with errno ENOMEM, or
 * EINVAL for a bad expression. */
bool *kt_filter_marks(const struct kt_profile *profile, struct kt_filter filter);

/* The rows that the filter keeps, with a note that names it. The copy borrows from the profile.
 * Free it even when this is false. */
bool kt_filtered_copy_make(struct kt_profile *copy, const struct kt_profile *profile,
                           struct kt_filter filter);
void kt_filtered_copy_free(struct kt_profile *copy);

/* Applies KTRACE_INCLUDE and KTRACE_EXCLUDE, then drops the devices that have no row left. */
bool kt_filter_rows(struct kt_profile *profile);
