/* Compares one kernel's time per call between two sets of runs. */
#pragma once

#include "report/diff/diff.h"

enum { KT_DECILES = 9 };

/* What one run read for one launch shape, without its one-off calls. */
struct kt_timing {
    struct kt_dims dims;
    enum kt_side side;
    uint32_t run; /* Counted over both sides. */
    double calls, readings;
    double mean_ns;
    double mean_variance;  /* As far as it shows within the run. */
    double stall_variance; /* The part of the total's variance that left with sampled stalls. */
    double offset_ns;      /* What the device's timer had taken off each reading. */
    double deciles_ns[KT_DECILES];
};

/* Fills all but the side and the run. False when the shape has no reading to go by. */
bool kt_timing_of(struct kt_timing *timing, const struct kt_profile *profile,
                  const struct kt_kernel_row *row, const struct kt_shape_row *shape);

/* What a few calls that stand out add to the shape's total. None do if most steps have one. */
double kt_one_off_ns(const struct kt_timing *timing, const struct kt_stats *stats, uint64_t steps);

/* Sets `timed` and call_ns on each side. When both are timed, sets change, noise and shapes_differ
 * too. Uses the timings as scratch space. False when there is no memory. */
bool kt_timings_compare(struct kt_timing *timings, size_t count, size_t run_count,
                        struct kt_diff_row *row);
