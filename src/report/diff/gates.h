/* The two gates: one on each row's time per call, and one on GPU time per unit. */
#pragma once

#include "report/diff/diff.h"

bool kt_is_past_the_limit(const struct kt_diff_row *row, const struct kt_diff_options *options);

/* Needs the rows and the total. Sets the rulings. False when there is no memory. */
bool kt_rule(struct kt_diff *diff);
