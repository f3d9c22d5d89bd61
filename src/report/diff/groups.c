#include "report/diff/groups.h"

#include "base/grow.h"
#include "base/hash.h"
#include "base/map.h"
#include "report/derive.h"
#include "report/diff/noise.h"

#include <math.h>

/* Two lines whose times are this close may be one line that moved. */
#define ALIKE 0.05
enum { MOST_INSERTED_LINES = 16 };

struct keeper {
    struct kt_comparison *comparison;
    const struct kt_profile *profile;
    const struct kt_kernel_row *row;
    struct kt_map seen; /* From a hash of the name and the kind to its struct kt_group_usage. */
};

static bool keep_part(const struct kt_part *part, void *context)
{
    struct keeper *keeper = context;
    struct kt_comparison *comparison = keeper->comparison;
    bool is_operation = kt_kinds[keeper->row->kind].is_operation;
    uint64_t key = kt_hash_text(part->name, is_operation);
    struct kt_group_usage *group = kt_map_get(&keeper->seen, key);

    if (!group) {
        struct kt_group_usage **slot = KT_APPEND(comparison->groups, comparison->group_count);
        group = slot ? *slot = calloc(1, sizeof *group) : NULL;
        if (!group || !kt_copy_text(&group->name, part->name) ||
            !kt_map_put(&keeper->seen, key, group))
            return false;
        group->run = comparison->run_count - 1;
        group->is_operation = is_operation;
    }
    kt_usage_add(&group->usage, &part->stats, part->in_steps,
                 keeper->profile->devices[keeper->row->device].offset_ns, 0);
    return true;
}

bool kt_keep_groups(struct kt_comparison *comparison, const struct kt_profile *profile)
{
    enum kt_grouping grouping = comparison->options.grouping;
    struct keeper keeper = {comparison, profile};
    bool kept = true;

    for (size_t i = 0; kept && grouping != KT_BY_KERNEL && i < profile->kernel_count; i++) {
        keeper.row = &profile->kernels[i];
        if (kt_apis[keeper.row->api].on_gpu)
            kept = kt_for_each_part(profile, keeper.row, grouping, keep_part, &keeper);
    }
    kt_map_free(&keeper.seen);
    return kept;
}

/* A group on one side. The name is borrowed. */
struct half {
    const char *name;
    enum kt_side side;
    double calls;
    struct kt_sample sample;
    /* "train.py:41 forward" has the stem "train.py: forward". Any other name is its own stem. */
    uint64_t stem;
    uint32_t line;
};

static int compare_usages(const void *left, const void *right)
{
    const struct kt_group_usage *a = *(void *const *)left, *b = *(void *const *)right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->run > b->run) - (a->run < b->run);
}

static void set_stem(struct half *half, enum kt_grouping grouping)
{
    const char *colon = grouping == KT_BY_LINE ? strrchr(half->name, ':') : NULL;
    char *function = "";

    half->line = colon ? (uint32_t)strtoul(colon + 1, &function, 10) : 0;
    half->stem = kt_hash(half->name, colon ? (size_t)(colon - half->name) : strlen(half->name),
                         kt_hash_text(function, 0));
}

/* `usages` are those with one name, in the order of their runs. */
static struct half half_of(const struct kt_comparison *comparison, enum kt_unit unit,
                           enum kt_side side, struct kt_group_usage *const *usages, size_t count)
{
    struct half half = {usages[0]->name, side};
    double runs = (double)comparison->sides[side].runs;

    /* The first pass finds the mean, and the second each run's distance from it. */
    for (int has_mean = 0; has_mean < 2; has_mean++) {
        for (size_t i = 0, at = 0; i < comparison->run_count; i++) {
            const struct kt_run *run = &comparison->runs[i];
            struct kt_cost sum = {0};
            for (; at < count && usages[at]->run == i; at++) {
                struct kt_usage usage = usages[at]->usage;
                if (run->has_lent_steps)
                    usage.in_steps = usage.whole;
                struct kt_cost cost = kt_cost_per(run, &usage, unit);
                if (!usages[at]->is_operation || !comparison->operations_unknown)
                    kt_cost_add(&sum, &cost, 1);
            }
            if (run->side == side && has_mean) {
                kt_sample_add_run(&half.sample, sum.ns, half.sample.ns);
            } else if (run->side == side) {
                half.calls += sum.calls / runs;
                half.sample.ns += sum.ns / runs;
                half.sample.variance += sum.variance / runs;
                half.sample.offset_ns += sum.offset_ns / runs;
            }
        }
    }
    set_stem(&half, comparison->options.grouping);
    return half;
}

static size_t find_halves(struct kt_comparison *comparison, enum kt_unit unit, struct half *halves)
{
    struct kt_group_usage **usages = comparison->groups;
    size_t count = 0;

    qsort(usages, comparison->group_count, sizeof(void *), compare_usages);
    for (size_t at = 0, end = 0; at < comparison->group_count; at = end) {
        while (end < comparison->group_count && strcmp(usages[at]->name, usages[end]->name) == 0)
            end++;
        for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
            halves[count] = half_of(comparison, unit, side, usages + at, end - at);
            count += halves[count].calls > 0 || halves[count].sample.ns > 0;
        }
    }
    return count;
}

static int compare_halves(const void *left, const void *right)
{
    const struct half *a = left, *b = right;
    if (a->stem != b->stem)
        return a->stem < b->stem ? -1 : 1;
    if (a->side != b->side)
        return a->side < b->side ? -1 : 1;
    return (a->line > b->line) - (a->line < b->line);
}

/* Either half may be NULL. */
static bool add_group(struct kt_diff *diff, const struct half *before, const struct half *after)
{
    const struct half *halves[KT_SIDE_COUNT] = {before, after}, *named = after ? after : before;
    struct kt_diff_group *group = &diff->groups[diff->group_count++];
    struct kt_sample samples[KT_SIDE_COUNT] = {0};

    *group = (struct kt_diff_group){.verdict = KT_VERDICT_UNTIMED, .change = NAN, .noise = NAN};
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        if (!halves[side])
            continue;
        samples[side] = halves[side]->sample;
        group->sides[side] = (struct kt_amount){halves[side]->calls, samples[side].ns};
        group->share =
            fmax(group->share, samples[side].ns / fmax(diff->sides[side].per_unit.gpu_ns, 1));
    }
    if (!before || !after) {
        group->verdict = after ? KT_VERDICT_NEW : KT_VERDICT_VANISHED;
    } else if (before->sample.ns > 0 && after->sample.ns > 0) {
        group->change = after->sample.ns / before->sample.ns - 1;
        group->noise = kt_noise_ns(samples) / before->sample.ns;
        group->verdict = kt_verdict_of_change(group->change, group->noise);
    }
    return named && kt_copy_text(&group->name, named->name) &&
           kt_copy_text(&group->former_name,
                        before && after && before->line != after->line ? before->name : NULL);
}

/* The lines of one function that have yet to pair, on one side. */
struct lines {
    const struct half *next, *end;
};

static bool are_alike(const struct half *a, const struct half *b)
{
    return !kt_calls_differ(a->calls, b->calls) &&
           fabs(a->sample.ns - b->sample.ns) <= ALIKE * fmax(a->sample.ns, b->sample.ns);
}

/* Whether `line` has its like a few places on among `others`, which have that many more. */
static bool has_like_further_on(struct lines line, struct lines others)
{
    ptrdiff_t surplus = (others.end - others.next) - (line.end - line.next);
    for (ptrdiff_t i = 1; i <= surplus && i <= MOST_INSERTED_LINES; i++)
        if (are_alike(line.next, others.next + i))
            return true;
    return false;
}

/* Below 0 when the next line before has vanished, above 0 when the next line after is new, and 0
 * when they are one line. The last pair had moved by `shift`. */
static int order_of_next(struct lines before, struct lines after, long shift)
{
    if (before.next == before.end || after.next == after.end)
        return before.next == before.end ? 1 : -1;
    if (are_alike(before.next, after.next))
        return 0;
    if (has_like_further_on(before, after))
        return 1;
    if (has_like_further_on(after, before))
        return -1;
    long moved = (long)after.next->line - (long)before.next->line;
    return (moved < shift) - (moved > shift);
}

/* An edit moves the lines below it. So a function's lines pair in order when both sides have as
 * many, and otherwise by their calls and time, and then by their numbers. */
static bool pair_stem(struct kt_diff *diff, const struct half *first, const struct half *end)
{
    const struct half *middle = first;
    while (middle < end && middle->side == KT_BEFORE)
        middle++;
    struct lines before = {first, middle}, after = {middle, end};
    bool in_order = middle - first == end - middle, added = true;
    long shift = 0;

    while (added && (before.next < before.end || after.next < after.end)) {
        int order = in_order ? 0 : order_of_next(before, after, shift);
        if (order == 0)
            shift = (long)after.next->line - (long)before.next->line;
        added =
            add_group(diff, order <= 0 ? before.next++ : NULL, order >= 0 ? after.next++ : NULL);
    }
    return added;
}

/* The largest change first, whichever its direction, and those within their noise last. */
static int compare_groups(const void *left, const void *right)
{
    const struct kt_diff_group *a = left, *b = right;
    bool a_is_same = a->verdict == KT_VERDICT_SAME, b_is_same = b->verdict == KT_VERDICT_SAME;

    if (a_is_same != b_is_same)
        return a_is_same - b_is_same;
    int order = a_is_same ? kt_descending(a->share, b->share)
                          : kt_descending(fabs(a->sides[KT_AFTER].ns - a->sides[KT_BEFORE].ns),
                                          fabs(b->sides[KT_AFTER].ns - b->sides[KT_BEFORE].ns));
    return order ? order : strcmp(a->name, b->name);
}

static bool note_unowned(struct kt_comparison *comparison, const struct kt_diff *diff)
{
    const char *unowned = kt_groupings[diff->options.grouping].unowned;
    size_t owned[KT_SIDE_COUNT] = {0};

    for (size_t i = 0; unowned && i < diff->group_count; i++)
        for (size_t side = 0; side < KT_SIDE_COUNT; side++)
            owned[side] +=
                diff->groups[i].sides[side].calls > 0 && strcmp(diff->groups[i].name, unowned) != 0;
    return !unowned || (owned[KT_BEFORE] && owned[KT_AFTER]) ||
           kt_profile_note(&comparison->notes, "diff-no-owners",
                           "All time %s is under %s, since those reports name no such owner. "
                           "--group category works on any report.",
                           owned[KT_BEFORE]  ? "after"
                           : owned[KT_AFTER] ? "before"
                                             : "on both sides",
                           unowned);
}

bool kt_compare_groups(struct kt_comparison *comparison, struct kt_diff *diff)
{
    if (!comparison->group_count)
        return true;
    struct half *halves = calloc(comparison->group_count + KT_SIDE_COUNT, sizeof *halves);
    diff->groups = calloc(comparison->group_count, sizeof *diff->groups);
    bool has_memory = halves && diff->groups;
    size_t count = has_memory ? find_halves(comparison, diff->unit, halves) : 0;

    if (has_memory)
        qsort(halves, count, sizeof *halves, compare_halves);
    for (size_t at = 0, end = 0; has_memory && at < count; at = end) {
        while (end < count && halves[end].stem == halves[at].stem)
            end++;
        has_memory = pair_stem(diff, halves + at, halves + end);
    }
    free(halves);
    if (!has_memory)
        return false;
    qsort(diff->groups, diff->group_count, sizeof *diff->groups, compare_groups);
    return note_unowned(comparison, diff);
}
