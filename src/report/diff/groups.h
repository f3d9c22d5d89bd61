/* Compares the time of each line, module, operator or category, whichever kernels it ran. */
#pragma once

#include "report/diff/runs.h"

/* Keeps what each group cost in the comparison's last run. False when there is no memory. */
bool kt_keep_groups(struct kt_comparison *comparison, const struct kt_profile *profile);

/* Needs the unit and the total. Fills the diff's groups. False when there is no memory. */
bool kt_compare_groups(struct kt_comparison *comparison, struct kt_diff *diff);
