#include "report/analysis/time_split.h"

#include <string.h>

#define LEAST_IDLE_SHARE 0.005
/* Sums that should be equal differ by their rounding. */
#define ROUNDING_SHARE 0.001

const char *const kt_time_part_names[KT_TIME_PART_COUNT] = {
    [KT_TIME_KERNELS] = "kernels", [KT_TIME_COPIES] = "copies",
    [KT_TIME_PASSES] = "passes",   [KT_TIME_FILTERED] = "filtered out",
    [KT_TIME_IDLE] = "idle",       [KT_TIME_UNKNOWN] = "idle or not timed",
};

size_t kt_idle_reason(const struct kt_idle *idle)
{
    if (idle->call &&
        (strstr(idle->call, "QueuePresent") || strstr(idle->call, "AcquireNextImage")))
        return KT_IDLE_DISPLAY;
    return kt_idle_is_gap(idle) ? KT_IDLE_GAPS : (size_t)idle->cause;
}

const char *kt_idle_reason_name(size_t reason)
{
    return reason == KT_IDLE_GAPS      ? "gaps"
           : reason == KT_IDLE_DISPLAY ? "display"
                                       : kt_idle_cause_names[reason];
}

static enum kt_time_part part_of(const struct kt_kernel_row *row)
{
    const struct kt_kind_traits *kind = &kt_kinds[row->kind];
    return !kind->is_operation ? KT_TIME_KERNELS
           : kind->has_bytes   ? KT_TIME_COPIES
                               : KT_TIME_PASSES;
}

static double beyond_rounding(double ns, double whole_ns)
{
    return ns > ROUNDING_SHARE * whole_ns ? ns : 0;
}

/* Returns the time of all GPU work. */
static double add_work(struct kt_time_split *split, const struct kt_profile *profile)
{
    const struct kt_steps *steps = &profile->steps;
    double work_ns = 0;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        if (!kt_apis[row->api].on_gpu)
            continue;
        double ns = split->per_step ? row->in_steps.total_ns / (double)steps->measured
                                    : row->stats.total_ns;
        split->parts_ns[part_of(row)] += ns;
        work_ns += ns;
    }
    split->parts_ns[KT_TIME_FILTERED] = beyond_rounding(steps->gpu_ns - work_ns, steps->gpu_ns);
    return work_ns + split->parts_ns[KT_TIME_FILTERED];
}

static void add_idle(struct kt_time_split *split, const struct kt_activity *activity)
{
    double scale = split->wall_ns / activity->wall_ns;

    for (size_t i = 0; i < activity->idle_count; i++) {
        const struct kt_idle *idle = &activity->idle[i];
        split->idle_ns[kt_idle_reason(idle)] += scale * idle->total_ns;
        split->parts_ns[KT_TIME_IDLE] += scale * idle->total_ns;
    }
}

static double start_up_ns_of(const struct kt_profile *profile)
{
    size_t processes = 0;

    for (size_t i = 0; i < profile->rank_count; i++)
        processes += profile->ranks[i].steps > 0;
    return profile->activity.start_up_ns / (processes ? (double)processes : 1);
}

struct kt_time_split kt_time_split_of(const struct kt_profile *profile)
{
    const struct kt_activity *activity = &profile->activity;
    struct kt_time_split split = {.per_step = profile->steps.measured > 0,
                                  .start_up_ns = start_up_ns_of(profile)};
    double work_ns = add_work(&split, profile);

    split.wall_ns = split.per_step          ? profile->steps.wall_ns
                    : activity->wall_ns > 0 ? activity->wall_ns
                                            : profile->host.wall_ns;
    if (split.wall_ns <= 0)
        return split;
    if (activity->wall_ns > 0)
        add_idle(&split, activity);

    double rest_ns = split.wall_ns - split.parts_ns[KT_TIME_IDLE] - work_ns;
    split.parts_ns[KT_TIME_UNKNOWN] = beyond_rounding(rest_ns, split.wall_ns);
    split.overlap_ns = beyond_rounding(-rest_ns, split.wall_ns);
    return split;
}

size_t kt_main_idle_reasons(const double idle_ns[KT_IDLE_REASON_COUNT], double wall_ns,
                            size_t reasons[KT_IDLE_REASON_COUNT])
{
    size_t count = 0;

    for (size_t reason = 0; reason < KT_IDLE_REASON_COUNT; reason++) {
        if (idle_ns[reason] <= LEAST_IDLE_SHARE * wall_ns)
            continue;
        size_t at = count++;
        for (; at && idle_ns[reasons[at - 1]] < idle_ns[reason]; at--)
            reasons[at] = reasons[at - 1];
        reasons[at] = reason;
    }
    return count;
}
