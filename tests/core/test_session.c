#include "core/model/notes.h"
#include "support.h"

#include <pthread.h>
#include <stdlib.h>

static void *launch_many(void *unused)
{
    struct kt_shape *shape = shape_of("a", 1);
    for (int i = 0; i < 20000; i++)
        launch_at(shape, (struct kt_site){0}, i % 100 ? 0 : 50);
    return unused;
}

START_TEST(counts_are_exact_across_threads_that_come_and_go)
{
    pthread_t threads[8];
    for (int wave = 0; wave < 3; wave++) {
        for (size_t i = 0; i < KT_LENGTH(threads); i++)
            pthread_create(&threads[i], NULL, launch_many, NULL);
        snapshot();
        for (size_t i = 0; i < KT_LENGTH(threads); i++)
            pthread_join(threads[i], NULL);
    }
    const struct kt_stats *stats = &row_named(snapshot(), "a")->stats;
    ck_assert(stats->calls == 480000 && stats->timed == 4800 && stats->total_ns == 480000 * 50);
}
END_TEST

START_TEST(work_in_flight_at_a_reset_stays_out_of_the_new_profile)
{
    launch("gone", 10);
    struct kt_ticket in_flight = launch("a", 0);
    kt_note_count("passing", 2, "Things");
    kt_note_lasting("lasting", "Still true.");
    ck_assert_str_eq(note_of(snapshot(), "passing"), "Things: 2.");

    kt_session_reset();
    launch("a", 7);
    kt_record_reading(in_flight, &(struct kt_reading){1000, 1});
    kt_record_lost(in_flight);
    const struct kt_profile *profile = snapshot();
    const struct kt_stats *stats = &profile->kernels[0].stats;
    ck_assert(profile->kernel_count == 1 && stats->calls == 1 && stats->total_ns == 7);
    ck_assert(stats->lost == 0 && stats->first_ns == 7);
    ck_assert(!note_of(profile, "passing") && note_of(profile, "lasting"));
}
END_TEST

START_TEST(a_late_reading_goes_to_the_frame_of_its_call)
{
    for (int frame = 0; frame < 3000; frame++) {
        struct kt_ticket ticket = launch("a", 0);
        launch("b", 5);
        kt_record_frame();
        kt_record_reading(ticket, &(struct kt_reading){frame % 2 ? 100 : 200, 1});
    }
    const struct kt_stats *frames = &snapshot()->frames;
    ck_assert(frames->calls == 3000 && frames->min_ns == 105 && frames->max_ns == 205);
    ck_assert_double_eq(frames->total_ns, 3000 * 155);
}
END_TEST

START_TEST(only_launches_inside_the_window_are_recorded)
{
    setenv("KTRACE_SKIP", "3s", 1);
    setenv("KTRACE_DURATION", "2s", 1);
    for (int second = 0; second < 10; second++, clock_ns += KT_SECOND)
        launch("a", second + 1);
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq(kt_profile_gpu_ns(profile), 4 + 5);
    ck_assert(note_of(profile, "window"));
}
END_TEST

START_TEST(a_paused_session_records_nothing_until_it_is_enabled)
{
    setenv("KTRACE_ENABLE", "0", 1);
    launch("a", 1);
    ck_assert(!kt_focus_enabled() && !kt_session_has_calls());
    kt_focus_enable(true);
    launch("a", 2);
    kt_focus_enable(false);
    launch("a", 4);
    const struct kt_profile *profile = snapshot();
    ck_assert(kt_profile_gpu_ns(profile) == 2 && note_of(profile, "paused"));
}
END_TEST

static void run_on(const char *name, uint64_t lane, uint64_t start_ns)
{
    kt_record_reading(launch(name, 0), &(struct kt_reading){1e4, 1, 0, start_ns, lane});
}

START_TEST(filters_drop_rows_with_their_events)
{
    setenv("KTRACE_INCLUDE", "^gemm", 1);
    setenv("KTRACE_EXCLUDE", "small$", 1);
    setenv("KTRACE_TIMELINE", "3", 1);
    run_on("copy", 1, 100000);
    run_on("gemm_small", 1, 200000);
    run_on("gemm", 1, 300000);
    run_on("gemm", 1, 400000);
    const struct kt_profile *profile = snapshot();
    ck_assert(profile->kernel_count == 1 && profile->event_count == 1);
    ck_assert(profile->events[0].kernel == 0 && profile->events[0].start_ns == 300000);
    ck_assert(note_of(profile, "filtered") && note_of(profile, "timeline-full"));
}
END_TEST

START_TEST(only_kernels_that_ran_at_once_are_said_to_overlap)
{
    run_on("a", 1, 100000);
    run_on("a", 2, 110000);
    ck_assert(!note_of(snapshot(), "overlap"));
    run_on("a", 1, 112000);
    ck_assert(note_of(snapshot(), "overlap"));
}
END_TEST

static bool is_launch_bound(double kernel_ns)
{
    kt_session_reset();
    for (int i = 0; i < 10000; i++, clock_ns += 10000)
        launch("a", kernel_ns);
    return kt_profile_launch_bound(snapshot());
}

START_TEST(a_run_is_launch_bound_when_kernels_are_shorter_than_the_gaps)
{
    ck_assert(is_launch_bound(2000));
    ck_assert(!is_launch_bound(9900));
}
END_TEST

static int times_collected;

static void count_collection(uint64_t deadline_ns)
{
    (void)deadline_ns;
    ck_assert_int_eq(++times_collected, 1);
}

START_TEST(a_source_added_twice_is_collected_once)
{
    static struct kt_source source = {count_collection};
    kt_session_add_source(&source);
    kt_session_add_source(&source);
    kt_session_collect(0);
    ck_assert_int_eq(times_collected, 1);
}
END_TEST

int main(void)
{
    return run_tests("session",
                     (const TTest *[]){counts_are_exact_across_threads_that_come_and_go,
                                       work_in_flight_at_a_reset_stays_out_of_the_new_profile,
                                       a_late_reading_goes_to_the_frame_of_its_call,
                                       only_launches_inside_the_window_are_recorded,
                                       a_paused_session_records_nothing_until_it_is_enabled,
                                       filters_drop_rows_with_their_events,
                                       only_kernels_that_ran_at_once_are_said_to_overlap,
                                       a_run_is_launch_bound_when_kernels_are_shorter_than_the_gaps,
                                       a_source_added_twice_is_collected_once, NULL});
}
