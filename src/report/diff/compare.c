#include "report/diff/compare.h"

#include "base/hash.h"
#include "base/map.h"
#include "report/derive.h"
#include "report/diff/pairing.h"
#include "report/diff/timing.h"

#include <math.h>
#include <stdlib.h>

/* One kernel through every run. */
struct track {
    enum kt_api api;
    char *names[KT_SIDE_COUNT];              /* NULL on a side where it did not run. */
    struct kt_diff_cell sums[KT_SIDE_COUNT]; /* Over the side's runs. */
    double steady_ns[KT_SIDE_COUNT];         /* The same, without one-off calls. */
    struct kt_timing *timings;
    size_t timing_count;
};

struct kt_comparison {
    struct track *tracks;
    struct kt_identity *identities; /* Of each track, as it was last seen. */
    size_t track_count;
    struct {
        size_t runs;
        double gpu_ns, steady_gpu_ns, steady_cpu_ns; /* Sums over the runs. */
        char *device;                                /* The first GPU's name. */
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
    for (size_t i = 0; i < comparison->track_count; i++) {
        free(comparison->tracks[i].names[KT_BEFORE]);
        free(comparison->tracks[i].names[KT_AFTER]);
        free(comparison->tracks[i].timings);
    }
    free(comparison->sides[KT_BEFORE].device);
    free(comparison->sides[KT_AFTER].device);
    free(comparison->identities);
    free(comparison->tracks);
    free(comparison);
}

static size_t run_count(const struct kt_comparison *comparison)
{
    return comparison->sides[KT_BEFORE].runs + comparison->sides[KT_AFTER].runs;
}

static bool add_row(struct kt_comparison *comparison, struct track *track, enum kt_side side,
                    const struct kt_profile *profile, const struct kt_kernel_row *row)
{
    struct kt_timing *timings =
        reallocarray(track->timings, track->timing_count + row->shape_count + 1, sizeof *timings);
    double steady_ns = 0;
    if (!timings)
        return false;

    track->timings = timings;
    for (size_t i = 0; i < row->shape_count; i++) {
        struct kt_timing *timing = &timings[track->timing_count];
        if (!kt_timing_of(timing, profile, row, &row->shapes[i]))
            continue;
        timing->side = side;
        timing->run = (uint32_t)run_count(comparison);
        steady_ns += timing->calls * timing->mean_ns;
        track->timing_count++;
    }
    track->api = row->api;
    track->steady_ns[side] += steady_ns;
    track->sums[side].calls += (double)row->stats.calls;
    track->sums[side].total_ns += row->stats.total_ns;
    track->sums[side].estimated |= kt_stats_estimated(&row->stats);
    if (row->api == KT_API_CPU)
        comparison->sides[side].steady_cpu_ns += steady_ns;
    else
        comparison->sides[side].steady_gpu_ns += steady_ns;
    return track->names[side] || kt_copy_text(&track->names[side], row->name);
}

/* A run's kernels, each once, however many devices it ran on. */
struct run {
    struct kt_identity *identities;
    size_t *tracks; /* For each identity. */
    size_t count;
    size_t *identity_of_row;
};

static bool identify_rows(struct run *run, const struct kt_profile *profile)
{
    struct kt_map seen = {.count = 0};
    bool has_memory = true;

    for (size_t i = 0; has_memory && i < profile->kernel_count; i++) {
        struct kt_identity identity = kt_identity_of(&profile->kernels[i]);
        struct kt_identity *first = kt_map_get(&seen, identity.keys[0]);
        if (!first) {
            first = &run->identities[run->count++];
            *first = identity;
            has_memory = kt_map_put(&seen, identity.keys[0], first);
        }
        run->identity_of_row[i] = (size_t)(first - run->identities);
    }
    kt_map_free(&seen);
    return has_memory;
}

static bool find_tracks(struct kt_comparison *comparison, struct run *run)
{
    size_t most = comparison->track_count + run->count + 1;
    struct track *tracks = reallocarray(comparison->tracks, most, sizeof *tracks);
    if (!tracks)
        return false;
    comparison->tracks = tracks;
    struct kt_identity *known = reallocarray(comparison->identities, most, sizeof *known);
    if (!known)
        return false;
    comparison->identities = known;
    if (!kt_pair(known, comparison->track_count, run->identities, run->count, run->tracks))
        return false;

    for (size_t i = 0; i < run->count; i++) {
        if (run->tracks[i] == KT_UNPAIRED) {
            run->tracks[i] = comparison->track_count++;
            tracks[run->tracks[i]] = (struct track){0};
        }
        known[run->tracks[i]] = run->identities[i];
    }
    return true;
}

bool kt_comparison_add(struct kt_comparison *comparison, enum kt_side side,
                       const struct kt_profile *profile)
{
    struct run run = {
        .identities = calloc(profile->kernel_count + 1, sizeof *run.identities),
        .tracks = calloc(profile->kernel_count + 1, sizeof *run.tracks),
        .identity_of_row = calloc(profile->kernel_count + 1, sizeof *run.identity_of_row),
    };
    bool added = run.identities && run.tracks && run.identity_of_row &&
                 identify_rows(&run, profile) && find_tracks(comparison, &run);

    for (size_t i = 0; added && i < profile->kernel_count; i++)
        added = add_row(comparison, &comparison->tracks[run.tracks[run.identity_of_row[i]]], side,
                        profile, &profile->kernels[i]);
    for (size_t i = 0; added && i < profile->device_count; i++)
        if (!comparison->sides[side].device && profile->devices[i].api != KT_API_CPU)
            added = kt_copy_text(&comparison->sides[side].device, profile->devices[i].name);
    comparison->sides[side].runs++;
    comparison->sides[side].gpu_ns += kt_profile_gpu_ns(profile);
    comparison->unfinished_runs += !profile->process.finished;
    free(run.identity_of_row);
    free(run.tracks);
    free(run.identities);
    return added;
}

static enum kt_verdict verdict_of(const struct track *track, const struct kt_diff_row *row)
{
    if (!track->names[KT_BEFORE] || !track->names[KT_AFTER])
        return track->names[KT_AFTER] ? KT_VERDICT_NEW : KT_VERDICT_VANISHED;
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
                     struct track *track, const struct kt_diff_gate *gate)
{
    const char *before = track->names[KT_BEFORE], *after = track->names[KT_AFTER];

    row->api = track->api;
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        double all_ns = track->api == KT_API_CPU ? comparison->sides[side].steady_cpu_ns
                                                 : comparison->sides[side].steady_gpu_ns;
        row->sides[side] = track->sums[side];
        row->sides[side].calls /= (double)comparison->sides[side].runs;
        row->sides[side].total_ns /= (double)comparison->sides[side].runs;
        row->share = fmax(row->share, track->steady_ns[side] / fmax(all_ns, 1));
    }
    if (!kt_timings_compare(track->timings, track->timing_count, run_count(comparison), row))
        return false;
    row->verdict = verdict_of(track, row);
    row->fails = row->verdict == KT_VERDICT_SLOWER && is_past_the_limit(row, gate);
    return kt_copy_text(&row->name, after ? after : before) &&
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
    diff->rows = calloc(comparison->track_count + 1, sizeof *diff->rows);
    if (!diff->rows)
        return false;

    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        diff->sides[side].runs = comparison->sides[side].runs;
        diff->sides[side].gpu_ns = comparison->sides[side].gpu_ns / (double)diff->sides[side].runs;
    }
    for (size_t i = 0; i < comparison->track_count; i++) {
        struct kt_diff_row *row = &diff->rows[diff->row_count++];
        if (!fill_row(row, comparison, &comparison->tracks[i], &gate))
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
