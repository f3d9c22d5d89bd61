#include "report/diff/timing.h"

#include "report/diff/noise.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Assumed until readings show otherwise: how much one call differs from the next. */
#define CALL_SPREAD 0.10
/* With fewer readings than this, deciles say little. */
#define DECILE_READINGS 40
/* Fewer slow readings than this may be chance, however many calls they stand for. */
#define RECURRING_READINGS 3
/* A reading this many times as long as the next may be a stall, such as another process's turn. */
#define STALL_FACTOR 8

static double square(double value)
{
    return value * value;
}

static double middle_ns(const struct kt_stats *stats, uint32_t index)
{
    double ns = ((double)kt_bucket_floor_ns(index) + (double)kt_bucket_floor_ns(index + 1) - 1) / 2;
    return fmin(fmax(ns, (double)stats->min_ns), (double)stats->max_ns);
}

/* A sampled stall stands for many calls, and the histogram keeps no count of readings. But what one
 * or two readings add to a total is no more than about that total's standard error.
 * Returns the longest reading below such stalls, or INFINITY when there are none. */
static double below_sampled_stalls_ns(const struct kt_stats *stats, double most_stalls)
{
    const struct kt_bucket *buckets = stats->histogram.buckets;
    double ceiling_ns = INFINITY, slow_ns = 0;

    for (uint32_t kept = stats->histogram.count;
         kept-- > 1 && stats->histogram.count - kept <= most_stalls;) {
        double ns = middle_ns(stats, buckets[kept].index);
        double next_ns = middle_ns(stats, buckets[kept - 1].index);
        slow_ns += buckets[kept].weight * ns;
        if (ns > STALL_FACTOR * next_ns && square(slow_ns) < 2 * stats->total_variance)
            ceiling_ns = next_ns;
    }
    return ceiling_ns;
}

/* Lowers the `slowest` readings to the one below them, and all readings to `most_ns`. */
static struct kt_moments winsorize(const struct kt_stats *stats, double slowest, double most_ns)
{
    const struct kt_histogram *histogram = &stats->histogram;
    double kept = 1 - (slowest + 0.5) / (double)stats->timed;
    double ceiling_ns = fmin(kt_stats_quantile_ns(stats, kept), most_ns);
    struct kt_moments moments = {0};

    for (uint32_t i = 0; i < histogram->count; i++) {
        double ns = fmin(middle_ns(stats, histogram->buckets[i].index), ceiling_ns);
        kt_moments_merge(&moments, (struct kt_moments){histogram->buckets[i].weight, ns});
    }
    return moments.weight > 0 ? moments : (struct kt_moments){1, kt_stats_mean_ns(stats)};
}

bool kt_timing_of(struct kt_timing *timing, const struct kt_profile *profile,
                  const struct kt_kernel_row *row, const struct kt_shape_row *shape)
{
    const struct kt_stats *stats = &shape->stats;
    bool is_only_first_call = stats->timed == 1 && stats->first_ns == row->stats.first_ns;
    if (!stats->timed || (is_only_first_call && row->stats.timed > 1))
        return false;

    /* Compiling, cold caches and preemption hit a few calls. A slow path that recurs stays in. */
    double timed = (double)stats->timed;
    double one_offs = stats->timed > 1 ? 1 + floor(sqrt(timed) / 8) : 0;
    double below_stalls_ns = below_sampled_stalls_ns(stats, one_offs);
    struct kt_moments moments = winsorize(stats, one_offs, below_stalls_ns);
    double kept_share =
        isinf(below_stalls_ns) ? 1 : fmin(moments.squares / fmax(stats->readings.squares, 1), 1);

    *timing = (struct kt_timing){
        .dims = shape->dims,
        .calls = (double)stats->calls,
        .readings = timed - one_offs,
        .mean_ns = moments.mean,
        .stall_variance = (1 - kept_share) * stats->total_variance,
        .offset_ns = profile->devices[row->device].offset_ns,
    };
    double seen = kt_widened(moments.squares / moments.weight * timed, timing->readings - 1);
    double call_variance = (seen + square(CALL_SPREAD * moments.mean)) / timing->readings;
    timing->mean_variance = fmax(call_variance / timing->readings,
                                 kept_share * stats->total_variance / square(timing->calls));
    for (int i = 0; i < KT_DECILES; i++)
        timing->deciles_ns[i] = kt_stats_quantile_ns(stats, (i + 1) / 10.0);
    return true;
}

double kt_one_off_ns(const struct kt_timing *timing, const struct kt_stats *stats, uint64_t steps)
{
    double ceiling_ns = 2 * timing->mean_ns, weight = 0, slow_weight = 0;

    /* Otherwise the total differs from the mean's only by the histogram's rounding. */
    if ((double)stats->max_ns <= ceiling_ns)
        return 0;
    for (uint32_t i = 0; i < stats->histogram.count; i++) {
        const struct kt_bucket *bucket = &stats->histogram.buckets[i];
        weight += bucket->weight;
        slow_weight += middle_ns(stats, bucket->index) > ceiling_ns ? bucket->weight : 0;
    }
    double share = slow_weight / fmax(weight, 1);
    bool recurs = steps && timing->stall_variance == 0 &&
                  2 * share * timing->calls >= (double)steps &&
                  round(share * (double)stats->timed) >= RECURRING_READINGS;
    return recurs ? 0 : fmax(stats->total_ns - timing->calls * timing->mean_ns, 0);
}

static int compare_timings(const void *left, const void *right)
{
    const struct kt_timing *a = left, *b = right;
    int order = memcmp(&a->dims, &b->dims, sizeof a->dims);
    return order ? order : (a->run > b->run) - (a->run < b->run);
}

/* Adds up two timings of one run. Which calls fell in which may be chance, so that is noise too. */
static void pool(struct kt_timing *into, const struct kt_timing *from)
{
    double share = from->calls / (into->calls + from->calls);
    double gap_ns = from->mean_ns - into->mean_ns;

    into->calls += from->calls;
    into->readings += from->readings;
    into->mean_ns += share * gap_ns;
    into->mean_variance = square(1 - share) * into->mean_variance +
                          square(share) * from->mean_variance +
                          share * (1 - share) * square(gap_ns) / into->calls;
    for (int i = 0; i < KT_DECILES; i++)
        into->deciles_ns[i] += share * (from->deciles_ns[i] - into->deciles_ns[i]);
}

/* Leaves one timing for each shape and run, sorted. Returns their number. */
static size_t pool_equals(struct kt_timing *timings, size_t count)
{
    size_t last = 0;
    qsort(timings, count, sizeof *timings, compare_timings);
    for (size_t i = 1; i < count; i++) {
        if (compare_timings(&timings[last], &timings[i]) == 0)
            pool(&timings[last], &timings[i]);
        else
            timings[++last] = timings[i];
    }
    return last + 1;
}

/* One shape: its timings, and their means over each side's runs. */
struct paired_shape {
    struct kt_timing *timings;
    size_t count;
    struct kt_timing means[KT_SIDE_COUNT];
    double runs[KT_SIDE_COUNT];
};

static void approach(double *mean, double value, double count)
{
    *mean += (value - *mean) / count;
}

static struct paired_shape paired_shape_at(struct kt_timing *first, const struct kt_timing *end)
{
    struct paired_shape shape = {first};
    for (const struct kt_timing *timing = first; timing < end; timing++, shape.count++) {
        if (memcmp(&timing->dims, &first->dims, sizeof first->dims) != 0)
            break;
        struct kt_timing *mean = &shape.means[timing->side];
        double runs = ++shape.runs[timing->side];
        approach(&mean->calls, timing->calls, runs);
        approach(&mean->readings, timing->readings, runs);
        approach(&mean->mean_ns, timing->mean_ns, runs);
        approach(&mean->mean_variance, timing->mean_variance, runs);
        approach(&mean->offset_ns, timing->offset_ns, runs);
        for (int i = 0; i < KT_DECILES; i++)
            approach(&mean->deciles_ns[i], timing->deciles_ns[i], runs);
    }
    return shape;
}

static bool is_on_both_sides(const struct paired_shape *shape)
{
    return shape->runs[KT_BEFORE] > 0 && shape->runs[KT_AFTER] > 0;
}

/* A retuned launch does the same work in a new shape, so the shapes that only one side has are
 * compared as one. True when both sides have some. */
static bool join_unshared_shapes(struct kt_timing *timings, size_t count)
{
    bool has_some[KT_SIDE_COUNT] = {0};
    for (size_t at = 0; at < count;) {
        struct paired_shape shape = paired_shape_at(timings + at, timings + count);
        for (size_t i = 0; i < shape.count && !is_on_both_sides(&shape); i++) {
            shape.timings[i].dims = (struct kt_dims){.flags = KT_SHAPE_OTHER};
            has_some[shape.timings[i].side] = true;
        }
        at += shape.count;
    }
    return has_some[KT_BEFORE] && has_some[KT_AFTER];
}

/* One shape often serves several problem sizes. That spread is not noise: when every decile moved
 * by the same factor, the factor is known about as well as they agree. */
static double variance_from_deciles(const struct paired_shape *shape)
{
    const struct kt_timing *before = &shape->means[KT_BEFORE], *after = &shape->means[KT_AFTER];
    double factor = after->mean_ns / fmax(before->mean_ns, 1), squares = 0;

    if (fmin(before->readings, after->readings) < DECILE_READINGS)
        return INFINITY;
    for (int i = 0; i < KT_DECILES; i++)
        squares += square(after->deciles_ns[i] - factor * before->deciles_ns[i]);
    return 4 * squares / KT_DECILES;
}

/* Sums over the shared shapes, each weighted by the calls that both sides have. */
struct sums {
    double calls;
    struct kt_sample sides[KT_SIDE_COUNT];
    struct run_sums {
        enum kt_side side;
        double ns, expected_ns; /* Expected from its side's means, for this run's shapes. */
    } * runs;
};

static void add_shape(struct sums *sums, const struct paired_shape *shape)
{
    double calls = fmin(shape->means[KT_BEFORE].calls, shape->means[KT_AFTER].calls);
    double most_variance = variance_from_deciles(shape);

    sums->calls += calls;
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        const struct kt_timing *mean = &shape->means[side];
        sums->sides[side].ns += calls * mean->mean_ns;
        sums->sides[side].variance += square(calls) * fmin(mean->mean_variance, most_variance);
        sums->sides[side].offset_ns += calls * mean->offset_ns;
    }
    for (size_t i = 0; i < shape->count; i++) {
        const struct kt_timing *timing = &shape->timings[i];
        struct run_sums *run = &sums->runs[timing->run];
        run->side = timing->side;
        run->ns += calls * timing->mean_ns;
        run->expected_ns += calls * shape->means[timing->side].mean_ns;
    }
}

static double noise_ns(struct sums *sums, size_t run_count)
{
    for (const struct run_sums *run = sums->runs; run < sums->runs + run_count; run++)
        kt_sample_add_run(&sums->sides[run->side], run->ns, run->expected_ns);
    return kt_noise_ns(sums->sides);
}

static void set_means_apart(const struct kt_timing *timings, size_t count, struct kt_diff_row *row)
{
    struct kt_moments means[KT_SIDE_COUNT] = {0};
    for (size_t i = 0; i < count; i++)
        kt_moments_merge(&means[timings[i].side],
                         (struct kt_moments){timings[i].calls, timings[i].mean_ns});
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        row->sides[side].timed = means[side].weight > 0;
        row->sides[side].call_ns = means[side].mean;
    }
}

bool kt_timings_compare(struct kt_timing *timings, size_t count, size_t run_count,
                        struct kt_diff_row *row)
{
    struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];

    set_means_apart(timings, count, row);
    if (!before->timed || !after->timed)
        return true;
    struct sums sums = {.runs = calloc(run_count, sizeof *sums.runs)};
    if (!sums.runs)
        return false;

    count = pool_equals(timings, count);
    row->shapes_differ = join_unshared_shapes(timings, count);
    count = pool_equals(timings, count);
    for (size_t at = 0; at < count;) {
        struct paired_shape shape = paired_shape_at(timings + at, timings + count);
        if (is_on_both_sides(&shape))
            add_shape(&sums, &shape);
        at += shape.count;
    }
    before->call_ns = sums.sides[KT_BEFORE].ns / sums.calls;
    after->call_ns = sums.sides[KT_AFTER].ns / sums.calls;

    double base_ns = fmax(before->call_ns, 1);
    row->change = (after->call_ns - before->call_ns) / base_ns;
    row->noise = noise_ns(&sums, run_count) / sums.calls / base_ns;
    free(sums.runs);
    return true;
}
