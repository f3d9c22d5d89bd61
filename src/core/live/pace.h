/* Compares the host's pace with the GPU's, and keeps the budget's clock going. */
#pragma once

#include "core/model/profile.h"

/* Any thread, every so many launches. It never waits for a lock. */
void kt_pace_tick(void);

/* These need the core lock. */
void kt_pace_start(uint64_t now_ns);
void kt_pace_saw_work(uint64_t until_ns);
void kt_pace_snapshot(struct kt_profile *profile);
