#include "core/model/stats.h"

#include <math.h>

void kt_moments_merge(struct kt_moments *into, struct kt_moments from)
{
    double weight = into->weight + from.weight;
    if (from.weight <= 0)
        return;
    double distance = from.mean - into->mean;
    into->squares += from.squares + distance * distance * into->weight * from.weight / weight;
    into->mean += distance * (from.weight / weight);
    into->weight = weight;
}

static void merge_numbers(struct kt_stats *into, const struct kt_stats *from)
{
    if (from->timed) {
        if (!into->timed)
            into->first_ns = from->first_ns;
        if (!into->timed || from->min_ns < into->min_ns)
            into->min_ns = from->min_ns;
        if (from->max_ns > into->max_ns)
            into->max_ns = from->max_ns;
        into->last_ns = from->last_ns;
    }
    into->calls += from->calls;
    into->timed += from->timed;
    into->lost += from->lost;
    into->grouped += from->grouped;
    into->total_ns += from->total_ns;
    into->crowded_ns += from->crowded_ns;
    into->compile_ns += from->compile_ns;
    into->total_variance += from->total_variance;
    kt_moments_merge(&into->readings, from->readings);
}

bool kt_stats_merge(struct kt_stats *into, const struct kt_stats *from)
{
    merge_numbers(into, from);
    return kt_histogram_merge(&into->histogram, &from->histogram);
}

bool kt_stats_add_reading(struct kt_stats *stats, uint64_t ns, double weight)
{
    merge_numbers(stats, &(struct kt_stats){.timed = 1,
                                            .min_ns = ns,
                                            .max_ns = ns,
                                            .first_ns = ns,
                                            .last_ns = ns,
                                            .readings = {weight, (double)ns}});
    return kt_histogram_add(&stats->histogram, kt_bucket_index(ns), weight);
}

void kt_stats_clear(struct kt_stats *stats)
{
    kt_histogram_free(&stats->histogram);
    *stats = (struct kt_stats){0};
}

bool kt_stats_estimated(const struct kt_stats *stats)
{
    return stats->timed && stats->timed + stats->grouped < stats->calls;
}

bool kt_stats_include_waiting(const struct kt_stats *stats)
{
    return stats->crowded_ns > 0 && stats->crowded_ns >= stats->total_ns / 4;
}

bool kt_stats_far_above_fastest(const struct kt_stats *stats, double ns)
{
    return ns >= 1.5 * (double)stats->min_ns && ns >= (double)stats->min_ns + 10 * KT_MICROSECOND;
}

double kt_stats_mean_ns(const struct kt_stats *stats)
{
    if (stats->calls <= stats->grouped)
        return 0;
    return stats->total_ns / (double)(stats->calls - stats->grouped);
}

double kt_stats_stddev_ns(const struct kt_stats *stats)
{
    if (stats->timed < 2 || stats->readings.weight <= 0)
        return 0;
    double timed = (double)stats->timed;
    return sqrt(stats->readings.squares / stats->readings.weight * timed / (timed - 1));
}

double kt_stats_quantile_ns(const struct kt_stats *stats, double fraction)
{
    double ns = kt_histogram_quantile(&stats->histogram, fraction);
    return fmin(fmax(ns, (double)stats->min_ns), (double)stats->max_ns);
}

double kt_stats_margin_ns(const struct kt_stats *stats)
{
    return 1.96 * sqrt(stats->total_variance);
}
