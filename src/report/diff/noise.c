#include "report/diff/noise.h"

#include <math.h>

/* Standard deviations in the noise band. 99% rather than 95%, since a diff has many rows. */
#define BAND 2.6
/* Assumed until repeated runs show otherwise: how much clocks, heat and memory placement move a
 * whole run, and how far off the timer's offset is, which each run measures anew. */
#define RUN_SPREAD 0.0125
#define OFFSET_SPREAD 0.04
/* How many repeated runs RUN_SPREAD and OFFSET_SPREAD count for. */
#define ASSUMED_RUNS 2.0

double kt_widened(double squares, double degrees_of_freedom)
{
    return squares * pow(1 + 2.4 / fmax(degrees_of_freedom, 1), 2);
}

void kt_sample_add_run(struct kt_sample *sample, double ns, double expected_ns)
{
    if (expected_ns > 0) {
        sample->runs++;
        sample->squares += pow(ns / expected_ns - 1, 2);
    }
}

double kt_noise_ns(const struct kt_sample sides[KT_SIDE_COUNT])
{
    double repeats = fmax(sides[KT_BEFORE].runs - 1, 0) + fmax(sides[KT_AFTER].runs - 1, 0);
    double squares = sides[KT_BEFORE].squares + sides[KT_AFTER].squares, variance = 0;

    for (const struct kt_sample *side = sides; side < sides + KT_SIDE_COUNT; side++) {
        double assumed = side->variance + pow(RUN_SPREAD * side->ns, 2) +
                         pow(OFFSET_SPREAD * side->offset_ns, 2);
        double seen = kt_widened(squares * pow(side->ns, 2), repeats + ASSUMED_RUNS);
        double of_one_run = (ASSUMED_RUNS * assumed + seen) / (ASSUMED_RUNS + repeats);
        variance += side->runs > 1 ? of_one_run / side->runs : fmax(of_one_run, assumed);
    }
    return BAND * sqrt(variance);
}

double kt_sampling_noise_ns(const struct kt_sample sides[KT_SIDE_COUNT])
{
    return BAND * sqrt(sides[KT_BEFORE].variance / fmax(sides[KT_BEFORE].runs, 1) +
                       sides[KT_AFTER].variance / fmax(sides[KT_AFTER].runs, 1));
}
