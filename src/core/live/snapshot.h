#pragma once

#include "core/model/profile.h"

/* With the core lock. Turns the live rows into plain ones, with their totals estimated. */
bool kt_rows_snapshot(struct kt_profile *profile);
