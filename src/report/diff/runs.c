#include "report/diff/runs.h"

#include <math.h>

void kt_cost_add(struct kt_cost *sum, const struct kt_cost *cost, double factor)
{
    sum->calls += factor * cost->calls;
    sum->ns += factor * cost->ns;
    sum->variance += factor * factor * cost->variance;
    sum->one_off_ns += factor * cost->one_off_ns;
    sum->offset_ns += factor * cost->offset_ns;
    sum->unpriced_calls += factor * cost->unpriced_calls;
}

struct kt_cost kt_cost_per(const struct kt_run *run, const struct kt_usage *usage,
                           enum kt_unit unit)
{
    struct kt_cost cost = {0};
    if (unit == KT_PER_RUN)
        return usage->whole;
    kt_cost_add(&cost, &usage->in_steps, 1 / ((double)run->steps.measured * run->step_ratio));
    return cost;
}

struct kt_cost kt_cost_in(const struct kt_run *run, size_t history, enum kt_unit unit)
{
    return history < run->usage_count ? kt_cost_per(run, &run->usages[history], unit)
                                      : (struct kt_cost){0};
}

struct kt_cost kt_side_cost(const struct kt_comparison *comparison, enum kt_side side,
                            size_t history, enum kt_unit unit)
{
    double runs = (double)comparison->sides[side].runs;
    struct kt_cost mean = {0};

    for (size_t i = 0; i < comparison->run_count; i++) {
        struct kt_cost cost = kt_cost_in(&comparison->runs[i], history, unit);
        if (comparison->runs[i].side == side)
            kt_cost_add(&mean, &cost, 1 / runs);
    }
    mean.variance *= runs;
    return mean;
}

void kt_usage_add(struct kt_usage *usage, const struct kt_stats *stats, struct kt_in_steps in_steps,
                  double offset_ns, double one_off_ns)
{
    double own_calls = (double)stats->calls - (double)stats->grouped;
    bool is_priced = stats->timed || stats->total_ns > 0;
    struct kt_cost whole = {
        .calls = (double)stats->calls,
        .ns = stats->total_ns,
        .variance = stats->total_variance,
        .one_off_ns = fmin(one_off_ns, stats->total_ns),
        .offset_ns = is_priced ? own_calls * offset_ns : 0,
        .unpriced_calls = is_priced ? 0 : own_calls,
    };
    struct kt_cost part = {0};

    kt_cost_add(&part, &whole, (double)in_steps.calls / fmax(whole.calls, 1));
    /* The one-off calls may have come before the measured steps. */
    double steady_ns = part.ns - part.one_off_ns;
    part.one_off_ns = fmin(fmax(in_steps.total_ns - steady_ns, 0), whole.one_off_ns);
    part.calls = (double)in_steps.calls;
    part.ns = in_steps.total_ns;
    kt_cost_add(&usage->whole, &whole, 1);
    kt_cost_add(&usage->in_steps, &part, 1);
}
