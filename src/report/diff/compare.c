/* Turns what was kept of the runs into a diff. */
#include "report/diff/compare.h"

#include "report/derive.h"
#include "report/diff/gates.h"
#include "report/diff/groups.h"
#include "report/diff/summary.h"
#include "report/diff/total.h"
#include "report/diff/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A side's time without one-off calls. */
struct wholes {
    double cpu_ns, gpu_ns, kernels_ns;
};

static struct wholes wholes_of(const struct kt_comparison *comparison, enum kt_side side)
{
    struct wholes wholes = {0};
    for (size_t i = 0; i < comparison->history_count; i++) {
        const struct kt_history *history = &comparison->histories[i];
        double ns = kt_is_left_out(comparison, i) ? 0 : history->steady_ns[side];
        *(history->on_gpu ? &wholes.gpu_ns : &wholes.cpu_ns) += ns;
        wholes.kernels_ns += history->on_gpu && !kt_kinds[history->kind].is_operation ? ns : 0;
    }
    return wholes;
}

static void set_shares(struct kt_diff_row *row, const struct kt_history *history,
                       const struct wholes wholes[KT_SIDE_COUNT])
{
    bool is_kernel = row->on_gpu && !kt_kinds[row->kind].is_operation;
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        double ns = history->steady_ns[side];
        double all_ns = row->on_gpu ? wholes[side].gpu_ns : wholes[side].cpu_ns;
        row->share = fmax(row->share, ns / fmax(all_ns, 1));
        row->gate_share =
            fmax(row->gate_share, ns / fmax(is_kernel ? wholes[side].kernels_ns : all_ns, 1));
    }
}

/* Calls with no reading would otherwise read as time that came or went. */
static void set_amounts(struct kt_diff_row *row, const struct kt_comparison *comparison,
                        size_t index, const struct kt_diff *diff)
{
    struct kt_cost costs[KT_SIDE_COUNT];
    double call_ns[KT_SIDE_COUNT];

    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        costs[side] = kt_side_cost(comparison, side, index, diff->unit);
        double priced = costs[side].calls - costs[side].unpriced_calls;
        call_ns[side] = costs[side].ns > 0 && priced > 0 ? costs[side].ns / priced : 0;
    }
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        double price_ns = call_ns[side] > 0 ? call_ns[side] : call_ns[!side];
        row->sides[side].per_unit = (struct kt_amount){
            costs[side].calls, costs[side].ns + costs[side].unpriced_calls * price_ns};
    }
    row->calls_differ = !diff->total.obstacle && costs[KT_BEFORE].calls > 0 &&
                        costs[KT_AFTER].calls > 0 &&
                        kt_calls_differ(costs[KT_BEFORE].calls, costs[KT_AFTER].calls);
}

static enum kt_verdict verdict_of(const struct kt_history *history, const struct kt_diff_row *row)
{
    if (!history->names[KT_BEFORE] || !history->names[KT_AFTER])
        return history->names[KT_AFTER] ? KT_VERDICT_NEW : KT_VERDICT_VANISHED;
    if (!row->sides[KT_BEFORE].timed || !row->sides[KT_AFTER].timed)
        return KT_VERDICT_UNTIMED;
    return kt_verdict_of_change(row->change, row->noise);
}

static bool fill_row(struct kt_diff_row *row, const struct kt_comparison *comparison, size_t index,
                     const struct wholes wholes[KT_SIDE_COUNT], const struct kt_diff *diff)
{
    struct kt_history *history = &comparison->histories[index];
    const char *before = history->names[KT_BEFORE], *after = history->names[KT_AFTER];

    row->kind = history->kind;
    row->on_gpu = history->on_gpu;
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        row->sides[side] = history->sums[side];
        row->sides[side].calls /= (double)comparison->sides[side].runs;
        row->sides[side].total_ns /= (double)comparison->sides[side].runs;
    }
    set_shares(row, history, wholes);
    set_amounts(row, comparison, index, diff);
    if (!kt_timings_compare(history->timings, history->timing_count, comparison->run_count, row))
        return false;
    row->verdict = verdict_of(history, row);
    row->fails =
        row->verdict == KT_VERDICT_SLOWER && kt_is_past_the_limit(row, &comparison->options);
    return kt_copy_text(&row->api, history->api) &&
           kt_copy_text(&row->unknown_kind, history->unknown_kind) &&
           kt_copy_text(&row->name, after ? after : before) &&
           kt_copy_text(&row->former_name,
                        before && after && strcmp(before, after) != 0 ? before : NULL);
}

static bool fill_rows(const struct kt_comparison *comparison, struct kt_diff *diff)
{
    const struct wholes wholes[] = {wholes_of(comparison, KT_BEFORE),
                                    wholes_of(comparison, KT_AFTER)};

    diff->rows = calloc(comparison->history_count + 1, sizeof *diff->rows);
    for (size_t i = 0; diff->rows && i < comparison->history_count; i++) {
        if (kt_is_left_out(comparison, i))
            continue;
        struct kt_diff_row *row = &diff->rows[diff->row_count++];
        if (!fill_row(row, comparison, i, wholes, diff))
            return false;
        diff->failure_count += row->fails;
    }
    return diff->rows;
}

static double weight_of(const struct kt_diff_row *row)
{
    const struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];
    enum kt_standing standing = kt_standing_of(row);

    if (standing == KT_STANDING_SLOWER || standing == KT_STANDING_FASTER)
        return fabs(after->call_ns - before->call_ns) * after->calls;
    if (standing == KT_STANDING_SAME || standing == KT_STANDING_UNTIMED)
        return row->share;
    return fabs(after->per_unit.ns - before->per_unit.ns);
}

static int compare_rows(const void *left, const void *right)
{
    const struct kt_diff_row *a = left, *b = right;

    if (a->fails != b->fails)
        return b->fails - a->fails;
    if (kt_standing_of(a) != kt_standing_of(b))
        return (int)kt_standing_of(a) - (int)kt_standing_of(b);
    int order = kt_descending(weight_of(a), weight_of(b));
    return order ? order : strcmp(a->name, b->name);
}

static bool note_inputs(struct kt_comparison *comparison, const struct kt_diff *diff)
{
    struct kt_profile *notes = &comparison->notes;
    const struct kt_run *first = comparison->runs, *last = first + comparison->run_count - 1;
    bool has_derived_steps = false;

    for (const struct kt_run *run = first; run <= last; run++)
        has_derived_steps |= run->steps.derived;
    if (diff->unit == KT_PER_STEP && has_derived_steps &&
        !kt_profile_note(
            notes, "diff-steps-derived",
            "Some reports store no steps, so theirs were derived from the counts. "
            "Their means include the first steps, and ktrace's own cost in wall time."))
        return false;
    if (diff->row_count < comparison->history_count &&
        !kt_profile_note(notes, "diff-no-operations",
                         "Some reports are too old to have copies, fills, passes and rays, so "
                         "those are left out on both sides."))
        return false;
    return first->ranks == last->ranks ||
           kt_profile_note(notes, "diff-ranks", "The processes differ: %zu before, %zu after.",
                           first->ranks, last->ranks);
}

static bool note_doubts(struct kt_comparison *comparison, const struct kt_diff *diff)
{
    struct kt_profile *notes = &comparison->notes;
    const char *before = comparison->sides[KT_BEFORE].device;
    const char *after = comparison->sides[KT_AFTER].device;
    size_t undecided = 0;

    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++)
        undecided += row->verdict == KT_VERDICT_SAME && kt_is_past_the_limit(row, &diff->options);
    if (undecided && !kt_profile_note(notes, "diff-undecided",
                                      "Kernels past the limit but within their noise, which do not "
                                      "fail: %zu. More calls or more runs would settle them.",
                                      undecided))
        return false;
    if (before && after && strcmp(before, after) != 0 &&
        !kt_profile_note(notes, "diff-devices", "The devices differ: %s before, %s after.", before,
                         after))
        return false;
    if (comparison->unfinished_runs &&
        !kt_profile_note(notes, "diff-unfinished", "Runs that had not finished: %zu.",
                         comparison->unfinished_runs))
        return false;
    return comparison->run_count > KT_SIDE_COUNT ||
           kt_profile_note(notes, "diff-single-runs",
                           "With one run a side, the noise assumes that nothing else used the "
                           "GPU. Several runs a side would measure it.");
}

bool kt_comparison_finish(struct kt_comparison *comparison, struct kt_diff *diff)
{
    *diff = (struct kt_diff){.options = comparison->options};
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        diff->sides[side].runs = comparison->sides[side].runs;
        diff->sides[side].gpu_ns = comparison->sides[side].gpu_ns / (double)diff->sides[side].runs;
    }
    if (!kt_choose_unit(comparison, diff) || !fill_rows(comparison, diff))
        return false;
    qsort(diff->rows, diff->row_count, sizeof *diff->rows, compare_rows);
    if (!kt_account(comparison, diff) || !kt_compare_groups(comparison, diff) || !kt_rule(diff) ||
        !kt_summarize(diff) || !note_inputs(comparison, diff) || !note_doubts(comparison, diff))
        return false;

    diff->notes = comparison->notes.notes;
    diff->note_count = comparison->notes.note_count;
    comparison->notes = (struct kt_profile){0};
    return true;
}
