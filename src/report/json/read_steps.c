#include "report/json/read_steps.h"

#include "base/grow.h"
#include "report/json/format.h"

#include <inttypes.h>

void kt_read_steps(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_place source = kt_field(object, "source"), measured = kt_field(object, "measured");
    struct kt_steps *steps = &profile->steps;
    uint64_t count = kt_as_count(kt_required(kt_field(object, "count")));
    if (!count)
        return;

    *steps = (struct kt_steps){
        .source = source.value ? KT_STEPS_NONE + 1 : KT_STEPS_UNKNOWN,
        .marker = kt_as_text(kt_field(object, "marker")),
        .count = count,
        .measured = kt_as_count(measured),
        .wall_ns = kt_as_amount(kt_field(object, "wall_ns")),
        .gpu_ns = kt_as_amount(kt_field(object, "gpu_ns")),
        .launches = kt_as_amount(kt_field(object, "launches")),
        .waits = kt_as_amount(kt_field(object, "waits")),
        .derived = kt_as_bool(kt_field(object, "derived")),
    };
    while (steps->source < KT_STEPS_UNKNOWN &&
           !kt_is_choice(source, kt_step_source_names[steps->source]))
        steps->source++;
    if (steps->measured > count)
        kt_fault(measured, "more than the %" PRIu64 " steps that ran", count);
}

void kt_complete_steps(struct kt_profile *profile)
{
    if (profile->steps.measured || !profile->steps.count)
        return;
    profile->steps.measured = profile->steps.count;
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        row->in_steps = (struct kt_in_steps){row->stats.calls, row->stats.total_ns};
    }
}

static void read_idle(const struct kt_place *object, struct kt_activity *activity)
{
    struct kt_idle *idle = KT_APPEND(activity->idle, activity->idle_count);
    struct kt_place cause = kt_required(kt_field(object, "cause"));
    if (!kt_allocated(object, idle))
        return;

    *idle = (struct kt_idle){.where = kt_as_text(kt_field(object, "where")),
                             .call = kt_as_text(kt_field(object, "call")),
                             .total_ns = kt_as_amount(kt_required(kt_field(object, "total_ns"))),
                             .pauses = kt_as_amount(kt_field(object, "pauses"))};
    while (idle->cause < KT_IDLE_UNKNOWN && !kt_is_choice(cause, kt_idle_cause_names[idle->cause]))
        idle->cause++;
}

void kt_read_activity(const struct kt_place *object, struct kt_profile *profile)
{
    struct kt_activity *activity = &profile->activity;
    struct kt_place array = kt_field(object, "idle");
    size_t count = kt_as_length(array);

    activity->start_up_ns = kt_as_amount(kt_field(object, "start_up_ns"));
    activity->wall_ns = kt_as_amount(kt_required(kt_field(object, "wall_ns")));
    activity->busy_ns = kt_as_amount(kt_required(kt_field(object, "busy_ns")));
    if (count > KT_MAX_REPORT_IDLE) {
        kt_fault(array, "more entries than the limit of %d", KT_MAX_REPORT_IDLE);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        struct kt_place idle = kt_required(kt_element(&array, i));
        if (kt_is_object(idle))
            read_idle(&idle, activity);
    }
    kt_activity_sort(activity);
}
