/* Measures whether the host launches as fast as the GPU runs, and advances the budget's clock. */
#pragma once

#include "core/model/profile.h"

/* Any thread, every so many launches. It never waits for a lock. */
void kt_launch_rate_tick(void);

/* These need the core lock. */
void kt_launch_rate_start(uint64_t now_ns);
void kt_launch_rate_saw_work(uint64_t until_ns);
void kt_launch_rate_snapshot(struct kt_profile *profile);
