#include "core/live/activity/submits.h"

#include <math.h>
#include <stdatomic.h>

/* Buffers differ so much that a small sample of them can be far out. Such a figure is left out. */
enum { LEAST_SAMPLE = 8 };
#define MOST_MARGIN 0.05

static _Atomic uint64_t count;
static struct sample {
    uint64_t timed;
    double weight, weight_squares;
    double weighted_ns, weighted_squares;
} sample;

void kt_submits_count(void)
{
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
}

void kt_submits_add_reading(double unexplained_ns, double weight)
{
    sample.timed++;
    sample.weight += weight;
    sample.weight_squares += weight * weight;
    sample.weighted_ns += weight * unexplained_ns;
    sample.weighted_squares += weight * unexplained_ns * unexplained_ns;
}

/* Two standard errors of the mean. It is 0 when every run was timed. */
static double margin_ns(double mean_ns, double runs)
{
    double variance = fmax(sample.weighted_squares / sample.weight - mean_ns * mean_ns, 0);
    double untimed_share = fmax(1 - (double)sample.timed / runs, 0);
    return 2 * sqrt(variance * untimed_share * sample.weight_squares) / sample.weight;
}

void kt_submits_snapshot(struct kt_profile *profile)
{
    uint64_t runs = count;
    if (!sample.timed || (sample.timed < LEAST_SAMPLE && 2 * sample.timed <= runs))
        return;

    double mean_ns = sample.weighted_ns / sample.weight;
    double rest_ns = round(mean_ns * (double)runs), total_ns = rest_ns;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].api == KT_API_VULKAN)
            total_ns += profile->kernels[i].stats.total_ns;
    if (total_ns >= fmax(rest_ns, margin_ns(mean_ns, (double)runs) * (double)runs / MOST_MARGIN))
        profile->submits = (struct kt_submits){runs, sample.timed, total_ns, fmax(rest_ns, 0)};
}

void kt_submits_reset(void)
{
    count = 0;
    sample = (struct sample){0};
}
