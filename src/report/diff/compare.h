/* Builds a diff one run at a time, keeping only a few numbers for each shape of each run. */
#pragma once

#include "report/diff/diff.h"

struct kt_comparison;

/* NULL when there is no memory. */
struct kt_comparison *kt_comparison_new(const struct kt_diff_options *options);

/* The profile stays the caller's. Its devices count as one. False when there is no memory, after
 * which the comparison may only be freed. */
bool kt_comparison_add(struct kt_comparison *comparison, enum kt_side side,
                       const struct kt_profile *profile);

/* Needs a run on each side. Fills all of the diff but its labels; the caller frees it, on failure
 * too, and may then only free the comparison. False when there is no memory. */
bool kt_comparison_finish(struct kt_comparison *comparison, struct kt_diff *diff);

/* Accepts NULL. */
void kt_comparison_free(struct kt_comparison *comparison);
