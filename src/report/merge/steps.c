#include "report/merge/steps.h"

#include "report/json/format.h"

#include <stdlib.h>
#include <string.h>

/* Of the GPU time. A launcher's or a loader's few kernels do not take the ranks' steps away. */
#define MOST_SHARE_LEFT_OUT 0.05

static bool add_activity(struct kt_activity *sum, const struct kt_activity *input)
{
    sum->start_up_ns += input->start_up_ns;
    sum->wall_ns += input->wall_ns;
    sum->busy_ns += input->busy_ns;
    for (size_t i = 0; i < input->idle_count; i++) {
        struct kt_idle idle = input->idle[i];
        if (sum->idle_count >= KT_MAX_REPORT_IDLE - KT_IDLE_CAUSE_COUNT)
            idle.where = idle.call = NULL;
        if (!kt_activity_add_idle(sum, &idle))
            return false;
    }
    return true;
}

static bool add_steps(struct kt_step_sum *sum, const struct kt_steps *input)
{
    struct kt_steps *steps = &sum->steps;
    double measured = (double)input->measured;
    bool is_first = !steps->measured;

    if (is_first)
        steps->source = input->source;
    if (steps->marker && (!input->marker || strcmp(steps->marker, input->marker) != 0)) {
        free(steps->marker);
        steps->marker = NULL;
    }
    steps->derived |= input->derived;
    steps->count += input->count;
    steps->measured += input->measured;
    steps->wall_ns += input->wall_ns * measured;
    steps->gpu_ns += input->gpu_ns * measured;
    steps->launches += input->launches * measured;
    steps->waits += input->waits * measured;
    sum->lacks_wall |= input->wall_ns <= 0;
    return !is_first || kt_copy_text(&steps->marker, input->marker);
}

bool kt_step_sum_add(struct kt_step_sum *sum, const struct kt_profile *input)
{
    double work_ns = kt_profile_work_ns(input);

    sum->work_ns += work_ns;
    sum->lacks_activity_ns += input->activity.wall_ns > 0 ? 0 : work_ns;
    if (input->steps.measured)
        return add_steps(sum, &input->steps) && add_activity(&sum->in_steps, &input->activity);
    sum->lacks_steps_ns += work_ns;
    return add_activity(&sum->without_steps, &input->activity);
}

bool kt_step_sum_drops_steps(const struct kt_step_sum *sum)
{
    return sum->steps.measured && sum->lacks_steps_ns > MOST_SHARE_LEFT_OUT * sum->work_ns;
}

static void move_steps(struct kt_step_sum *sum, struct kt_steps *steps)
{
    double measured = (double)sum->steps.measured;

    *steps = sum->steps;
    sum->steps.marker = NULL;
    steps->wall_ns = sum->lacks_wall ? 0 : steps->wall_ns / measured;
    steps->gpu_ns /= measured;
    steps->launches /= measured;
    steps->waits /= measured;
}

bool kt_step_sum_finish(struct kt_step_sum *sum, struct kt_profile *result)
{
    if (sum->steps.measured && !kt_step_sum_drops_steps(sum)) {
        move_steps(sum, &result->steps);
    } else {
        for (size_t i = 0; i < result->kernel_count; i++)
            result->kernels[i].in_steps = (struct kt_in_steps){0};
        if (!add_activity(&sum->in_steps, &sum->without_steps))
            return false;
    }
    if (sum->lacks_activity_ns <= MOST_SHARE_LEFT_OUT * sum->work_ns) {
        result->activity = sum->in_steps;
        sum->in_steps = (struct kt_activity){0};
        kt_activity_sort(&result->activity);
    }
    return true;
}

void kt_step_sum_free(struct kt_step_sum *sum)
{
    free(sum->steps.marker);
    kt_activity_free(&sum->in_steps);
    kt_activity_free(&sum->without_steps);
}
