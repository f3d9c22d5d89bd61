#include "report/diff/diff.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

const char *const kt_verdict_names[KT_VERDICT_COUNT] = {"slower", "faster",   "same",
                                                        "new",    "vanished", "untimed"};

const char *const kt_unit_names[] = {[KT_PER_RUN] = "run", [KT_PER_STEP] = "step"};
const char *const kt_outcome_names[] = {
    [KT_PASS] = "pass", [KT_UNKNOWN] = "unknown", [KT_FAIL] = "fail"};

const struct kt_diff_part_traits kt_diff_parts[KT_PART_COUNT] = {
    [KT_PART_SLOWER] = {"slower", "Slower kernels"},
    [KT_PART_FASTER] = {"faster", "Faster kernels"},
    [KT_PART_MORE_CALLS] = {"more_calls", "More frequent kernels"},
    [KT_PART_FEWER_CALLS] = {"fewer_calls", "Less frequent kernels"},
    [KT_PART_NEW] = {"new", "New kernels"},
    [KT_PART_VANISHED] = {"vanished", "Vanished kernels"},
    [KT_PART_MIX] = {"mix", "Other shapes, one-offs"},
    [KT_PART_NOISE] = {"noise", "Kernels within noise"},
    [KT_PART_COPIES] = {"copies", "Copies"},
    [KT_PART_FILLS] = {"fills", "Fills"},
    [KT_PART_PASSES] = {"passes", "Passes"},
    [KT_PART_RAYS] = {"rays", "Rays"},
    [KT_PART_OTHER_OPERATIONS] = {"other_operations", "Other operations"},
    [KT_PART_IDLE + KT_IDLE_LAUNCH] = {"idle_launch", "Idle between launches"},
    [KT_PART_IDLE + KT_IDLE_SYNC] = {"idle_sync", "Idle after waits"},
    [KT_PART_IDLE + KT_IDLE_HOST] = {"idle_host", "Idle during host work"},
    [KT_PART_IDLE + KT_IDLE_DRIVER] = {"idle_driver", "Idle during driver calls"},
    [KT_PART_IDLE + KT_IDLE_KTRACE] = {"idle_ktrace", "Idle because of ktrace"},
    [KT_PART_IDLE + KT_IDLE_UNKNOWN] = {"idle_other", "Idle for other causes"},
    [KT_PART_OVERLAP] = {"overlap", "Overlap of GPU work"},
    [KT_PART_NOT_BUSY] = {"idle", "Idle time and overlap"},
};

enum kt_verdict kt_verdict_of_change(double change, double noise)
{
    if (fabs(change) <= noise)
        return KT_VERDICT_SAME;
    return change > 0 ? KT_VERDICT_SLOWER : KT_VERDICT_FASTER;
}

enum kt_standing kt_standing_of_verdict(enum kt_verdict verdict)
{
    static const enum kt_standing standings[KT_VERDICT_COUNT] = {
        [KT_VERDICT_SLOWER] = KT_STANDING_SLOWER,     [KT_VERDICT_FASTER] = KT_STANDING_FASTER,
        [KT_VERDICT_SAME] = KT_STANDING_SAME,         [KT_VERDICT_NEW] = KT_STANDING_NEW,
        [KT_VERDICT_VANISHED] = KT_STANDING_VANISHED, [KT_VERDICT_UNTIMED] = KT_STANDING_UNTIMED,
    };
    return standings[verdict];
}

enum kt_standing kt_standing_of(const struct kt_diff_row *row)
{
    if (row->verdict != KT_VERDICT_SAME || !row->calls_differ)
        return kt_standing_of_verdict(row->verdict);
    return row->sides[KT_AFTER].per_unit.calls > row->sides[KT_BEFORE].per_unit.calls
               ? KT_STANDING_MORE
               : KT_STANDING_FEWER;
}

bool kt_calls_differ(double before, double after)
{
    return fabs(after - before) > 0.05 * fmax(before, after);
}

enum kt_outcome kt_diff_outcome(const struct kt_diff *diff)
{
    enum kt_outcome of_rows = diff->rulings[KT_ROW_GATE].outcome;
    enum kt_outcome of_total = diff->rulings[KT_TOTAL_GATE].outcome;
    return of_rows > of_total ? of_rows : of_total;
}

int kt_diff_exit_status(const struct kt_diff *diff)
{
    static const int statuses[] = {[KT_UNKNOWN] = 2, [KT_FAIL] = 1};
    return statuses[kt_diff_outcome(diff)];
}

bool kt_say(char **text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(text, format, arguments) < 0)
        *text = NULL;
    va_end(arguments);
    return *text;
}

void kt_diff_free(struct kt_diff *diff)
{
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        free(diff->sides[side].label);
    for (size_t i = 0; i < diff->row_count; i++) {
        free(diff->rows[i].name);
        free(diff->rows[i].former_name);
        free(diff->rows[i].api);
        free(diff->rows[i].unknown_kind);
    }
    free(diff->rows);
    for (size_t i = 0; i < diff->group_count; i++) {
        free(diff->groups[i].name);
        free(diff->groups[i].former_name);
    }
    free(diff->groups);
    for (size_t i = 0; i < KT_PART_COUNT; i++)
        free(diff->total.parts[i].largest);
    for (size_t i = 0; i < KT_GATE_COUNT; i++)
        free(diff->rulings[i].reason);
    free(diff->total.obstacle);
    free(diff->summary);
    kt_profile_free(&(struct kt_profile){.notes = diff->notes, .note_count = diff->note_count});
    *diff = (struct kt_diff){0};
}
