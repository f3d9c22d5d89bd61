/* Takes in one run: pairs its rows with those seen before, and keeps what they cost. */
#include "base/grow.h"
#include "base/map.h"
#include "report/diff/compare.h"
#include "report/diff/groups.h"

#include <math.h>

enum { MOST_IDLE_PLACES = 64 };

struct kt_comparison *kt_comparison_new(const struct kt_diff_options *options)
{
    struct kt_comparison *comparison = calloc(1, sizeof *comparison);
    if (comparison)
        comparison->options = *options;
    return comparison;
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
    for (size_t i = 0; i < comparison->run_count; i++) {
        free(comparison->runs[i].usages);
        free(comparison->runs[i].steps.marker);
        kt_activity_free(&comparison->runs[i].activity);
    }
    for (size_t i = 0; i < comparison->group_count; i++) {
        free(comparison->groups[i] ? comparison->groups[i]->name : NULL);
        free(comparison->groups[i]);
    }
    free(comparison->groups);
    kt_profile_free(&comparison->notes);
    free(comparison->sides[KT_BEFORE].device);
    free(comparison->sides[KT_AFTER].device);
    free(comparison->runs);
    free(comparison->identities);
    free(comparison->histories);
    free(comparison);
}

static bool add_row(struct kt_comparison *comparison, size_t index,
                    const struct kt_profile *profile, const struct kt_kernel_row *row)
{
    struct kt_history *history = &comparison->histories[index];
    struct kt_run *run = &comparison->runs[comparison->run_count - 1];
    enum kt_side side = run->side;
    struct kt_timing *timings = reallocarray(
        history->timings, history->timing_count + row->shape_count + 1, sizeof *timings);
    struct kt_stats stats = row->stats;
    double one_off_ns = 0;
    if (!timings)
        return false;

    history->timings = timings;
    for (const struct kt_shape_row *shape = row->shapes; shape < row->shapes + row->shape_count;
         shape++) {
        struct kt_timing *timing = &timings[history->timing_count];
        if (!kt_timing_of(timing, profile, row, shape))
            continue;
        timing->side = side;
        timing->run = (uint32_t)(comparison->run_count - 1);
        history->steady_ns[side] += timing->calls * timing->mean_ns;
        one_off_ns += kt_one_off_ns(timing, &shape->stats, profile->steps.count);
        stats.total_variance = fmax(stats.total_variance - timing->stall_variance, 0);
        history->timing_count++;
    }
    kt_usage_add(&run->usages[index], &stats, row->in_steps,
                 profile->devices[row->device].offset_ns, one_off_ns);
    history->kind = row->kind;
    history->on_gpu = kt_apis[row->api].on_gpu;
    history->sums[side].calls += (double)row->stats.calls;
    history->sums[side].total_ns += row->stats.total_ns;
    history->sums[side].estimated |= kt_stats_estimated(&row->stats);
    history->sums[side].includes_waiting |= kt_stats_include_waiting(&row->stats);
    if (!history->api && !(kt_copy_text(&history->api, kt_row_api(row)) &&
                           kt_copy_text(&history->unknown_kind, row->unknown_kind)))
        return false;
    return history->names[side] || kt_copy_text(&history->names[side], row->name);
}

/* A run's kernels, each once, however many devices it ran on. */
struct roster {
    struct kt_identity *identities;
    size_t *histories; /* For each identity. */
    size_t count;
    size_t *identity_of_row;
};

static bool identify_rows(struct roster *roster, const struct kt_profile *profile)
{
    struct kt_map seen = {.count = 0};
    bool has_memory = true;

    for (size_t i = 0; has_memory && i < profile->kernel_count; i++) {
        struct kt_identity identity = kt_identity_of(&profile->kernels[i]);
        struct kt_identity *first = kt_map_get(&seen, identity.on_any_device);
        if (!first) {
            first = &roster->identities[roster->count++];
            *first = identity;
            has_memory = kt_map_put(&seen, identity.on_any_device, first);
        }
        roster->identity_of_row[i] = (size_t)(first - roster->identities);
    }
    kt_map_free(&seen);
    return has_memory;
}

static bool find_histories(struct kt_comparison *comparison, struct roster *roster)
{
    size_t most = comparison->history_count + roster->count + 1;
    struct kt_history *histories = reallocarray(comparison->histories, most, sizeof *histories);
    if (!histories)
        return false;
    comparison->histories = histories;
    struct kt_identity *known = reallocarray(comparison->identities, most, sizeof *known);
    if (!known)
        return false;
    comparison->identities = known;
    if (!kt_pair(known, comparison->history_count, roster->identities, roster->count,
                 roster->histories))
        return false;

    for (size_t i = 0; i < roster->count; i++) {
        if (roster->histories[i] == KT_UNPAIRED) {
            roster->histories[i] = comparison->history_count++;
            histories[roster->histories[i]] = (struct kt_history){0};
        }
        known[roster->histories[i]] = roster->identities[i];
    }
    return true;
}

static bool begin_run(struct kt_comparison *comparison, enum kt_side side,
                      const struct kt_profile *profile)
{
    const struct kt_activity *activity = &profile->activity;
    struct kt_run *run = KT_APPEND(comparison->runs, comparison->run_count);
    if (!run)
        return false;

    *run = (struct kt_run){
        .side = side,
        .usages = calloc(comparison->history_count + 1, sizeof *run->usages),
        .usage_count = comparison->history_count,
        .steps = profile->steps,
        .step_ratio = 1,
        .activity.wall_ns = activity->wall_ns,
        .wall_ns = profile->host.wall_ns,
        .ranks = profile->rank_count ? profile->rank_count : 1,
    };
    /* A merge adds up its ranks' steps. */
    run->steps.count = (run->steps.count + run->ranks / 2) / run->ranks;
    bool has_memory = kt_copy_text(&run->steps.marker, profile->steps.marker) && run->usages;
    for (size_t i = 0; has_memory && i < activity->idle_count; i++) {
        run->idle_ns[activity->idle[i].cause] += activity->idle[i].total_ns;
        if (i < MOST_IDLE_PLACES)
            has_memory = kt_activity_add_idle(&run->activity, &activity->idle[i]);
    }
    return has_memory;
}

bool kt_comparison_add(struct kt_comparison *comparison, enum kt_side side,
                       const struct kt_profile *profile)
{
    struct roster roster = {
        .identities = calloc(profile->kernel_count + 1, sizeof *roster.identities),
        .histories = calloc(profile->kernel_count + 1, sizeof *roster.histories),
        .identity_of_row = calloc(profile->kernel_count + 1, sizeof *roster.identity_of_row),
    };
    bool added = roster.identities && roster.histories && roster.identity_of_row &&
                 identify_rows(&roster, profile) && find_histories(comparison, &roster) &&
                 begin_run(comparison, side, profile) && kt_keep_groups(comparison, profile);

    for (size_t i = 0; added && i < profile->kernel_count; i++)
        added = add_row(comparison, roster.histories[roster.identity_of_row[i]], profile,
                        &profile->kernels[i]);
    for (size_t i = 0; added && i < profile->device_count; i++)
        if (!comparison->sides[side].device && kt_apis[profile->devices[i].api].on_gpu)
            added = kt_copy_text(&comparison->sides[side].device, profile->devices[i].name);
    comparison->sides[side].runs++;
    comparison->sides[side].gpu_ns += kt_profile_gpu_ns(profile);
    comparison->unfinished_runs += !profile->process.finished;
    comparison->operations_unknown |= profile->operations_unknown;
    free(roster.identity_of_row);
    free(roster.histories);
    free(roster.identities);
    return added;
}
