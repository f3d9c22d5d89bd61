#pragma once

#include "core/model/profile.h"

/* Turns the live rows into plain ones, with their totals estimated. It takes the core lock only to
 * copy one shape's or one cell's readings. No reset or other snapshot may run meanwhile. */
bool kt_rows_snapshot(struct kt_profile *profile);
