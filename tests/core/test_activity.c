/* Busy and idle time, against a GPU whose truth is known. */
#include "core/live/activity/journal.h"
#include "core/live/origins/where.h"
#include "program.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static double busy_share(const struct kt_profile *profile)
{
    assert_adds_up(profile);
    return profile->activity.busy_ns / profile->activity.wall_ns;
}

static void train(double ns)
{
    run("forward", ns);
    run("backward", 2 * ns);
    run("update", ns);
}

START_TEST(a_sleeping_loader_is_the_hosts_time)
{
    for (int step = 0; step < 30; step++) {
        host_works(40 * MS);
        train(5 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq_tol(busy_share(profile), 1.0 / 3, 0.002);
    ck_assert_int_eq(profile->activity.idle[0].cause, KT_IDLE_HOST);
    ck_assert_double_eq_tol(idle_share(profile, KT_IDLE_HOST), 2.0 / 3, 0.002);
}

START_TEST(a_loader_that_the_queue_hides_costs_nothing)
{
    for (int step = 0; step < 300; step++) {
        host_works(10 * MS);
        train(5 * MS);
    }
    synchronize();
    const struct kt_profile *profile = snapshot();
    ck_assert_double_gt(busy_share(profile), 0.999);
    ck_assert_double_eq_tol(profile->steps.wall_ns, 20 * MS, 0.05 * MS);
}

START_TEST(a_pause_before_a_needless_wait_is_still_the_hosts)
{
    for (int step = 0; step < 30; step++) {
        train(100 * US);
        host_works(4 * MS);
        synchronize();
    }
    ck_assert_double_gt(idle_share(snapshot(), KT_IDLE_HOST), 0.89);
}

START_TEST(tiny_kernels_are_the_launches_time)
{
    timed_one_in = 50;
    for (int step = 0; step < 200; step++) {
        run("embed", 2 * US);
        for (int layer = 0; layer < 100; layer++) {
            host_works(6 * US);
            run("tiny", 2 * US);
        }
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq_tol(busy_share(profile), 0.2, 0.01);
    ck_assert_double_gt(idle_share(profile, KT_IDLE_LAUNCH) + idle_share(profile, KT_IDLE_KTRACE),
                        0.78);
    ck_assert(kt_profile_launch_bound(profile));
}

START_TEST(tiny_kernels_after_a_wait_are_the_waits_time)
{
    for (int step = 0; step < 50; step++) {
        for (int i = 0; i < 20; i++) {
            host_works(46 * US);
            run("tiny", 2 * US);
        }
        run("large", 3 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq_tol(busy_share(profile), 0.758, 0.005);
    ck_assert_double_gt(idle_share(profile, KT_IDLE_SYNC), 0.235);
}

START_TEST(an_allocation_is_the_drivers_time_only_while_the_gpu_is_idle)
{
    for (int step = 0; step < 20; step++) {
        run("work", 1 * MS);
        uint64_t since_ns = clock_ns;
        host_works(3 * MS);
        kt_record_driver_call("cuMemAlloc_v2", since_ns);
        run("more", 1 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    assert_adds_up(profile);
    ck_assert_str_eq(profile->activity.idle[0].call, "cuMemAlloc_v2");
    ck_assert_double_eq_tol(idle_share(profile, KT_IDLE_DRIVER), 0.5, 0.005);
    ck_assert_double_eq(idle_share(profile, KT_IDLE_HOST), 0);
}

START_TEST(lanes_that_overlap_are_busy_once)
{
    for (int step = 0; step < 20; step++) {
        run_in(0, "compute", 2 * MS);
        run_in(1, "exchange", 2 * MS);
        synchronize();
        host_works(2 * MS);
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_eq_tol(busy_share(profile), 0.5, 0.005);
    ck_assert_double_eq(profile->steps.gpu_ns, 4 * MS);
}

/* The means are of few readings, so the model drifts, and only readings can correct it. */
START_TEST(a_program_that_never_waits_stays_busy)
{
    uint64_t seed = 7;
    timed_one_in = 100;
    for (int step = 0; step < 30000; step++)
        train((20 + 160 * next_fraction(&seed)) * US);
    synchronize();
    const struct kt_profile *profile = snapshot();
    ck_assert_double_gt(busy_share(profile), 0.95);
    ck_assert_double_lt(idle_share(profile, KT_IDLE_HOST), 0.002);
    ck_assert_double_eq_tol(profile->steps.wall_ns, 403 * US, 4 * US);
}

START_TEST(paused_time_is_not_idle_time)
{
    for (int step = 0; step < 40; step++) {
        kt_focus_enable(step < 15 || step >= 25);
        train(1 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_gt(busy_share(profile), 0.99);
    ck_assert_uint_eq(profile->steps.count, 30);
    ck_assert_double_eq_tol(profile->host.wall_ns, 30 * 4 * MS, 2 * MS);
}

START_TEST(work_launched_in_a_pause_is_not_idle_time)
{
    for (int step = 0; step < 40; step++) {
        run("forward", 1 * MS);
        kt_focus_enable(false);
        run("backward", 3 * MS);
        kt_focus_enable(true);
        run("update", 1 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    assert_adds_up(profile);
    ck_assert_double_gt(busy_share(profile), 0.98);
    ck_assert_double_eq_tol(profile->steps.wall_ns, 2 * MS, 40 * US);
}

START_TEST(a_kernel_that_ends_before_its_launch_is_recorded_is_busy_time)
{
    recorded_after_ns = 4 * US;
    for (int step = 0; step < 50; step++) {
        run("first", 2 * US);
        run("second", 2 * US);
        run("third", 2 * US);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    assert_adds_up(profile);
    ck_assert_double_eq(profile->activity.busy_ns, 6 * US * (double)profile->steps.measured);
}

START_TEST(the_hosts_pauses_are_counted)
{
    for (int step = 0; step < 50; step++) {
        host_works(step == 20 || step == 40 ? 100 * MS : 0);
        train(1 * MS);
        synchronize();
    }
    const struct kt_idle *idle = snapshot()->activity.idle;
    ck_assert_int_eq(idle->cause, KT_IDLE_HOST);
    ck_assert_double_eq(idle->pauses, 2);
}

START_TEST(a_run_with_no_steps_is_measured_whole)
{
    run("first", 10 * MS);
    synchronize();
    host_works(30 * MS);
    run("second", 10 * MS);
    synchronize();
    const struct kt_profile *profile = snapshot();
    ck_assert_uint_eq(profile->steps.count, 0);
    ck_assert_double_eq(profile->activity.start_up_ns, 0);
    ck_assert_double_eq_tol(busy_share(profile), 0.4, 0.001);
}

START_TEST(a_reset_forgets_the_idle_time)
{
    run("early", 1 * MS);
    host_works(500 * MS);
    run("early", 1 * MS);
    synchronize();
    kt_session_reset();
    for (int step = 0; step < 10; step++) {
        train(1 * MS);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_double_gt(busy_share(profile), 0.99);
    ck_assert_double_lt(profile->activity.start_up_ns, 13 * MS);
    ck_assert_uint_eq(profile->steps.count, 10);
}

static void *run_backward(void *unused)
{
    for (int i = 0; i < 300; i++)
        run("gradient", 10 * US);
    return unused;
}

START_TEST(launches_of_several_threads_are_put_in_order)
{
    for (int step = 0; step < 20; step++) {
        pthread_t thread;
        for (int i = 0; i < 300; i++)
            run("layer", 10 * US);
        ck_assert_int_eq(pthread_create(&thread, NULL, run_backward, NULL), 0);
        pthread_join(thread, NULL);
        run("update", 10 * US);
        synchronize();
    }
    const struct kt_profile *profile = snapshot();
    ck_assert_uint_ge(profile->steps.count, 19);
    ck_assert_double_eq(profile->steps.launches, 601);
    ck_assert_double_eq_tol(busy_share(profile), 10.0 / 11, 0.005);
    ck_assert_double_eq(idle_share(profile, KT_IDLE_HOST), 0);
}

START_TEST(launches_that_could_not_be_put_in_order_leave_a_note_and_no_guess)
{
    ck_assert(kt_journal_lock());
    for (int step = 0; step < KT_JOURNAL_ENTRIES; step++)
        train(10 * US);
    kt_journal_unlock();

    const struct kt_profile *profile = snapshot();
    ck_assert_ptr_nonnull(note_of(profile, "no-activity"));
    ck_assert(profile->activity.wall_ns == 0 && profile->steps.count == 0);
    ck_assert_uint_eq(profile->kernels[0].stats.calls, KT_JOURNAL_ENTRIES);
}

enum { AT_THE_WAIT = 1, IN_THE_PAUSE };

static uint32_t locate_call(uint64_t key)
{
    (void)key;
    return AT_THE_WAIT;
}

static uint32_t locate_pause(uint64_t key, const _Atomic uint64_t *active_ns)
{
    (void)key, (void)active_ns;
    return IN_THE_PAUSE;
}

static char *name_place(uint32_t origin)
{
    return strdup(origin == AT_THE_WAIT ? "train.py:9" : "data.py:3");
}

START_TEST(idle_time_has_the_place_of_its_cause)
{
    kt_host_locate_with(&(struct kt_locator){locate_call, locate_pause});
    kt_origins_named_by(name_place);
    for (int step = 0; step < 10; step++) {
        host_works(2 * MS);
        run("forward", 1 * MS);
        synchronize();
        host_works(100 * US);
        run("update", 1 * MS);
        synchronize();
    }
    const struct kt_idle *idle = snapshot()->activity.idle;
    ck_assert(idle[0].cause == KT_IDLE_HOST && idle[1].cause == KT_IDLE_SYNC);
    ck_assert_str_eq(idle[0].where, "data.py:3");
    ck_assert_str_eq(idle[1].where, "train.py:9");
}

START_TEST(any_program_adds_up_and_is_near_its_truth)
{
    for (uint64_t trial = 1; trial <= 40; trial++) {
        uint64_t seed = trial;
        kt_session_reset();
        true_busy_ns = 0;
        uint64_t began_ns = clock_ns;
        run("start", 1 * US);
        for (int i = 0; i < 3000; i++) {
            double choice = next_fraction(&seed);
            int size = (int)(next_fraction(&seed) * 10);
            char name[16];
            snprintf(name, sizeof name, "kernel %d", size);
            if (choice < 0.8)
                run(name, (1 << size) * US);
            else if (choice < 0.9)
                host_works((1 << size) * 4 * US);
            else if (choice < 0.999)
                synchronize();
            else
                assert_adds_up(snapshot());
        }
        run("end", 1 * US);
        synchronize();
        const struct kt_profile *profile = snapshot();
        ck_assert_uint_eq(profile->steps.count, 0);
        ck_assert_double_eq_tol(busy_share(profile), true_busy_ns / (double)(clock_ns - began_ns),
                                0.005);
    }
}

int main(void)
{
    return run_tests("activity",
                     (const TTest *[]){
                         a_sleeping_loader_is_the_hosts_time,
                         a_loader_that_the_queue_hides_costs_nothing,
                         a_pause_before_a_needless_wait_is_still_the_hosts,
                         tiny_kernels_are_the_launches_time,
                         tiny_kernels_after_a_wait_are_the_waits_time,
                         an_allocation_is_the_drivers_time_only_while_the_gpu_is_idle,
                         lanes_that_overlap_are_busy_once,
                         a_program_that_never_waits_stays_busy,
                         paused_time_is_not_idle_time,
                         work_launched_in_a_pause_is_not_idle_time,
                         the_hosts_pauses_are_counted,
                         a_kernel_that_ends_before_its_launch_is_recorded_is_busy_time,
                         a_run_with_no_steps_is_measured_whole,
                         a_reset_forgets_the_idle_time,
                         launches_of_several_threads_are_put_in_order,
                         launches_that_could_not_be_put_in_order_leave_a_note_and_no_guess,
                         idle_time_has_the_place_of_its_cause,
                         any_program_adds_up_and_is_near_its_truth,
                         NULL,
                     });
}
