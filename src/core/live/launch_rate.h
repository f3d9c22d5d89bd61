/* Measures whether the host launches as fast as the GPU runs, and advances the budget's clock. */
#pragma once

#include "core/model/profile.h"

/* Any thread, every so many launches. It never waits for a lock. */
void kt_launch_rate_tick(void);

/* Any thread. What counting one launch took, which grows as the program evicts ktrace's data. */
void kt_launch_rate_saw_counting(double ns);

/* These need the core lock. */
void kt_launch_rate_start(uint64_t now_ns);
void kt_launch_rate_saw_work(uint64_t until_ns);
void kt_launch_rate_snapshot(struct kt_profile *profile);
