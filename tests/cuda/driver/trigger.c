/* Programmatic dependent launches: a kernel that starts before the one ahead of it has ended. */
#include "driver/operation.h"

enum { EARLY_STAMP_OFFSET = 8, OVERLAPS_OFFSET = 20 };

static bool gate_overlaps(const struct work *gate)
{
    const uint32_t *overlaps = memory_at(gate->stamp + OVERLAPS_OFFSET, sizeof *overlaps);
    return overlaps && *overlaps;
}

bool kernel_split(struct halves *halves, const struct work *kernel, bool after_trigger)
{
    *halves = (struct halves){{STEP_NOTHING}, *kernel};
    halves->body.latency_ns = 0;
    switch (kernel->step) {
    case STEP_JOB:
        halves->head = (struct work){STEP_JOB, .job.signal = kernel->job.signal};
        halves->body.job.signal = 0;
        return kernel->triggers_early;
    case STEP_DOUBLE_STAMP:
        halves->head = (struct work){STEP_STAMP, .stamp = kernel->stamp + EARLY_STAMP_OFFSET};
        halves->body.step = STEP_STAMP;
        return true;
    case STEP_GATE:
        halves->head = halves->body;
        halves->body.step = STEP_NOTHING;
        return after_trigger && gate_overlaps(kernel);
    default:
        return after_trigger && kernel->step == STEP_STAMP;
    }
}

struct operation *halves_submit(const struct halves *halves, struct operation *ready,
                                struct operation *early, struct operation **head)
{
    *head = operation_new(ready->context, &halves->head);
    operation_follow(*head, early ? early : ready);
    operation_submit(*head);
    struct operation *body = operation_new(ready->context, &halves->body);
    operation_follow(body, *head);
    operation_follow(body, ready);
    operation_submit(body);
    return body;
}
