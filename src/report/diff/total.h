/* The change in time per unit: its size, its noise, and the parts that it is made of. */
#pragma once

#include "report/diff/runs.h"

/* Needs the unit, and the rows' amounts and noise. Fills the sides' means and the total.
 * False when there is no memory. */
bool kt_account(struct kt_comparison *comparison, struct kt_diff *diff);
