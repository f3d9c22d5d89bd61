/* When each of the GPU's queues will be empty. A launch moves that time on by its shape's mean, and
 * each wait and reading corrects it. For the journal's reader. */
#pragma once

#include "core/live/activity/entry.h"

/* When the last queue will be empty, or was; 0 before any launch. */
uint64_t kt_queues_empty_ns(void);

/* Launches that a lane took one after another without running dry. */
struct kt_lead {
    uint64_t launches, timed;
};

void kt_queues_launch(const struct kt_entry *launch, uint32_t serial, uint64_t work_ns);
/* Returns the lead of the lane that the wait blocked on, if any. */
struct kt_lead kt_queues_wait(const struct kt_entry *wait);
void kt_queues_reading(const struct kt_entry *reading);
void kt_queues_reset(void);
