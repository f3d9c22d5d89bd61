/* Finds the step in a program that marks none. It follows each pair of consecutive launches, and
 * looks for one that comes back after the same number of launches. For the journal's reader. */
#pragma once

#include "base/base.h"

enum kt_period_event {
    KT_PERIOD_NOTHING,
    KT_PERIOD_STEP,     /* The pair that marks steps has come again. */
    KT_PERIOD_NEW_STEP, /* From now on this pair marks them. */
};

struct kt_period_launch {
    uint64_t pair; /* A hash of this launch and its thread's last. */
    uint64_t at_ns;
    bool watched; /* The program's own timers were running. */
};

enum kt_period_event kt_period_saw_launch(struct kt_period_launch launch);
void kt_period_prefetch(uint64_t pair);
void kt_period_saw_wait(void);
void kt_period_saw_new_kernel(void);

/* How many steps the marking pair has begun; 0 unless it has come regularly. */
uint64_t kt_period_count(void);

void kt_period_reset(void);
