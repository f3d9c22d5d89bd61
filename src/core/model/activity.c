#include "core/model/activity.h"

#include "base/grow.h"

#include <stdlib.h>
#include <string.h>

const char *const kt_step_source_names[KT_STEP_SOURCE_COUNT] = {
    [KT_STEPS_NONE] = "none",       [KT_STEPS_SETTING] = "setting", [KT_STEPS_FRAME] = "frame",
    [KT_STEPS_SCOPE] = "scope",     [KT_STEPS_PERIOD] = "period",   [KT_STEPS_COUNTS] = "counts",
    [KT_STEPS_UNKNOWN] = "unknown",
};

const char *const kt_idle_cause_names[KT_IDLE_CAUSE_COUNT] = {
    [KT_IDLE_LAUNCH] = "launch", [KT_IDLE_SYNC] = "sync",     [KT_IDLE_HOST] = "host",
    [KT_IDLE_DRIVER] = "driver", [KT_IDLE_KTRACE] = "ktrace", [KT_IDLE_UNKNOWN] = "unknown",
};

void kt_in_steps_add(struct kt_in_steps *sum, struct kt_in_steps more)
{
    sum->calls += more.calls;
    sum->total_ns += more.total_ns;
    sum->bytes += more.bytes;
}

static int compare_texts(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : !a - !b;
}

static int compare_places(const struct kt_idle *a, const struct kt_idle *b)
{
    if (a->cause != b->cause)
        return a->cause < b->cause ? -1 : 1;
    int order = compare_texts(a->where, b->where);
    return order ? order : compare_texts(a->call, b->call);
}

bool kt_activity_add_idle(struct kt_activity *activity, const struct kt_idle *idle)
{
    for (size_t i = 0; i < activity->idle_count; i++) {
        if (compare_places(&activity->idle[i], idle) == 0) {
            struct kt_idle *sum = &activity->idle[i];
            sum->total_ns += idle->total_ns;
            sum->pauses = sum->pauses > 0 && idle->pauses > 0 ? sum->pauses + idle->pauses : 0;
            return true;
        }
    }

    struct kt_idle copy = *idle, *kept = NULL;
    copy.where = idle->where ? strdup(idle->where) : NULL;
    copy.call = idle->call ? strdup(idle->call) : NULL;
    if (!copy.where == !idle->where && !copy.call == !idle->call)
        kept = KT_APPEND(activity->idle, activity->idle_count);
    if (kept) {
        *kept = copy;
        return true;
    }
    free(copy.where);
    free(copy.call);
    return false;
}

static int largest_first(const void *left, const void *right)
{
    const struct kt_idle *a = left, *b = right;
    if (a->total_ns != b->total_ns)
        return a->total_ns > b->total_ns ? -1 : 1;
    return compare_places(a, b);
}

void kt_activity_sort(struct kt_activity *activity)
{
    if (activity->idle_count)
        qsort(activity->idle, activity->idle_count, sizeof *activity->idle, largest_first);
}

double kt_activity_idle_ns(const struct kt_activity *activity, enum kt_idle_cause cause)
{
    double total_ns = 0;
    for (size_t i = 0; i < activity->idle_count; i++)
        if (activity->idle[i].cause == cause)
            total_ns += activity->idle[i].total_ns;
    return total_ns;
}

bool kt_idle_is_gap(const struct kt_idle *idle)
{
    return idle->cause == KT_IDLE_LAUNCH &&
           compare_texts(idle->where, KT_BETWEEN_QUEUED_COMMANDS) == 0;
}

double kt_activity_gaps_ns(const struct kt_activity *activity)
{
    double total_ns = 0;
    for (size_t i = 0; i < activity->idle_count; i++)
        if (kt_idle_is_gap(&activity->idle[i]))
            total_ns += activity->idle[i].total_ns;
    return total_ns;
}

void kt_activity_free(struct kt_activity *activity)
{
    for (size_t i = 0; i < activity->idle_count; i++) {
        free(activity->idle[i].where);
        free(activity->idle[i].call);
    }
    free(activity->idle);
    *activity = (struct kt_activity){0};
}
