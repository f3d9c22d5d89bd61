/* The journal's reader. It runs the model of the GPU's queues, and keeps the sums from which a
 * snapshot works out steps and activity. */
#pragma once

#include "core/live/activity/idle.h"
#include "core/live/activity/steps.h"

/* Of the measured steps, or of the whole run. */
struct kt_ledger_sums {
    double queued_ns; /* In which some queue had work. */
    double launches, waits;
    double starved_launches; /* Those that found the GPU idle. */
    double own_host_ns, own_gpu_ns;
    double idle_ns, launch_idle_ns;
};

struct kt_ledger_copy {
    struct kt_step_marks marks;
    uint64_t measured_steps;
    double start_up_ns;
    double skipped_ns;    /* Between launches, while recording was paused. */
    double share_dropped; /* Of the journal's entries. */
    struct kt_ledger_sums run, steps;
    /* Of the measured steps if there are any, else of the run. */
    struct kt_idle_sum idle[KT_IDLE_SUMS];
    size_t idle_count;
};

/* For the session, one at a time and without the core lock. A copy also sets each shape's
 * `measured_calls`. It stays as it was when the journal's lock cannot be had. */
void kt_ledger_copy(struct kt_ledger_copy *copy);
void kt_ledger_reset(void);
