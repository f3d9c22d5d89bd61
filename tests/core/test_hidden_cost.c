/* Host time that a busy GPU hides buys more readings, and is not reported as added to the run. */
#include "program.h"

#include <pthread.h>
#include <stdlib.h>

#define RUN_NS (2000 * MS)
#define TIMER_HOST_NS (20 * US)

struct program {
    int launches;
    double host_ns, kernel_ns; /* For each launch. */
    void (*end_step)(void);
};

struct outcome {
    double slowdown, claimed;
    uint64_t timed;
};

static void step(const struct program *program)
{
    for (int i = 0; i < program->launches; i++) {
        host_works(program->host_ns);
        run(i % 2 ? "odd" : "even", program->kernel_ns);
    }
    program->end_step();
}

static struct outcome measure(struct program program)
{
    uint64_t began_ns = clock_ns;
    int steps = 0;

    setenv("KTRACE_BUDGET", "1%", 1);
    timer_host_ns = TIMER_HOST_NS;
    kt_focus_enable(false);
    for (; (double)(clock_ns - began_ns) < RUN_NS; steps++)
        step(&program);
    double bare_ns = (double)(clock_ns - began_ns);

    kt_focus_enable(true);
    kt_recording();
    kt_session_reset();
    kt_budget_seed(1);
    began_ns = clock_ns;
    while (steps--)
        step(&program);
    const struct kt_profile *profile = snapshot();
    return (struct outcome){
        (double)(clock_ns - began_ns) / bare_ns - 1, profile->host.added_ns / bare_ns,
        row_named(profile, "odd")->stats.timed + row_named(profile, "even")->stats.timed};
}

static void assert_paid_in_full(struct outcome outcome)
{
    ck_assert_double_lt(outcome.slowdown, 0.01);
    ck_assert_double_ge(outcome.claimed, (double)outcome.timed * TIMER_HOST_NS / RUN_NS);
}

START_TEST(a_host_that_runs_ahead_pays_only_for_the_gpus_time)
{
    struct outcome outcome = measure((struct program){500, 15 * US, 40 * US, synchronize});

    ck_assert_uint_gt(outcome.timed, (uint64_t)(0.02 * RUN_NS / TIMER_HOST_NS));
    ck_assert_double_lt(outcome.slowdown, 0.01);
    ck_assert_double_eq_tol(outcome.claimed, outcome.slowdown, 0.002);
}

static void wait_for_a_long_kernel(void)
{
    run("long", 2 * MS);
    synchronize();
}

START_TEST(launches_that_the_gpu_waits_for_are_paid_in_full)
{
    assert_paid_in_full(measure((struct program){500, 15 * US, 3 * US, wait_for_a_long_kernel}));
}

START_TEST(command_buffers_are_paid_in_full_even_behind_a_busy_gpu)
{
    is_prepared = true;
    assert_paid_in_full(measure((struct program){500, 15 * US, 40 * US, synchronize}));
}

static void load_next_batch(void)
{
    host_works(15 * MS);
    synchronize();
}

START_TEST(a_lead_that_the_host_loses_again_hides_nothing)
{
    assert_paid_in_full(measure((struct program){500, 15 * US, 40 * US, load_next_batch}));
}

static void *only_wait(void *unused)
{
    synchronize();
    return unused;
}

static void load_while_another_thread_waits(void)
{
    uint64_t loaded_ns = clock_ns + (uint64_t)(15 * MS);
    pthread_t waiter;

    ck_assert_int_eq(pthread_create(&waiter, NULL, only_wait, NULL), 0);
    pthread_join(waiter, NULL);
    clock_ns = loaded_ns;
}

START_TEST(the_wait_of_a_thread_that_does_not_launch_hides_nothing)
{
    assert_paid_in_full(
        measure((struct program){500, 15 * US, 40 * US, load_while_another_thread_waits}));
}

START_TEST(any_program_stays_within_the_share_and_is_told_its_cost)
{
    uint64_t seed = 1;

    for (int trial = 0; trial < 24; trial++) {
        int launches = 2 + (int)(next_fraction(&seed) * (trial % 2 ? 20 : 900));
        double host_ns = 40 * US * next_fraction(&seed);
        double kernel_ns = 2 * US + 60 * US * next_fraction(&seed);
        struct outcome outcome =
            measure((struct program){launches, host_ns, kernel_ns, synchronize});

        ck_assert_double_lt(outcome.slowdown, 0.01);
        ck_assert_double_ge(outcome.claimed, 0.7 * outcome.slowdown);
    }
}

int main(void)
{
    return run_tests("hidden cost", (const TTest *[]){
                                        a_host_that_runs_ahead_pays_only_for_the_gpus_time,
                                        launches_that_the_gpu_waits_for_are_paid_in_full,
                                        command_buffers_are_paid_in_full_even_behind_a_busy_gpu,
                                        a_lead_that_the_host_loses_again_hides_nothing,
                                        the_wait_of_a_thread_that_does_not_launch_hides_nothing,
                                        any_program_stays_within_the_share_and_is_told_its_cost,
                                        NULL,
                                    });
}
