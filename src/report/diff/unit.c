#include "report/diff/unit.h"

#include "report/derive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A row with fewer calls than this in a step, or in a run, is no part of the program's loop. */
#define LOOP_CALLS_PER_STEP 0.9
#define LOOP_CALLS_PER_RUN 3
/* A row with this share of the time has a whole vote on a run's length, and a smaller one part. */
#define VOTING_SHARE 0.01

enum { FEWEST_ROWS_TO_LEND_STEPS = 3, STEP_COUNT_SLACK = 2 };

/* How often a graph or a group is timed whole depends on the sample. */
static bool has_exact_calls(const struct kt_comparison *comparison, size_t history)
{
    enum kt_kind kind = comparison->histories[history].kind;
    return kt_is_gpu_time(comparison, history) && kind != KT_KIND_GRAPH && kind != KT_KIND_GROUP;
}

static bool has_steps(const struct kt_run *run)
{
    return run->steps.measured > 0;
}

static bool is_marked(const struct kt_steps *steps)
{
    return steps->source != KT_STEPS_PERIOD && steps->source != KT_STEPS_COUNTS;
}

static int compare_ratios(const void *left, const void *right)
{
    return kt_descending(*(const double *)left, *(const double *)right);
}

/* How many of a run's steps fit in a unit of another run, as far as their calls agree on it. */
struct repeat {
    double times; /* 0 when they do not agree. */
    size_t rows;
};

static struct repeat repeat_of(const struct kt_comparison *comparison, const struct kt_run *inner,
                               const struct kt_run *outer, double *ratios)
{
    size_t in_loop = 0, shared = 0, agreeing = 0;

    for (size_t i = 0; i < comparison->history_count; i++) {
        double calls = kt_cost_in(inner, i, KT_PER_STEP).calls;
        double outer_calls =
            kt_cost_in(outer, i, has_steps(outer) ? KT_PER_STEP : KT_PER_RUN).calls;
        if (!has_exact_calls(comparison, i) || calls < LOOP_CALLS_PER_STEP)
            continue;
        in_loop++;
        if (outer_calls > 0)
            ratios[shared++] = outer_calls / calls;
    }
    qsort(ratios, shared, sizeof *ratios, compare_ratios);
    for (size_t i = 0; i < shared; i++)
        agreeing += !kt_calls_differ(ratios[shared / 2], ratios[i]);
    if (!agreeing || 10 * agreeing < 9 * shared || 3 * agreeing < 2 * in_loop)
        return (struct repeat){0};
    return (struct repeat){ratios[shared / 2], agreeing};
}

/* Counts the steps of a run in which none were found, by the kernels of one that has them. */
static void lend_steps(const struct kt_run *lender, struct kt_run *run, double times)
{
    uint64_t count = (uint64_t)fmin(round(times), 0x1p62);

    for (size_t i = 0; i < run->usage_count; i++) {
        struct kt_usage *usage = &run->usages[i];
        if (kt_cost_in(lender, i, KT_PER_STEP).calls == 0 && 2 * usage->whole.calls < (double)count)
            continue;
        usage->in_steps = usage->whole;
        usage->in_steps.ns -= usage->whole.one_off_ns;
        usage->in_steps.one_off_ns = 0;
    }
    run->has_lent_steps = true;
    run->steps.source = KT_STEPS_COUNTS;
    run->steps.count = run->steps.measured = count;
    run->steps.wall_ns = run->steps.launches = run->steps.waits = NAN;
    run->activity.wall_ns = 0;
}

/* How many of the reference's steps the run's calls per step would fill; 1 unless that is plain. */
static double step_ratio_of(const struct kt_comparison *comparison, const struct kt_run *reference,
                            const struct kt_run *run, double *ratios)
{
    double longer = repeat_of(comparison, reference, run, ratios).times;
    double shorter = repeat_of(comparison, run, reference, ratios).times;
    double times = fmax(longer, shorter);

    if (round(times) < 2 || kt_calls_differ(times, round(times)))
        return 1;
    return longer > shorter ? round(times) : 1 / round(times);
}

enum cause { MORE_WORK, OTHER_STEP, EITHER };

/* Why a step has `ratio` times the calls of the reference's, of every kernel. */
static enum cause cause_of(const struct kt_steps *reference, const struct kt_steps *steps,
                           double ratio)
{
    double count = (double)steps->count, reference_count = (double)reference->count;
    bool has_other_marker =
        steps->marker && reference->marker && strcmp(steps->marker, reference->marker) != 0;

    if (fabs(count - reference_count) <= STEP_COUNT_SLACK)
        return MORE_WORK;
    if (steps->source != reference->source)
        return OTHER_STEP;
    if (is_marked(steps))
        return has_other_marker ? EITHER : MORE_WORK;
    if (reference->waits >= LOOP_CALLS_PER_STEP && !kt_calls_differ(reference->waits, steps->waits))
        return MORE_WORK;
    if (reference->waits > 0 && !kt_calls_differ(ratio * reference->waits, steps->waits))
        return OTHER_STEP;
    return fabs(ratio * count - reference_count) <= STEP_COUNT_SLACK * fmax(ratio, 1) ? OTHER_STEP
                                                                                      : EITHER;
}

/* One kernel that repeats with no wait may as well be a piece of a longer step. */
static bool is_one_bare_call(const struct kt_comparison *comparison, const struct kt_run *run)
{
    double calls = 0;
    for (size_t i = 0; i < comparison->history_count; i++)
        calls += has_exact_calls(comparison, i) ? kt_cost_in(run, i, KT_PER_STEP).calls : 0;
    return !is_marked(&run->steps) && run->steps.waits < LOOP_CALLS_PER_STEP &&
           !kt_calls_differ(calls, 1);
}

/* Whether nothing shows that the two runs' steps are the same piece of work. */
static bool are_unrelated(const struct kt_comparison *comparison, const struct kt_run *a,
                          const struct kt_run *b)
{
    for (size_t i = 0; i < comparison->history_count; i++)
        if (kt_cost_in(a, i, KT_PER_STEP).calls > 0 && kt_cost_in(b, i, KT_PER_STEP).calls > 0)
            return false;
    return fabs((double)a->steps.count - (double)b->steps.count) > STEP_COUNT_SLACK &&
           (is_one_bare_call(comparison, a) || is_one_bare_call(comparison, b));
}

static bool align_steps(struct kt_comparison *comparison, const struct kt_run *reference,
                        double *ratios, struct kt_diff *diff)
{
    struct kt_run *runs = comparison->runs, *end = runs + comparison->run_count;
    double least = 1, most = 1, doubtful = 0;

    for (struct kt_run *run = runs; run < end; run++) {
        if (are_unrelated(comparison, reference, run))
            return kt_say(&diff->total.obstacle,
                          "one run's step is a single call with no wait, which may be only a "
                          "piece of another's. Mark the steps with a scope or a frame");
        double ratio = step_ratio_of(comparison, reference, run, ratios);
        enum cause cause = ratio == 1 ? MORE_WORK : cause_of(&reference->steps, &run->steps, ratio);
        if (cause == EITHER)
            doubtful = fmax(ratio, 1 / ratio);
        run->step_ratio = cause == OTHER_STEP ? ratio : 1;
        least = fmin(least, run->step_ratio);
        most = fmax(most, run->step_ratio);
    }
    /* The program's own mark says what a step is. Otherwise it is the shortest that was found. */
    for (struct kt_run *run = runs; run < end && !is_marked(&reference->steps); run++)
        run->step_ratio /= least;
    if (doubtful > 0)
        return kt_say(&diff->total.obstacle,
                      "one run's step has %g times the calls of another's, of every kernel, which "
                      "may be more work or %g steps taken for one. Name the step with KTRACE_STEP",
                      doubtful, doubtful);
    return least == most ||
           kt_profile_note(&comparison->notes, "diff-steps-scaled",
                           "One run's step holds %g of another's, with the same kernels. Both were "
                           "scaled to one step. KTRACE_STEP would name it.",
                           most / least);
}

/* A longer run has more calls of most of its kernels. */
static bool compare_lengths(struct kt_comparison *comparison, const char *lack,
                            struct kt_diff *diff)
{
    double all_ns[KT_SIDE_COUNT] = {0}, votes = 0;
    struct {
        double votes, logarithms;
    } longer[KT_SIDE_COUNT] = {0};

    for (size_t i = 0; i < comparison->history_count; i++)
        for (size_t side = 0; side < KT_SIDE_COUNT && kt_is_gpu_time(comparison, i); side++)
            all_ns[side] += kt_side_cost(comparison, side, i, KT_PER_RUN).ns;
    for (size_t i = 0; i < comparison->history_count; i++) {
        struct kt_cost before = kt_side_cost(comparison, KT_BEFORE, i, KT_PER_RUN);
        struct kt_cost after = kt_side_cost(comparison, KT_AFTER, i, KT_PER_RUN);
        if (!has_exact_calls(comparison, i) || before.calls == 0 || after.calls == 0 ||
            fmax(before.calls, after.calls) < LOOP_CALLS_PER_RUN)
            continue;
        double share =
            fmax(before.ns / fmax(all_ns[KT_BEFORE], 1), after.ns / fmax(all_ns[KT_AFTER], 1));
        double vote = fmin(share, VOTING_SHARE);
        enum kt_side side = after.calls > before.calls ? KT_AFTER : KT_BEFORE;
        votes += vote;
        if (kt_calls_differ(before.calls, after.calls)) {
            longer[side].votes += vote;
            longer[side].logarithms += vote * fabs(log(after.calls / before.calls));
        }
    }
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        if (longer[side].votes > 0.51 * votes)
            return kt_say(&diff->total.obstacle,
                          "the runs differ in length: most kernels ran about %.2f times as often "
                          "%s, and %s. Run both equally long, or name the step with KTRACE_STEP",
                          exp(longer[side].logarithms / longer[side].votes),
                          side == KT_AFTER ? "after" : "before", lack);
    return kt_profile_note(&comparison->notes, "diff-per-run",
                           "Whole runs are compared, since %s.%s", lack,
                           votes > 0 ? "" : " No kernel shows whether they are equally long.");
}

static const struct kt_run *find_reference(const struct kt_comparison *comparison)
{
    const struct kt_run *reference = NULL;
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct kt_run *run = &comparison->runs[i];
        if (has_steps(run) &&
            (!reference || (is_marked(&run->steps) && !is_marked(&reference->steps))))
            reference = run;
    }
    return reference;
}

static bool choose(struct kt_comparison *comparison, double *ratios, struct kt_diff *diff)
{
    struct kt_run *runs = comparison->runs, *end = runs + comparison->run_count;
    const struct kt_run *reference = find_reference(comparison);
    size_t lent = 0;

    if (!reference)
        return compare_lengths(comparison, "no steps were found", diff);
    for (struct kt_run *run = runs; run < end; run++) {
        struct repeat repeat = repeat_of(comparison, reference, run, ratios);
        if (!has_steps(run) && (repeat.rows < FEWEST_ROWS_TO_LEND_STEPS || repeat.times < 1))
            return compare_lengths(comparison,
                                   run->side == KT_AFTER ? "a run after has no steps"
                                                         : "a run before has no steps",
                                   diff);
    }
    for (struct kt_run *run = runs; run < end; run++) {
        if (!has_steps(run)) {
            lend_steps(reference, run, repeat_of(comparison, reference, run, ratios).times);
            lent++;
        }
    }
    diff->unit = KT_PER_STEP;
    return align_steps(comparison, reference, ratios, diff) &&
           (!lent || kt_profile_note(&comparison->notes, "diff-steps-counted",
                                     "Runs with no steps of their own: %zu. Their steps were "
                                     "counted by the kernels in another run's step.",
                                     lent));
}

bool kt_choose_unit(struct kt_comparison *comparison, struct kt_diff *diff)
{
    double *ratios = calloc(comparison->history_count + 1, sizeof *ratios);
    bool chosen = ratios && choose(comparison, ratios, diff);
    free(ratios);
    return chosen;
}
