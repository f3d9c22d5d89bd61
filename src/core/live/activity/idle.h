/* Gives each stretch in which the GPU had no work its cause and its place. For the journal's
 * reader. */
#pragma once

#include "core/live/activity/entry.h"
#include "core/live/activity/tally.h"
#include "core/model/activity.h"

struct kt_idle_sum {
    enum kt_idle_cause cause;
    uint32_t origin;
    const char *call;
    double total_ns, pauses;
};

enum { KT_IDLE_SUMS = 1024 };

void kt_idle_saw_wait(const struct kt_entry *wait);
void kt_idle_saw_driver(const struct kt_entry *call);

/* The GPU's queues were, or will be, empty at `empty_ns`. The launch ends any idle time since. */
void kt_idle_saw_launch(const struct kt_entry *launch, uint64_t empty_ns,
                        const struct kt_window *window);

/* Of the window, or with NULL of the whole run. Returns how many it wrote. */
size_t kt_idle_read(struct kt_idle_sum sums[KT_IDLE_SUMS], const struct kt_window *window);
double kt_idle_of_launches_ns(const struct kt_window *window);

void kt_idle_reset(void);
