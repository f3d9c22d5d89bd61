/* Measures what the stamps add to a reading and to the run. */
#pragma once

#include "backend/cuda/timer/stamps.h"

struct kt_calibration {
    /* To take off a reading, by whether the program's own launch is a programmatic one. */
    double offset_ns[2];
    double gpu_cost_ns; /* How much longer a stream takes for a timed launch. */
    double host_cost_ns;
    /* Each launch call waits for its kernel, as under CUDA_LAUNCH_BLOCKING: gates are no use. */
    bool launches_block;
};

/* With the context current and idle. False when the stamps do not work. */
bool kt_calibrate(struct kt_calibration *calibration, struct kt_stamps *stamps);
