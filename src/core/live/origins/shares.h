/* How a shape's readings divide among the origins that launched it, and so how its total does. */
#pragma once

#include "core/live/rows.h"

/* Set by the backend once it describes origins in snapshots. Until then rows get none: without
 * Python an origin is only a place for idle time and faults. */
extern atomic_bool kt_shares_wanted;

/* As a change to the shape's readings (core/live/changes.h). */
void kt_shares_add(struct kt_shape *shape, uint32_t origin, double ns, double weight, bool warm_up);

void kt_shares_reset(struct kt_shape *shape);

/* Appends the shape's calls and total, and its part of the steps, to the row's origins, which hold
 * live origins until the backend describes them. Between kt_copy_begin() and kt_copy_end(). False
 * means no memory. */
bool kt_shares_snapshot(struct kt_kernel_row *row, const struct kt_shape *shape, uint64_t calls,
                        double total_ns, struct kt_in_steps in_steps);
