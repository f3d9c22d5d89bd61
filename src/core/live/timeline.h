/* When readings ran: keeps the opt-in timeline, and notices kernels that ran at the same time.
 * Everything here needs the core lock. */
#pragma once

#include "core/live/rows.h"

void kt_timeline_add(struct kt_kernel *kernel, uint64_t lane, uint64_t start_ns, uint64_t ns);

/* Call it after kt_rows_snapshot(), whose row indexes it uses. */
bool kt_timeline_snapshot(struct kt_profile *profile);
void kt_timeline_reset(void);
