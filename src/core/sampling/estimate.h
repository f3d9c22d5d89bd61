/* Estimates a stratum's total from its exact count and a weighted sample of readings.
 *
 * Calls that were certain to be timed add their own readings. The rest are priced at the weighted
 * mean of the sampled readings, so a slow first call does not stand in for the calls after it. */
#pragma once

#include "core/model/stats.h"

/* All zero has no reading. */
struct kt_estimate {
    struct kt_moments warm_up, certain, sampled;
    /* Weighted by w(w - 1), which is what each reading adds to the variance of the total. */
    struct kt_moments leverage;
    double leverage_squares;
};

void kt_estimate_add(struct kt_estimate *estimate, double value, double weight, bool warm_up);
void kt_estimate_merge(struct kt_estimate *into, const struct kt_estimate *from);
/* Whether it has a reading that is not a warm-up. */
bool kt_estimate_is_typical(const struct kt_estimate *estimate);

/* For a stratum with only warm-ups. They tell more of it than other strata do, unless they took
 * several times as long as those. */
struct kt_estimate kt_estimate_warm_up_or(const struct kt_estimate *estimate,
                                          struct kt_estimate others);

/* Leaves its warm-ups to be priced as calls with no reading are. Returns by how much that lowers
 * the total. */
double kt_estimate_drop_warm_up(struct kt_estimate *estimate, const struct kt_estimate *peers);

/* `peers` prices the calls when the stratum has no usable reading of its own. */
double kt_estimate_total(const struct kt_estimate *estimate, uint64_t calls,
                         const struct kt_estimate *peers);
/* The mean of the calls that were no warm-up. */
double kt_estimate_typical(const struct kt_estimate *estimate, uint64_t calls,
                           const struct kt_estimate *peers);
double kt_estimate_variance(const struct kt_estimate *estimate, uint64_t calls,
                            const struct kt_estimate *peers);
