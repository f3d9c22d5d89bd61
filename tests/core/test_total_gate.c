/* Seeded programs on a simulated clock, through the real budget, step finder and comparison. */
#include "report/diff/compare.h"
#include "support.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { KERNELS = 20, LAYERS = 20, STEPS_BEFORE = 50, STEPS_AFTER = 80, RUNS = 8 };
enum { PAIRS = 2 * RUNS * RUNS };
#define COST_NS 8000.0
#define OFFSET_NS 2000.0

/* One call's time, where its kernel's usual one is `ns`. */
typedef double pattern(double ns, int step, uint64_t *random);

/* With a mean of 0 and a standard deviation of 1. */
static double next_error(uint64_t *random)
{
    return 2 * (next_fraction(random) + next_fraction(random) + next_fraction(random) - 1.5);
}

static double steady(double ns, int step, uint64_t *random)
{
    return ns * (step ? 1 : 3) * (1 + 0.03 * next_error(random));
}

/* As when each batch has sequences of another length. */
static double uneven(double ns, int step, uint64_t *random)
{
    return steady(ns * (0.8 + 0.04 * (step * 7 % 11)), step, random);
}

static double two_peaked(double ns, int step, uint64_t *random)
{
    return steady(next_fraction(random) < 0.2 ? 3 * ns : ns / 2, step, random);
}

static double preempted(double ns, int step, uint64_t *random)
{
    return steady(ns, step, random) + (next_fraction(random) < 0.0002 ? 2e6 : 0);
}

static void run_kernel(struct kt_shape *shape, double ns, double reading_error_ns)
{
    double weight = kt_budget_draw(kt_shape_sampler(shape), COST_NS);
    struct kt_ticket ticket = kt_record_calls(&shape->plain, 1);

    kt_record_submission(&(struct kt_submission){{1}, 1, .timed = weight > 0});
    clock_ns += (uint64_t)(ns + (weight > 0 ? COST_NS : 0));
    if (weight > 0) {
        kt_budget_charge(COST_NS / 2, COST_NS / 2);
        kt_record_reading(ticket, &(struct kt_reading){round(ns + reading_error_ns), weight});
    }
}

/* A run has a clock speed and an error in its timer's offset of its own. */
static void simulate(pattern *next, uint64_t seed, int steps, double slowdown,
                     struct kt_profile *profile)
{
    struct kt_shape *shapes[KERNELS];
    uint64_t random = seed * 104729;
    double factor = (1 + slowdown) * (1 + 0.01 * next_error(&random));
    double reading_error_ns = 0.04 * OFFSET_NS * next_error(&random);

    for (int i = 0; i < KERNELS; i++)
        shapes[i] = shape_of((char[]){(char)('a' + i), '\0'}, 1);
    kt_recording();
    kt_session_reset();
    kt_budget_seed(seed * 7919);
    for (int step = 0; step < steps; step++) {
        for (int i = 0; i < KERNELS * LAYERS; i++)
            run_kernel(shapes[i % KERNELS], factor * next(2000 << (i % KERNELS / 3), step, &random),
                       reading_error_ns);
        kt_record_wait((struct kt_queue){0}, clock_ns, true);
    }
    ck_assert(kt_session_snapshot(profile));
    profile->devices[0].offset_ns = OFFSET_NS;
    ck_assert_uint_lt(profile->kernels[0].stats.timed, profile->kernels[0].stats.calls);
}

struct record {
    int wrong, undecided, within_noise;
    double worst_error, noise;
};

static void judge(const struct kt_profile *before, const struct kt_profile *after, double slowdown,
                  struct record *record)
{
    struct kt_comparison *comparison =
        kt_comparison_new(&(struct kt_diff_options){.gates[KT_TOTAL_GATE] = {true, 0.1}});
    struct kt_diff diff;

    ck_assert(comparison && kt_comparison_add(comparison, KT_BEFORE, before) &&
              kt_comparison_add(comparison, KT_AFTER, after) &&
              kt_comparison_finish(comparison, &diff));
    ck_assert_int_eq(diff.unit, KT_PER_STEP);
    double error = fabs(diff.total.steady_change - slowdown);
    record->wrong += kt_diff_outcome(&diff) == (slowdown > 0 ? KT_PASS : KT_FAIL);
    record->undecided += kt_diff_outcome(&diff) == KT_UNKNOWN;
    record->within_noise += error <= diff.total.noise;
    record->worst_error = fmax(record->worst_error, error);
    record->noise = fmax(record->noise, diff.total.noise);
    kt_diff_free(&diff);
    kt_comparison_free(comparison);
}

/* Compares each run before with each run after. */
static struct record try_pairs(const char *name, pattern *next)
{
    struct kt_profile before[RUNS], after;
    struct record record = {0};

    for (int i = 0; i < RUNS; i++)
        simulate(next, 1 + i, STEPS_BEFORE, 0, &before[i]);
    for (int i = 0; i < 2 * RUNS; i++) {
        double slowdown = i % 2 ? 0.2 : 0;
        simulate(next, 1 + RUNS + i, STEPS_AFTER, slowdown, &after);
        for (int j = 0; j < RUNS; j++)
            judge(&before[j], &after, slowdown, &record);
        kt_profile_free(&after);
    }
    for (int i = 0; i < RUNS; i++)
        kt_profile_free(&before[i]);
    printf("%-10s %d pairs: %d wrong, %d undecided, %d within the noise, "
           "worst error %.1f%%, most noise %.1f%%\n",
           name, PAIRS, record.wrong, record.undecided, record.within_noise,
           100 * record.worst_error, 100 * record.noise);
    fflush(stdout);
    ck_assert_int_ge(record.within_noise, PAIRS * 9 / 10);
    return record;
}

#define RIGHT_FOR(name)                                \
    START_TEST(the_gate_is_always_right_for_##name)    \
    {                                                  \
        struct record record = try_pairs(#name, name); \
        ck_assert(!record.wrong && !record.undecided); \
    }                                                  \
    END_TEST

RIGHT_FOR(steady)
RIGHT_FOR(uneven)
RIGHT_FOR(preempted)

/* Calls that differ sixfold at random need a larger sample. The noise is a 99% band. */
START_TEST(the_gate_says_when_its_sample_is_too_small)
{
    struct record record = try_pairs("two_peaked", two_peaked);
    ck_assert_int_le(record.wrong, PAIRS / 100);
    ck_assert(record.undecided > 0 && record.undecided < PAIRS / 4);
}
END_TEST

int main(void)
{
    return run_tests("total gate",
                     (const TTest *[]){the_gate_is_always_right_for_steady,
                                       the_gate_is_always_right_for_uneven,
                                       the_gate_is_always_right_for_preempted,
                                       the_gate_says_when_its_sample_is_too_small, NULL});
}
