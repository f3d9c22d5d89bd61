/* The steps and the activity of a merge. Steps add up over the inputs, as calls do, so a mean is of
 * one step of one process. */
#pragma once

#include "core/model/profile.h"

/* It starts all zero. */
struct kt_step_sum {
    struct kt_steps steps; /* Until the end, its means are sums. */
    bool lacks_wall;
    struct kt_activity in_steps, without_steps;
    /* GPU time: of all inputs, and of those that lack one or the other. */
    double work_ns, lacks_steps_ns, lacks_activity_ns;
};

/* Each is false when memory ran out. */
bool kt_step_sum_add(struct kt_step_sum *sum, const struct kt_profile *input);
/* Moves the result into a profile whose rows are finished. */
bool kt_step_sum_finish(struct kt_step_sum *sum, struct kt_profile *result);

/* Whether some inputs have steps and the merge will have none. */
bool kt_step_sum_drops_steps(const struct kt_step_sum *sum);

void kt_step_sum_free(struct kt_step_sum *sum);
