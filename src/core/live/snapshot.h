#pragma once

#include "core/model/profile.h"

/* Turns the live rows into plain ones, with their totals estimated. Without the core lock. No
 * reset or other snapshot may run meanwhile. */
bool kt_rows_snapshot(struct kt_profile *profile);
