/* When readings ran: keeps the opt-in timeline, and notices kernels that ran at the same time. */
#pragma once

#include "core/live/rows.h"
#include "core/live/timeline/lanes.h"

/* These need the core lock. */
void kt_timeline_add(struct kt_kernel *kernel, struct kt_lane_key lane, struct kt_span span);
size_t kt_timeline_length(void);
void kt_timeline_reset(void);

/* Call it after kt_rows_snapshot(), whose row indexes it uses, with the length from before that. */
bool kt_timeline_snapshot(struct kt_profile *profile, size_t length);
