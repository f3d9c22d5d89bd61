/* A first call in which the driver compiles the shader. */
#include "support.h"

static const double MS = 1e6;

static void first_call(struct kt_shape *shape, struct kt_site site, double ns)
{
    struct kt_reading reading = {
        .duration_ns = ns, .weight = 1, .warm_up = true, .may_compile = true};
    kt_record_reading(launch_at(shape, site, 0), &reading);
}

static void later_calls(struct kt_shape *shape, int count, double ns)
{
    while (count--)
        launch_at(shape, (struct kt_site){0}, ns);
}

static const struct kt_stats *stats_of_a(void)
{
    const struct kt_kernel_row *row = row_named(snapshot(), "a");
    assert_parts_add_up(row);
    return &row->stats;
}

START_TEST(it_counts_as_a_typical_call_and_the_rest_is_kept_apart)
{
    first_call(shape_of("a", 1), (struct kt_site){0}, 2000 * MS);
    later_calls(shape_of("a", 1), 9, 2 * MS);

    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->calls == 10 && stats->timed == 10 && !kt_stats_estimated(stats));
    ck_assert(stats->total_ns == 20 * MS && stats->compile_ns == 1998 * MS);
    ck_assert(stats->first_ns == 2000 * MS && stats->max_ns == 2 * MS && stats->last_ns == 2 * MS);
    ck_assert(kt_stats_quantile_ns(stats, 0.99) == 2 * MS && kt_stats_stddev_ns(stats) == 0);
}
END_TEST

START_TEST(its_site_gets_a_typical_calls_time)
{
    first_call(shape_of("a", 1), (struct kt_site){.level = KT_LEVEL_WHOLE}, 2000 * MS);
    later_calls(shape_of("a", 1), 9, 2 * MS);

    const struct kt_kernel_row *row = row_named(snapshot(), "a");
    ck_assert(row->site_count == 2 && row->sites[1].total_ns == 2 * MS);
}
END_TEST

START_TEST(one_that_is_not_much_slower_stays_as_it_was_read)
{
    first_call(shape_of("a", 1), (struct kt_site){0}, 30 * MS);
    later_calls(shape_of("a", 1), 2, 20 * MS);
    first_call(shape_of("a", 2), (struct kt_site){0}, 900);
    later_calls(shape_of("a", 2), 1, 100);

    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->total_ns == 70 * MS + 1000 && stats->compile_ns == 0);
    ck_assert(stats->timed == 5 && stats->max_ns == 30 * MS);
}
END_TEST

START_TEST(it_stays_in_the_total_until_a_later_call_shows_what_is_typical)
{
    first_call(shape_of("a", 1), (struct kt_site){0}, 500 * MS);
    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->total_ns == 500 * MS && stats->compile_ns == 0 && stats->min_ns == 500 * MS);

    later_calls(shape_of("a", 1), 1, MS);
    stats = stats_of_a();
    ck_assert(stats->total_ns == 2 * MS && stats->compile_ns == 499 * MS);
}
END_TEST

START_TEST(a_larger_grid_that_ran_only_first_is_priced_by_its_size)
{
    first_call(shape_of("a", 100), (struct kt_site){0}, 1000 * MS);
    later_calls(shape_of("a", 2), 1, MS);
    shape_of("a", 2)->sampler.launches = 1;
    later_calls(kt_shape_variant(shape_of("a", 2), 7), 9, MS);

    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->total_ns == 60 * MS && stats->compile_ns == 950 * MS);
}
END_TEST

START_TEST(a_warm_up_on_a_driver_that_does_not_compile_there_stays_in)
{
    kt_record_reading(launch("a", 0),
                      &(struct kt_reading){.duration_ns = 900 * MS, .weight = 1, .warm_up = true});
    launch("a", MS);

    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->total_ns == 901 * MS && stats->compile_ns == 0);
}
END_TEST

START_TEST(frames_leave_the_compiling_out)
{
    first_call(shape_of("a", 1), (struct kt_site){0}, 2000 * MS);
    for (int frame = 0; frame < 5; frame++) {
        kt_record_frame();
        later_calls(shape_of("a", 1), 1, 2 * MS);
    }
    const struct kt_stats *frames = &snapshot()->frames;
    ck_assert(frames->calls == 5 && frames->min_ns == 2 * MS && frames->max_ns == 2 * MS);
}
END_TEST

START_TEST(a_reset_forgets_it)
{
    first_call(shape_of("a", 1), (struct kt_site){0}, 2000 * MS);
    kt_session_reset();
    later_calls(shape_of("a", 1), 2, MS);

    const struct kt_stats *stats = stats_of_a();
    ck_assert(stats->timed == 2 && stats->compile_ns == 0 && stats->first_ns == MS);
}
END_TEST

int main(void)
{
    return run_tests(
        "first_calls",
        (const TTest *const[]){it_counts_as_a_typical_call_and_the_rest_is_kept_apart,
                               its_site_gets_a_typical_calls_time,
                               one_that_is_not_much_slower_stays_as_it_was_read,
                               it_stays_in_the_total_until_a_later_call_shows_what_is_typical,
                               a_larger_grid_that_ran_only_first_is_priced_by_its_size,
                               a_warm_up_on_a_driver_that_does_not_compile_there_stays_in,
                               frames_leave_the_compiling_out, a_reset_forgets_it, NULL});
}
