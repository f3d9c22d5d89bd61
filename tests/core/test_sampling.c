/* Seeded programs on a simulated clock, through the real budget and estimator. */
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { RUNS = 200, KERNELS = 4 };
#define COST_NS 8000.0
#define RUN_NS (3 * KT_SECOND)

struct call {
    uint32_t grid;
    double ns;
};

/* `progress` goes from 0 to 1 over the run. */
typedef struct call pattern(uint64_t step, double progress, uint64_t *random);

static struct call periodic(uint64_t step, double progress, uint64_t *random)
{
    (void)progress;
    return (struct call){1, (step % 8 ? 30e3 : 150e3) * (1 + next_fraction(random) / 20)};
}

static struct call drifting(uint64_t step, double progress, uint64_t *random)
{
    (void)step;
    return (struct call){1, (20e3 + 80e3 * progress) * (1 + next_fraction(random) / 20)};
}

static struct call two_peaked(uint64_t step, double progress, uint64_t *random)
{
    (void)step, (void)progress;
    return (struct call){1, next_fraction(random) < 0.1 ? 300e3 : 20e3};
}

static struct call ever_new_shapes(uint64_t step, double progress, uint64_t *random)
{
    (void)progress;
    return (struct call){(uint32_t)step + 1,
                         (10e3 + 5.0 * (double)step) * (1 + next_fraction(random) / 20)};
}

static struct call many_shapes(uint64_t step, double progress, uint64_t *random)
{
    (void)step, (void)progress;
    uint32_t grid = 1 + (uint32_t)(next_fraction(random) * 50);
    return (struct call){grid, 2e3 * grid * (1 + next_fraction(random) / 5)};
}

static void simulate(pattern *next, uint64_t seed, uint64_t run_ns, double truth_ns[KERNELS])
{
    struct kt_kernel *kernels[KERNELS];
    uint64_t random = seed, now_ns = clock_ns, start_ns = now_ns;

    for (int i = 0; i < KERNELS; i++)
        kernels[i] = kernel_named((char[]){(char)('a' + i), '\0'});
    kt_recording();
    kt_session_reset();
    kt_budget_seed(seed * 7919);
    for (uint64_t step = 0; now_ns - start_ns < run_ns; step++) {
        for (int i = 0; i < KERNELS; i++) {
            struct call call = next(step, (double)(now_ns - start_ns) / (double)run_ns, &random);
            double ns = round(call.ns * (i + 1) / 2);
            struct kt_shape *shape = kt_shape_get(kernels[i], &(struct kt_dims){{call.grid, 1, 1}});
            double weight = kt_budget_draw(kt_shape_sampler(shape), COST_NS);
            struct kt_ticket ticket = launch_at(shape, (struct kt_site){0}, 0);

            truth_ns[i] += ns;
            now_ns += (uint64_t)(ns + (weight > 0 ? COST_NS : 0));
            atomic_store_explicit(&clock_ns, now_ns, memory_order_relaxed);
            if (weight > 0) {
                kt_budget_charge(COST_NS / 2, COST_NS / 2);
                kt_record_reading(ticket, &(struct kt_reading){ns, weight});
            }
        }
    }
}

static void assert_honest(const char *name, pattern *next)
{
    double bias = 0, squares = 0, held = 0, cost = 0, trials = RUNS * KERNELS;

    setenv("KTRACE_BUDGET", "1%", 1);
    for (uint64_t seed = 1; seed <= RUNS; seed++) {
        double truth_ns[KERNELS] = {0};
        simulate(next, seed, RUN_NS, truth_ns);
        const struct kt_profile *profile = snapshot();
        for (int i = 0; i < KERNELS; i++) {
            const struct kt_stats *stats = &profile->kernels[i].stats;
            double error = stats->total_ns / truth_ns[i] - 1;
            bias += error / trials;
            squares += error * error / trials;
            held += (fabs(stats->total_ns - truth_ns[i]) <= kt_stats_margin_ns(stats)) / trials;
        }
        cost = fmax(cost, profile->host.added_ns / RUN_NS);
    }
    printf("%-16s bias %+.2f%%, typical error %.2f%%, interval held %.1f%%, most cost %.2f%%\n",
           name, 100 * bias, 100 * sqrt(squares), 100 * held, 100 * cost);
    fflush(stdout);
    /* Three standard errors of the mean, and a tenth of a percent. */
    ck_assert_double_lt(fabs(bias), 3 * sqrt(squares / trials) + 0.001);
    ck_assert_double_ge(held, 0.9);
    ck_assert_double_le(cost, 0.01);
}

#define HONEST_FOR(name)                     \
    START_TEST(totals_are_honest_for_##name) \
    {                                        \
        assert_honest(#name, name);          \
    }                                        \
    END_TEST

HONEST_FOR(periodic)
HONEST_FOR(drifting)
HONEST_FOR(two_peaked)
HONEST_FOR(ever_new_shapes)
HONEST_FOR(many_shapes)

START_TEST(a_short_run_is_timed_in_full_and_a_long_one_settles_at_the_share)
{
    double truth_ns[KERNELS] = {0};
    setenv("KTRACE_BUDGET", "1s+1%", 1);
    simulate(periodic, 1, RUN_NS, truth_ns);
    const struct kt_stats *stats = &snapshot()->kernels[0].stats;
    ck_assert(stats->timed == stats->calls && stats->total_ns == truth_ns[0]);

    simulate(periodic, 1, 100 * KT_SECOND, truth_ns);
    double beyond_allowance_ns = snapshot()->host.added_ns - KT_SECOND;
    ck_assert(beyond_allowance_ns > 0.5 * KT_SECOND && beyond_allowance_ns <= KT_SECOND);
}
END_TEST

START_TEST(a_budget_of_all_times_every_launch)
{
    double truth_ns[KERNELS] = {0};
    setenv("KTRACE_BUDGET", "all", 1);
    simulate(two_peaked, 1, 20 * KT_SECOND, truth_ns);
    const struct kt_stats *stats = &snapshot()->kernels[0].stats;
    ck_assert(stats->timed == stats->calls && kt_stats_margin_ns(stats) == 0);
}
END_TEST

/* 60 layers share one kernel and grid, but not their work. Each follows a shape of its own. */
static double error_over_layers(uint64_t seed, bool by_history)
{
    uint64_t now_ns = clock_ns, start_ns = now_ns, history = 0;
    double truth_ns = 0;

    kt_recording();
    kt_session_reset();
    kt_budget_seed(seed);
    for (uint32_t step = 0; now_ns - start_ns < KT_SECOND; step++) {
        uint32_t layer = step / 2 % 60;
        bool shared = step % 2;
        double ns = !shared ? 5e3 : layer % 6 ? 20e3 : 300e3;
        struct kt_shape *shape = shared ? shape_of("shared", 1) : shape_of("before", layer + 1);
        struct kt_shape *variant = by_history ? kt_shape_variant(shape, history) : NULL;

        history = kt_history_after(history, (uintptr_t)shape);
        shape = variant ? variant : shape;
        double weight = kt_budget_draw(kt_shape_sampler(shape), COST_NS);
        struct kt_ticket ticket = launch_at(shape, (struct kt_site){0}, 0);
        truth_ns += shared ? ns : 0;
        clock_ns = now_ns += (uint64_t)ns;
        if (weight > 0) {
            kt_budget_charge(COST_NS, 0);
            kt_record_reading(ticket, &(struct kt_reading){ns, weight});
        }
    }
    const struct kt_kernel_row *row = row_named(snapshot(), "shared");
    ck_assert_uint_eq(row->shape_count, 1);
    return fabs(row->stats.total_ns / truth_ns - 1);
}

START_TEST(layers_that_share_a_shape_are_sampled_apart_and_reported_together)
{
    double apart = 0, together = 0;

    setenv("KTRACE_BUDGET", "1%", 1);
    for (uint64_t seed = 1; seed <= 20; seed++) {
        apart += error_over_layers(seed, true) / 20;
        together += error_over_layers(seed, false) / 20;
    }
    ck_assert_double_lt(apart, 0.002);
    ck_assert_double_gt(together, 0.02);
}
END_TEST

/* Of 600 layers, every tenth runs the long kernel. The budget pays for a reading of a quarter. */
static double error_over_long_layers(uint64_t seed)
{
    const double cost_ns = 40e3;
    uint64_t start_ns = clock_ns;
    double truth_ns = 0;

    kt_recording();
    kt_session_reset();
    kt_budget_seed(seed);
    for (uint32_t step = 0; clock_ns - start_ns < KT_SECOND; step++) {
        uint32_t layer = step % 600;
        bool is_long = layer % 10 == 0;
        double ns = !is_long ? 3e3 : layer % 70 ? 100e3 : 600e3;
        struct kt_shape *shape = is_long ? shape_of("long", 1) : shape_of("short", layer % 10);
        struct kt_shape *variant = kt_shape_variant(shape, layer);

        shape = variant ? variant : shape;
        double weight = kt_budget_draw(kt_shape_sampler(shape), cost_ns);
        struct kt_ticket ticket = launch_at(shape, (struct kt_site){0}, 0);
        truth_ns += is_long ? ns : 0;
        clock_ns += 30 * KT_MICROSECOND;
        if (weight > 0) {
            kt_budget_charge(cost_ns, 0);
            kt_record_reading(ticket, &(struct kt_reading){ns, weight});
        }
    }
    return fabs(row_named(snapshot(), "long")->stats.total_ns / truth_ns - 1);
}

START_TEST(long_variants_get_their_readings_before_short_ones)
{
    double error = 0;

    setenv("KTRACE_BUDGET", "1%", 1);
    for (uint64_t seed = 1; seed <= 20; seed++)
        error += error_over_long_layers(seed) / 20;
    ck_assert_double_lt(error, 0.01);
}
END_TEST

/* The mean of a shape whose first call of 100 has its only reading, beside one that takes 10 us. */
static double mean_after_warm_up(const char *name, uint32_t grid, double warm_up_ns)
{
    struct kt_shape *shape = shape_of(name, grid);

    kt_record_reading(launch_at(shape, (struct kt_site){0}, 0),
                      &(struct kt_reading){warm_up_ns, 1, .warm_up = true});
    ck_assert_double_eq((double)kt_shape_expected_ns(shape), warm_up_ns);
    for (int i = 0; i < 99; i++)
        launch_at(shape, (struct kt_site){0}, 0);
    launch_at(shape_of(name, 100), (struct kt_site){0}, 10e3);
    return (row_named(snapshot(), name)->stats.total_ns - warm_up_ns - 10e3) / 99;
}

START_TEST(a_warm_up_prices_its_shape_unless_it_was_far_slower_than_other_shapes)
{
    ck_assert_double_eq(mean_after_warm_up("small", 1, 1e3), 1e3);
    ck_assert_double_eq(mean_after_warm_up("large", 2000, 220e3), 220e3);
    ck_assert_double_eq(mean_after_warm_up("cold", 50, 900e3), 10e3);
    ck_assert_double_eq(mean_after_warm_up("large and cold", 200, 900e3), 20e3);
}
END_TEST

START_TEST(costs_that_sampling_cannot_avoid_leave_half_the_budget_for_timing)
{
    struct kt_sampler sampler = {.duration_ns = 10e3f};
    double timing_ns = 0;

    kt_budget_start(&(struct kt_budget){.share = 0.01}, 0);
    kt_budget_seed(1);
    for (uint64_t now_ns = 0; now_ns < 10 * KT_SECOND; now_ns += 10 * KT_MICROSECOND) {
        double cost_ns = kt_budget_draw(&sampler, COST_NS) > 0 ? COST_NS : 0;
        timing_ns += cost_ns;
        kt_budget_charge(cost_ns, 0);
        kt_budget_charge_fixed(500);
        kt_budget_advance(now_ns);
    }
    ck_assert_double_eq_tol(timing_ns / (10 * KT_SECOND), 0.0035, 0.0005);
}
END_TEST

int main(void)
{
    return run_tests(
        "sampling",
        (const TTest *[]){totals_are_honest_for_periodic, totals_are_honest_for_drifting,
                          totals_are_honest_for_two_peaked, totals_are_honest_for_ever_new_shapes,
                          totals_are_honest_for_many_shapes,
                          a_short_run_is_timed_in_full_and_a_long_one_settles_at_the_share,
                          a_budget_of_all_times_every_launch,
                          costs_that_sampling_cannot_avoid_leave_half_the_budget_for_timing,
                          long_variants_get_their_readings_before_short_ones,
                          a_warm_up_prices_its_shape_unless_it_was_far_slower_than_other_shapes,
                          layers_that_share_a_shape_are_sampled_apart_and_reported_together, NULL});
}
