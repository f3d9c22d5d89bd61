#include "core/sampling/estimate.h"
#include "support.h"

#include <math.h>

START_TEST(buckets_tile_every_duration_and_are_under_one_percent_wide)
{
    for (uint32_t index = 1; index < KT_BUCKET_COUNT; index++) {
        uint64_t start = kt_bucket_floor_ns(index), width = start - kt_bucket_floor_ns(index - 1);
        ck_assert(kt_bucket_index(start) == index && kt_bucket_index(start - 1) == index - 1);
        ck_assert(width == 1 || width * 100 < start);
    }
    ck_assert_uint_eq(kt_bucket_index(UINT64_MAX), KT_BUCKET_COUNT - 1);
}
END_TEST

START_TEST(statistics_of_a_known_sample_are_right)
{
    struct kt_stats stats = {0};
    for (uint64_t i = 0; i < 1000; i++)
        kt_stats_add_reading(&stats, 1000 * ((i * 7 + 3) % 1000 + 1), 1);

    ck_assert(stats.min_ns == 1000 && stats.max_ns == 1000000);
    ck_assert(stats.first_ns == 4000 && stats.last_ns == 997000);
    ck_assert_double_eq_tol(kt_stats_stddev_ns(&stats), 1000 * sqrt(1000.0 * 1001 / 12), 0.01);
    ck_assert_double_eq_tol(kt_stats_quantile_ns(&stats, 0.5), 500000, 2500);
    ck_assert_double_eq_tol(kt_stats_quantile_ns(&stats, 0.99), 990000, 5000);
    ck_assert_double_le(kt_stats_quantile_ns(&stats, 1), 1000000);
    kt_stats_clear(&stats);
    ck_assert_double_eq(kt_stats_quantile_ns(&stats, 0.5), 0);
    ck_assert_double_eq(kt_stats_mean_ns(&stats), 0);
}
END_TEST

START_TEST(quantiles_follow_the_weights)
{
    struct kt_stats stats = {0};
    kt_stats_add_reading(&stats, 10, 99);
    kt_stats_add_reading(&stats, 20, 1);
    kt_stats_add_reading(&stats, 20, 1);
    ck_assert_double_eq(kt_stats_quantile_ns(&stats, 0.9), 10);
    kt_stats_clear(&stats);
}
END_TEST

START_TEST(merging_parts_equals_adding_the_whole)
{
    struct kt_stats whole = {0}, parts[2] = {0};
    uint64_t random = 2;

    for (int i = 0; i < 5000; i++) {
        uint64_t ns = (uint64_t)exp(20 * next_fraction(&random));
        kt_stats_add_reading(&whole, ns, 1 + i % 3);
        kt_stats_add_reading(&parts[i >= 1234], ns, 1 + i % 3);
    }
    ck_assert(kt_stats_merge(&parts[0], &parts[1]));
    ck_assert(parts[0].min_ns == whole.min_ns && parts[0].last_ns == whole.last_ns);
    ck_assert_double_eq_tol(kt_stats_stddev_ns(&parts[0]) / kt_stats_stddev_ns(&whole), 1, 1e-9);
    ck_assert_uint_eq(parts[0].histogram.count, whole.histogram.count);
    for (uint32_t i = 0; i < whole.histogram.count; i++)
        ck_assert(parts[0].histogram.buckets[i].weight == whole.histogram.buckets[i].weight);
    kt_stats_clear(&whole);
    kt_stats_clear(&parts[0]);
    kt_stats_clear(&parts[1]);
}
END_TEST

START_TEST(a_slow_first_call_does_not_price_the_others)
{
    struct kt_estimate estimate = {0}, no_peers = {0};
    kt_estimate_add(&estimate, 1e9, 1, true);
    kt_estimate_add(&estimate, 100, 1, false);
    kt_estimate_add(&estimate, 10, 50, false);
    ck_assert_double_eq_tol(kt_estimate_total(&estimate, 102, &no_peers), 1e9 + 100 + 1000, 1e-3);
    ck_assert_double_gt(kt_estimate_variance(&estimate, 102, &no_peers), 0);
}
END_TEST

int main(void)
{
    return run_tests("stats",
                     (const TTest *[]){buckets_tile_every_duration_and_are_under_one_percent_wide,
                                       statistics_of_a_known_sample_are_right,
                                       quantiles_follow_the_weights,
                                       merging_parts_equals_adding_the_whole,
                                       a_slow_first_call_does_not_price_the_others, NULL});
}
