/* Decides whether runs compare per step, per run, or not at all. */
#pragma once

#include "report/diff/runs.h"

/* Sets the diff's unit and any obstacle, and brings the runs' steps to one meaning, with a note.
 * False when there is no memory. */
bool kt_choose_unit(struct kt_comparison *comparison, struct kt_diff *diff);
