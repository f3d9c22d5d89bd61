/* Measures what each way of timing adds to a reading, and to the run, with an empty kernel. */
#pragma once

#include "backend/cuda/gate.h"

enum kt_timer {
    KT_TIMER_GATED,  /* An event pair behind a gate. */
    KT_TIMER_QUEUED, /* An event pair behind the stream's own backlog. */
    KT_TIMER_OPEN,   /* An event pair on an idle stream, which also sees the launch call. */
    KT_TIMER_NODE,   /* Event nodes in a graph's twin. */
    KT_TIMER_COUNT,
};

struct kt_calibration {
    double offset_ns[KT_TIMER_COUNT];   /* To take off a reading. */
    double gpu_cost_ns[KT_TIMER_COUNT]; /* How much longer the stream takes for each reading. */
    double host_cost_ns;                /* Of a gated pair. */
    CUfunction empty_kernel;            /* NULL unless it ran in a graph. */
    double empty_ns;
};

/* Under a context guard. Runs on a stream of its own, and waits for that only for a bounded time.
 * What it cannot measure stays 0, with a note. */
void kt_calibrate(struct kt_calibration *calibration, struct kt_gates *gates);
