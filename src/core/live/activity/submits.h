/* The time in Vulkan's command buffers that belongs to no row, estimated from those that were timed
 * whole. Any thread. */
#pragma once

#include "core/model/profile.h"

/* A primary command buffer that could be timed whole was submitted. Takes no lock. */
void kt_submits_count(void);

/* These need the core lock. The profile has its rows already. */
void kt_submits_add_reading(double unexplained_ns, double weight);
void kt_submits_snapshot(struct kt_profile *profile);
void kt_submits_reset(void);
