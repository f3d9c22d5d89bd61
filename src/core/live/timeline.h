/* When readings ran: keeps the opt-in timeline, and notices kernels that ran at the same time.
 * Everything here needs the core lock. */
#pragma once

#include "core/live/live.h"
#include "core/live/record.h"

void kt_timeline_add(struct kt_kernel *kernel, const struct kt_reading *reading, uint64_t ns);

/* After the rows, whose indexes it uses. */
bool kt_timeline_snapshot(struct kt_profile *profile);
void kt_timeline_reset(void);
