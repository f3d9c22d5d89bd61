/* How far two sides' times may differ by chance. */
#pragma once

#include "report/diff/diff.h"

/* A time on one side, as a mean over its runs. */
struct kt_sample {
    double ns;
    double variance;  /* Of one run's time, as far as it shows within the run. */
    double offset_ns; /* What the timer had taken off that time. */
    double runs, squares;
};

/* Counts a run that took `ns`, where the side's means would give `expected_ns`. */
void kt_sample_add_run(struct kt_sample *sample, double ns, double expected_ns);

/* Half the width of the approximate 99% band around the difference between the sides. */
double kt_noise_ns(const struct kt_sample sides[KT_SIDE_COUNT]);

/* The same, of only what shows within the runs: for a total, that few calls were timed. */
double kt_sampling_noise_ns(const struct kt_sample sides[KT_SIDE_COUNT]);

/* Few samples understate a spread. This widens their variance about as Student's t does. */
double kt_widened(double squares, double degrees_of_freedom);
