#include "report/diff/total.h"

#include "report/diff/noise.h"

#include <math.h>
#include <stdlib.h>

/* How much the host's part of the wall time varies between runs, until repeated runs show it. */
#define HOST_SPREAD 0.04

static struct kt_cost gpu_cost_of(const struct kt_comparison *comparison, const struct kt_run *run,
                                  enum kt_unit unit)
{
    struct kt_cost sum = {0};
    for (size_t i = 0; i < run->usage_count; i++) {
        struct kt_cost cost = kt_cost_in(run, i, unit);
        if (kt_is_gpu_time(comparison, i))
            kt_cost_add(&sum, &cost, 1);
    }
    return sum;
}

/* With steps, a run's activity covers only the measured ones. */
static bool has_activity(const struct kt_run *run, enum kt_unit unit)
{
    return run->activity.wall_ns > 0 && (unit == KT_PER_STEP) == (run->steps.measured > 0);
}

static double wall_ns_of(const struct kt_run *run, enum kt_unit unit)
{
    double ns = has_activity(run, unit) ? run->activity.wall_ns : run->wall_ns;
    if (unit == KT_PER_STEP)
        ns = run->steps.wall_ns / run->step_ratio;
    return ns > 0 ? ns : NAN;
}

static void set_means(const struct kt_comparison *comparison, struct kt_diff *diff)
{
    for (size_t i = 0; i < comparison->run_count; i++) {
        const struct kt_run *run = &comparison->runs[i];
        struct kt_diff_side *side = &diff->sides[run->side];
        double runs = (double)side->runs, units = runs * run->step_ratio;
        bool per_step = diff->unit == KT_PER_STEP;

        side->steps += per_step ? (double)run->steps.count * run->step_ratio / runs : 0;
        side->per_unit.wall_ns += wall_ns_of(run, diff->unit) / runs;
        side->per_unit.launches += per_step ? run->steps.launches / units : NAN;
        side->per_unit.waits += per_step && !run->steps.derived ? run->steps.waits / units : NAN;
    }
    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++)
        for (size_t side = 0; side < KT_SIDE_COUNT && row->on_gpu; side++)
            diff->sides[side].per_unit.gpu_ns += row->sides[side].per_unit.ns;
}

static void set_change(const struct kt_comparison *comparison, struct kt_diff *diff)
{
    struct kt_sample samples[KT_SIDE_COUNT] = {0};
    struct kt_cost means[KT_SIDE_COUNT] = {0};

    for (const struct kt_run *run = comparison->runs;
         run < comparison->runs + comparison->run_count; run++) {
        struct kt_cost cost = gpu_cost_of(comparison, run, diff->unit);
        kt_cost_add(&means[run->side], &cost, 1 / (double)diff->sides[run->side].runs);
    }
    for (const struct kt_run *run = comparison->runs;
         run < comparison->runs + comparison->run_count; run++) {
        struct kt_cost cost = gpu_cost_of(comparison, run, diff->unit);
        kt_sample_add_run(&samples[run->side], cost.ns - cost.one_off_ns,
                          means[run->side].ns - means[run->side].one_off_ns);
    }
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        samples[side].ns = diff->sides[side].per_unit.gpu_ns - means[side].one_off_ns;
        samples[side].variance = means[side].variance * (double)diff->sides[side].runs;
        samples[side].offset_ns = means[side].offset_ns;
    }
    double steady_ns = fmax(samples[KT_BEFORE].ns, 1);
    diff->total.change =
        diff->sides[KT_AFTER].per_unit.gpu_ns / diff->sides[KT_BEFORE].per_unit.gpu_ns - 1;
    diff->total.steady_change = samples[KT_AFTER].ns / steady_ns - 1;
    diff->total.noise = kt_noise_ns(samples) / steady_ns;
    diff->total.sampling_noise = kt_sampling_noise_ns(samples) / steady_ns;
}

/* ktrace times every launch at first and few later, so it costs a short run more per step. */
static double net_wall_ns_of(const struct kt_run *run, enum kt_unit unit)
{
    double ktrace_share =
        has_activity(run, unit) ? run->idle_ns[KT_IDLE_KTRACE] / run->activity.wall_ns : 0;
    return wall_ns_of(run, unit) * (1 - ktrace_share);
}

static void set_wall_change(const struct kt_comparison *comparison, struct kt_diff *diff)
{
    const struct kt_run *runs = comparison->runs, *end = runs + comparison->run_count;
    struct kt_sample samples[KT_SIDE_COUNT] = {0};

    for (const struct kt_run *run = runs; run < end; run++)
        samples[run->side].ns +=
            net_wall_ns_of(run, diff->unit) / (double)diff->sides[run->side].runs;
    for (const struct kt_run *run = runs; run < end; run++)
        kt_sample_add_run(&samples[run->side], net_wall_ns_of(run, diff->unit),
                          samples[run->side].ns);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        samples[side].variance =
            pow(HOST_SPREAD * fmax(samples[side].ns - diff->sides[side].per_unit.gpu_ns, 0), 2);
    diff->total.wall_change = samples[KT_AFTER].ns / samples[KT_BEFORE].ns - 1;
    diff->total.wall_noise = kt_noise_ns(samples) / samples[KT_BEFORE].ns;
}

static bool weigh_unpriced_calls(struct kt_comparison *comparison, struct kt_diff *diff)
{
    double calls[KT_SIDE_COUNT] = {0}, unpriced[KT_SIDE_COUNT] = {0};
    size_t rows = 0;

    for (size_t i = 0; i < comparison->history_count; i++) {
        struct kt_cost before = kt_side_cost(comparison, KT_BEFORE, i, diff->unit);
        struct kt_cost after = kt_side_cost(comparison, KT_AFTER, i, diff->unit);
        if (!kt_is_gpu_time(comparison, i))
            continue;
        calls[KT_BEFORE] += before.calls - before.unpriced_calls;
        calls[KT_AFTER] += after.calls - after.unpriced_calls;
        rows += before.unpriced_calls + after.unpriced_calls > 0;
        if (before.ns + after.ns == 0) {
            unpriced[KT_BEFORE] += fmax(before.unpriced_calls - after.unpriced_calls, 0);
            unpriced[KT_AFTER] += fmax(after.unpriced_calls - before.unpriced_calls, 0);
        }
    }
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        if (calls[side] > 0)
            diff->total.unpriced[side] = unpriced[side] / calls[side] *
                                         diff->sides[side].per_unit.gpu_ns /
                                         diff->sides[KT_BEFORE].per_unit.gpu_ns;
    return !rows || kt_profile_note(&comparison->notes, "diff-unpriced",
                                    "Rows with no reading in some run: %zu. Their calls count at "
                                    "the other runs' time, or else as no time.",
                                    rows);
}

/* Until the parts are complete, their names are borrowed. */
struct tally {
    struct kt_diff_part *parts;
    struct extreme {
        const char *name;
        double ns;
    } extremes[KT_PART_COUNT][2]; /* The largest fall, and the largest rise. */
};

static void consider(struct tally *tally, size_t part, const char *name, double ns)
{
    struct extreme *extreme = &tally->extremes[part][ns > 0];
    if (fabs(ns) > fabs(extreme->ns))
        *extreme = (struct extreme){name, ns};
}

static void add_to(struct tally *tally, enum kt_part_kind part, const char *name, double ns)
{
    tally->parts[part].ns += ns;
    tally->parts[part].rows += fabs(ns) >= 0.5;
    consider(tally, part, name, ns);
}

static enum kt_part_kind part_of_operation(enum kt_kind kind)
{
    static const enum kt_part_kind parts[KT_KIND_COUNT] = {
        [KT_KIND_COPY] = KT_PART_COPIES,
        [KT_KIND_FILL] = KT_PART_FILLS,
        [KT_KIND_PASS] = KT_PART_PASSES,
        [KT_KIND_RAYS] = KT_PART_RAYS,
    };
    return parts[kind] ? parts[kind] : KT_PART_OTHER_OPERATIONS;
}

/* The verdict compares like with like. A mean that moved without it holds other calls than before.
 */
static enum kt_part_kind part_of_mean(enum kt_verdict verdict, double change_ns)
{
    if (verdict != (change_ns > 0 ? KT_VERDICT_SLOWER : KT_VERDICT_FASTER))
        return KT_PART_MIX;
    return change_ns > 0 ? KT_PART_SLOWER : KT_PART_FASTER;
}

/* Added or dropped calls count at the time per call before. The rest is a change in that time. */
static void add_row(struct tally *tally, const struct kt_diff_row *row)
{
    struct kt_amount before = row->sides[KT_BEFORE].per_unit, after = row->sides[KT_AFTER].per_unit;
    double ns = after.ns - before.ns, noise_ns = 0;

    if (kt_kinds[row->kind].is_operation) {
        add_to(tally, part_of_operation(row->kind), row->name, ns);
        return;
    }
    if (before.calls == 0 || after.calls == 0) {
        add_to(tally, before.calls == 0 ? KT_PART_NEW : KT_PART_VANISHED, row->name, ns);
        return;
    }
    double calls_ns = (after.calls - before.calls) * before.ns / before.calls;
    double speed_ns = ns - calls_ns;

    if (row->calls_differ)
        add_to(tally, calls_ns > 0 ? KT_PART_MORE_CALLS : KT_PART_FEWER_CALLS, row->name, calls_ns);
    else
        noise_ns += calls_ns;
    if (fabs(speed_ns) > row->noise * (before.ns + calls_ns))
        add_to(tally, part_of_mean(row->verdict, speed_ns), row->name, speed_ns);
    else
        noise_ns += speed_ns;
    add_to(tally, KT_PART_NOISE, NULL, noise_ns);
}

/* `places` gets the change at each place, and holds the names that the tally borrows. */
static bool add_idle(struct tally *tally, const struct kt_comparison *comparison,
                     const struct kt_diff *diff, struct kt_activity *places)
{
    const struct kt_run *runs = comparison->runs, *end = runs + comparison->run_count;
    const struct kt_unit_means *before = &diff->sides[KT_BEFORE].per_unit;
    const struct kt_unit_means *after = &diff->sides[KT_AFTER].per_unit;
    double rest_ns = (after->wall_ns - before->wall_ns) - (after->gpu_ns - before->gpu_ns);

    if (isnan(rest_ns))
        return true;
    for (const struct kt_run *run = runs; run < end; run++) {
        if (!has_activity(run, diff->unit)) {
            tally->parts[KT_PART_NOT_BUSY].ns = rest_ns;
            return true;
        }
    }
    for (const struct kt_run *run = runs; run < end; run++) {
        double factor = (run->side == KT_AFTER ? 1 : -1) * wall_ns_of(run, diff->unit) /
                        run->activity.wall_ns / (double)diff->sides[run->side].runs;
        for (size_t cause = 0; cause < KT_IDLE_CAUSE_COUNT; cause++) {
            tally->parts[KT_PART_IDLE + cause].ns += factor * run->idle_ns[cause];
            rest_ns -= factor * run->idle_ns[cause];
        }
        for (size_t i = 0; i < run->activity.idle_count; i++) {
            struct kt_idle idle = run->activity.idle[i];
            idle.total_ns *= factor;
            if (!kt_activity_add_idle(places, &idle))
                return false;
        }
    }
    for (const struct kt_idle *idle = places->idle; idle < places->idle + places->idle_count;
         idle++)
        consider(tally, KT_PART_IDLE + idle->cause, idle->where ? idle->where : idle->call,
                 idle->total_ns);
    tally->parts[KT_PART_OVERLAP].ns = rest_ns;
    return true;
}

static bool set_parts(const struct kt_comparison *comparison, struct kt_diff *diff)
{
    struct tally tally = {diff->total.parts};
    struct kt_activity places = {0};

    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++)
        if (row->on_gpu)
            add_row(&tally, row);
    bool has_memory = add_idle(&tally, comparison, diff, &places);
    for (size_t i = 0; has_memory && i < KT_PART_COUNT; i++) {
        const struct extreme *extreme = &tally.extremes[i][tally.parts[i].ns > 0];
        tally.parts[i].largest_ns = extreme->ns;
        has_memory = kt_copy_text(&tally.parts[i].largest, extreme->name);
    }
    kt_activity_free(&places);
    return has_memory;
}

bool kt_account(struct kt_comparison *comparison, struct kt_diff *diff)
{
    struct kt_diff_total *total = &diff->total;

    set_means(comparison, diff);
    total->change = total->steady_change = total->noise = NAN;
    total->sampling_noise = total->wall_change = total->wall_noise = NAN;
    for (size_t side = 0; side < KT_SIDE_COUNT && !total->obstacle; side++)
        if (diff->sides[side].per_unit.gpu_ns <= 0 &&
            !kt_say(&total->obstacle, "no GPU time was measured %s",
                    side == KT_AFTER ? "after" : "before"))
            return false;
    if (total->obstacle)
        return true;
    set_change(comparison, diff);
    set_wall_change(comparison, diff);
    return weigh_unpriced_calls(comparison, diff) && set_parts(comparison, diff);
}
