#include "report/diff/compare.h"

#include "base/hash.h"
#include "base/map.h"
#include "report/derive.h"
#include "report/diff/pairing.h"
#include "report/diff/timing.h"

#include <math.h>
#include <stdlib.h>

/* What every run read of one kernel. */
struct history {
    char *api, *unknown_kind;
    bool on_gpu;
    char *names[KT_SIDE_COUNT];              /* NULL on a side where it did not run. */
    struct kt_diff_cell sums[KT_SIDE_COUNT]; /* Over the side's runs. */
    double steady_ns[KT_SIDE_COUNT];         /* Total time without one-off calls. */
    struct kt_timing *timings;
    size_t timing_count;
};

struct kt_comparison {
    struct history *histories;
    struct kt_identity *identities; /* Of each history, as it was last seen. */
    size_t history_count;
    struct {
        size_t runs;
        double gpu_ns, steady_ns[2]; /* Sums over the runs; steady_ns by on_gpu. */
        char *device;                /* The first GPU's name. */
    } sides[KT_SIDE_COUNT];
    size_t unfinished_runs;
};

struct kt_comparison *kt_comparison_new(void)
{
    return calloc(1, sizeof(struct kt_comparison));
}

void kt_comparison_free(struct kt_comparison *comparison)
{
    if (!comparison)
        return;
    for (size_t i = 0; i < comparison->history_count; i++) {
        free(comparison->histories[i].names[KT_BEFORE]);
        free(comparison->histories[i].names[KT_AFTER]);
        free(comparison->histories[i].timings);
        free(comparison->histories[i].api);
        free(comparison->histories[i].unknown_kind);
    }
    free(comparison->sides[KT_BEFORE].device);
    free(comparison->sides[KT_AFTER].device);
    free(comparison->identities);
    free(comparison->histories);
    free(comparison);
}

static size_t run_count(const struct kt_comparison *comparison)
{
    return comparison->sides[KT_BEFORE].runs + comparison->sides[KT_AFTER].runs;
}

static bool add_row(struct kt_comparison *comparison, struct history *history, enum kt_side side,
                    const struct kt_profile *profile, const struct kt_kernel_row *row)
{
    struct kt_timing *timings = reallocarray(
        history->timings, history->timing_count + row->shape_count + 1, sizeof *timings);
    double steady_ns = 0;
    if (!timings)
        return false;

    history->timings = timings;
    for (size_t i = 0; i < row->shape_count; i++) {
        struct kt_timing *timing = &timings[history->timing_count];
        if (!kt_timing_of(timing, profile, row, &row->shapes[i]))
            continue;
        timing->side = side;
        timing->run = (uint32_t)run_count(comparison);
        steady_ns += timing->calls * timing->mean_ns;
        history->timing_count++;
    }
    history->on_gpu = kt_apis[row->api].on_gpu;
    history->steady_ns[side] += steady_ns;
    history->sums[side].calls += (double)row->stats.calls;
    history->sums[side].total_ns += row->stats.total_ns;
    history->sums[side].estimated |= kt_stats_estimated(&row->stats);
    history->sums[side].includes_waiting |= kt_stats_include_waiting(&row->stats);
    comparison->sides[side].steady_ns[history->on_gpu] += steady_ns;
    if (!history->api && !(kt_copy_text(&history->api, kt_row_api(row)) &&
                           kt_copy_text(&history->unknown_kind, row->unknown_kind)))
        return false;
    return history->names[side] || kt_copy_text(&history->names[side], row->name);
}

/* A run's kernels, each once, however many devices it ran on. */
struct run {
    struct kt_identity *identities;
    size_t *histories; /* For each identity. */
    size_t count;
    size_t *identity_of_row;
};

static bool identify_rows(struct run *run, const struct kt_profile *profile)
{
    struct kt_map seen = {.count = 0};
    bool has_memory = true;

    for (size_t i = 0; has_memory && i < profile->kernel_count; i++) {
        struct kt_identity identity = kt_identity_of(&profile->kernels[i]);
        struct kt_identity *first = kt_map_get(&seen, identity.on_any_device);
        if (!first) {
            first = &run->identities[run->count++];
            *first = identity;
            has_memory = kt_map_put(&seen, identity.on_any_device, first);
        }
        run->identity_of_row[i] = (size_t)(first - run->identities);
    }
    kt_map_free(&seen);
    return has_memory;
}

static bool find_histories(struct kt_comparison *comparison, struct run *run)
{
    size_t most = comparison->history_count + run->count + 1;
    struct history *histories = reallocarray(comparison->histories, most, sizeof *histories);
    if (!histories)
        return false;
    comparison->histories = histories;
    struct kt_identity *known = reallocarray(comparison->identities, most, sizeof *known);
    if (!known)
        return false;
    comparison->identities = known;
    if (!kt_pair(known, comparison->history_count, run->identities, run->count, run->histories))
        return false;

    for (size_t i = 0; i < run->count; i++) {
        if (run->histories[i] == KT_UNPAIRED) {
            run->histories[i] = comparison->history_count++;
            histories[run->histories[i]] = (struct history){0};
        }
        known[run->histories[i]] = run->identities[i];
    }
    return true;
}

bool kt_comparison_add(struct kt_comparison *comparison, enum kt_side side,
                       const struct kt_profile *profile)
{
    struct run run = {
        .identities = calloc(profile->kernel_count + 1, sizeof *run.identities),
        .histories = calloc(profile->kernel_count + 1, sizeof *run.histories),
        .identity_of_row = calloc(profile->kernel_count + 1, sizeof *run.identity_of_row),
    };
    bool added = run.identities && run.histories && run.identity_of_row &&
                 identify_rows(&run, profile) && find_histories(comparison, &run);

    for (size_t i = 0; added && i < profile->kernel_count; i++)
        added = add_row(comparison, &comparison->histories[run.histories[run.identity_of_row[i]]],
                        side, profile, &profile->kernels[i]);
    for (size_t i = 0; added && i < profile->device_count; i++)
        if (!comparison->sides[side].device && kt_apis[profile->devices[i].api].on_gpu)
            added = kt_copy_text(&comparison->sides[side].device, profile->devices[i].name);
    comparison->sides[side].runs++;
    comparison->sides[side].gpu_ns += kt_profile_gpu_ns(profile);
    comparison->unfinished_runs += !profile->process.finished;
    free(run.identity_of_row);
    free(run.histories);
    free(run.identities);
    return added;
}

static enum kt_verdict verdict_of(const struct history *history, const struct kt_diff_row *row)
{
    if (!history->names[KT_BEFORE] || !history->names[KT_AFTER])
        return history->names[KT_AFTER] ? KT_VERDICT_NEW : KT_VERDICT_VANISHED;
    if (!row->sides[KT_BEFORE].timed || !row->sides[KT_AFTER].timed)
        return KT_VERDICT_UNTIMED;
    if (fabs(row->change) <= row->noise)
        return KT_VERDICT_SAME;
    return row->change > 0 ? KT_VERDICT_SLOWER : KT_VERDICT_FASTER;
}

static bool is_past_the_limit(const struct kt_diff_row *row, const struct kt_diff_gate *gate)
{
    return gate->enabled && row->change > gate->limit && row->share >= gate->min_share;
}

static bool fill_row(struct kt_diff_row *row, const struct kt_comparison *comparison,
                     struct history *history, const struct kt_diff_gate *gate)
{
    const char *before = history->names[KT_BEFORE], *after = history->names[KT_AFTER];

    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        double all_ns = comparison->sides[side].steady_ns[history->on_gpu];
        row->sides[side] = history->sums[side];
        row->sides[side].calls /= (double)comparison->sides[side].runs;
        row->sides[side].total_ns /= (double)comparison->sides[side].runs;
        row->share = fmax(row->share, history->steady_ns[side] / fmax(all_ns, 1));
    }
    if (!kt_timings_compare(history->timings, history->timing_count, run_count(comparison), row))
        return false;
    row->verdict = verdict_of(history, row);
    row->fails = row->verdict == KT_VERDICT_SLOWER && is_past_the_limit(row, gate);
    return kt_copy_text(&row->api, history->api) &&
           kt_copy_text(&row->unknown_kind, history->unknown_kind) &&
           kt_copy_text(&row->name, after ? after : before) &&
           kt_copy_text(&row->former_name,
                        before && after && strcmp(before, after) != 0 ? before : NULL);
}

static double weight_of(const struct kt_diff_row *row)
{
    const struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];
    if (row->verdict > KT_VERDICT_FASTER)
        return row->share;
    return fabs(after->call_ns - before->call_ns) * after->calls;
}

static int compare_rows(const void *left, const void *right)
{
    static const int places[KT_VERDICT_COUNT] = {
        [KT_VERDICT_SLOWER] = 0,   [KT_VERDICT_FASTER] = 1, [KT_VERDICT_NEW] = 2,
        [KT_VERDICT_VANISHED] = 3, [KT_VERDICT_SAME] = 4,   [KT_VERDICT_UNTIMED] = 5,
    };
    const struct kt_diff_row *a = left, *b = right;

    if (a->fails != b->fails)
        return b->fails - a->fails;
    if (a->verdict != b->verdict)
        return places[a->verdict] - places[b->verdict];
    int order = kt_descending(weight_of(a), weight_of(b));
    return order ? order : strcmp(a->name, b->name);
}

static bool write_notes(struct kt_profile *notes, const struct kt_comparison *comparison,
                        const struct kt_diff *diff)
{
    const char *before = comparison->sides[KT_BEFORE].device;
    const char *after = comparison->sides[KT_AFTER].device;
    size_t undecided = 0;

    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++)
        undecided += row->verdict == KT_VERDICT_SAME && is_past_the_limit(row, &diff->gate);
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
    return run_count(comparison) > KT_SIDE_COUNT ||
           kt_profile_note(notes, "diff-single-runs",
                           "With one run a side, the noise between runs is taken to be an idle "
                           "GPU's. Several runs a side would measure it.");
}

bool kt_comparison_finish(struct kt_comparison *comparison, struct kt_diff_gate gate,
                          struct kt_diff *diff)
{
    *diff = (struct kt_diff){.gate = gate};
    diff->rows = calloc(comparison->history_count + 1, sizeof *diff->rows);
    if (!diff->rows)
        return false;

    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        diff->sides[side].runs = comparison->sides[side].runs;
        diff->sides[side].gpu_ns = comparison->sides[side].gpu_ns / (double)diff->sides[side].runs;
    }
    for (size_t i = 0; i < comparison->history_count; i++) {
        struct kt_diff_row *row = &diff->rows[diff->row_count++];
        if (!fill_row(row, comparison, &comparison->histories[i], &gate))
            return false;
        diff->verdict_counts[row->verdict]++;
        diff->failure_count += row->fails;
    }
    qsort(diff->rows, diff->row_count, sizeof *diff->rows, compare_rows);

    struct kt_profile holder = {0};
    bool noted = write_notes(&holder, comparison, diff);
    diff->notes = holder.notes;
    diff->note_count = holder.note_count;
    return noted;
}
