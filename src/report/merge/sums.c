#include "report/merge/sums.h"

#include "report/json/format.h"

#include <math.h>

static void add_stats(struct kt_sums *sums, const struct kt_stats *stats)
{
    sums->total_ns += stats->total_ns;
    sums->longest_mean_ns = fmax(sums->longest_mean_ns, kt_stats_mean_ns(stats));
    sums->weights += stats->readings.weight;
    sums->amounts += stats->total_variance + stats->readings.squares;
    for (uint32_t i = 0; i < stats->histogram.count; i++)
        sums->amounts += stats->histogram.buckets[i].weight;
}

static void add_kernel(struct kt_sums *sums, const struct kt_kernel_row *kernel)
{
    sums->calls += (double)kernel->stats.calls;
    sums->calls_in_steps += (double)kernel->in_steps.calls;
    sums->bytes += (double)kernel->amount;
    sums->total_ns += kernel->launch_ns + kernel->in_steps.total_ns;
    sums->amounts += kernel->spread.totals.squares;
    for (size_t i = 0; i < kernel->shape_count; i++)
        add_stats(sums, &kernel->shapes[i].stats);
    for (size_t i = 0; i < kernel->site_count; i++) {
        const struct kt_work *work = &kernel->sites[i].work;
        sums->amounts += work->elements + work->flops + work->bytes + work->cache_misses;
    }
}

static void add_steps(struct kt_sums *sums, const struct kt_profile *input)
{
    const struct kt_steps *steps = &input->steps;
    const struct kt_activity *activity = &input->activity;

    sums->steps += (double)steps->count;
    sums->amounts += steps->wall_ns + steps->gpu_ns + steps->launches + steps->waits +
                     activity->start_up_ns + activity->wall_ns + activity->busy_ns;
    for (size_t i = 0; i < activity->idle_count; i++)
        sums->amounts += activity->idle[i].total_ns;
    for (size_t i = 0; i < input->scopes.count; i++)
        sums->amounts += input->scopes.nodes[i].host_ns;
}

bool kt_sums_add(struct kt_sums *sums, const struct kt_profile *input, struct kt_error *error)
{
    const struct kt_host *host = &input->host;
    double entries = 0;

    for (size_t i = 0; i < input->kernel_count; i++)
        add_kernel(sums, &input->kernels[i]);
    for (size_t i = 0; i < input->scopes.count; i++)
        entries = fmax(entries, (double)input->scopes.nodes[i].entries);
    sums->entries += entries;
    add_steps(sums, input);
    sums->frames += (double)input->frames.calls;
    sums->submits += fmax((double)input->submits.count, (double)input->submits.timed);
    sums->submit_ns += input->submits.total_ns;
    add_stats(sums, &input->frames);
    sums->amounts += host->wall_ns + host->wait_ns + host->added_ns + host->launching_wall_ns +
                     host->launching_gpu_ns;

    /* Calls with no reading are priced, and squares grow with the distance between means. */
    double total_ns = fmax(sums->total_ns + sums->calls * sums->longest_mean_ns, sums->submit_ns);
    double amounts = sums->amounts + sums->weights * KT_MAX_REPORT_COUNT * KT_MAX_REPORT_COUNT;
    if (fmax(fmax(sums->calls, sums->submits), fmax(sums->frames, sums->entries)) >
        KT_MAX_REPORT_COUNT)
        return kt_fail(error, "calls, frames or entries would add up to more than the limit of %g",
                       KT_MAX_REPORT_COUNT);
    if (fmax(sums->steps, fmax(sums->calls_in_steps, sums->bytes)) > KT_MAX_REPORT_COUNT)
        return kt_fail(error, "steps or bytes would add up to more than the limit of %g",
                       KT_MAX_REPORT_COUNT);
    if (total_ns > KT_MAX_REPORT_TOTAL_NS)
        return kt_fail(error, "nanoseconds might add up to more than the limit of %g",
                       KT_MAX_REPORT_TOTAL_NS);
    return amounts <= KT_MAX_REPORT_AMOUNT ||
           kt_fail(error, "work or variances might add up to more than the limit of %g",
                   KT_MAX_REPORT_AMOUNT);
}
