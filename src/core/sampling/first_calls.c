#include "core/sampling/first_calls.h"

#include <math.h>

/* Below either of these, cold caches would explain it. */
#define LEAST_RATIO 2
#define LEAST_COMPILE_NS KT_MILLISECOND

bool kt_first_calls_compiled(const struct kt_estimate *estimate, const struct kt_estimate *typical)
{
    struct kt_moments later = typical->certain;
    kt_moments_merge(&later, typical->sampled);
    return later.weight > 0 && estimate->warm_up.mean >= LEAST_RATIO * later.mean &&
           estimate->warm_up.mean >= later.mean + LEAST_COMPILE_NS;
}

void kt_estimate_scale(struct kt_estimate *estimate, double factor)
{
    struct kt_moments *all[] = {&estimate->warm_up, &estimate->certain, &estimate->sampled,
                                &estimate->leverage};
    for (size_t i = 0; i < KT_LENGTH(all); i++) {
        all[i]->mean *= factor;
        all[i]->squares *= factor * factor;
    }
}

bool kt_first_calls_add(struct kt_stats *stats, const struct kt_stats *first_calls)
{
    uint64_t later_calls = stats->timed, last_ns = stats->last_ns;
    bool added;

    if (!first_calls->timed)
        return true;
    if (stats->compile_ns > 0) {
        double calls = (double)first_calls->timed;
        double ns = fmax(first_calls->readings.mean - stats->compile_ns / calls, 0);
        added = kt_stats_add_reading(stats, (uint64_t)round(ns), calls);
        stats->timed = later_calls + first_calls->timed;
    } else {
        added = kt_stats_merge(stats, first_calls);
    }
    stats->first_ns = first_calls->first_ns;
    stats->last_ns = later_calls ? last_ns : first_calls->last_ns;
    return added;
}
