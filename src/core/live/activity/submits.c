#include "core/live/activity/submits.h"

#include <math.h>
#include <stdatomic.h>

static _Atomic uint64_t count;
static struct sample {
    uint64_t timed;
    double weight, weighted_ns;
} sample;

void kt_submits_count(void)
{
    atomic_fetch_add_explicit(&count, 1, memory_order_relaxed);
}

void kt_submits_add_reading(double unexplained_ns, double weight)
{
    sample.timed++;
    sample.weight += weight;
    sample.weighted_ns += weight * unexplained_ns;
}

void kt_submits_snapshot(struct kt_profile *profile)
{
    struct kt_submits *submits = &profile->submits;

    *submits = (struct kt_submits){count, sample.timed};
    if (!sample.timed)
        return;
    double rest_ns = round(sample.weighted_ns / sample.weight * (double)submits->count);
    double rows_ns = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].api == KT_API_VULKAN)
            rows_ns += profile->kernels[i].stats.total_ns;
    submits->total_ns = fmax(rows_ns + rest_ns, 0);
    submits->unexplained_ns = fmax(rest_ns, 0);
}

void kt_submits_reset(void)
{
    count = 0;
    sample = (struct sample){0};
}
