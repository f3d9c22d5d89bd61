/* Programmatic dependent launches: a kernel that starts before the one ahead of it has ended. */
#include "driver/operation.h"

enum { EARLY_STAMP_OFFSET = 8 };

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
        return true;
    default:
        return after_trigger && kernel->step == STEP_STAMP;
    }
}

static struct operation *new_after(struct operation *earlier, const struct work *work)
{
    struct operation *operation = operation_new(earlier->context, work);
    operation_follow(operation, earlier);
    return operation;
}

struct operation *halves_submit(const struct halves *halves, struct operation *ready,
                                struct operation *early, struct operation **trigger)
{
    struct operation *head = new_after(early ? early : ready, &halves->head);
    struct operation *body = head->body = new_after(head, &halves->body);
    *trigger = head->trigger = new_after(head, &(struct work){STEP_NOTHING});
    operation_follow(body, ready);
    if (halves->head.step == STEP_GATE && halves->head.earlier_end) {
        struct operation *stamp =
            new_after(ready, &(struct work){STEP_STAMP, .stamp = halves->head.earlier_end});
        operation_submit(stamp);
        operation_release(stamp);
    }
    operation_submit(*trigger);
    operation_submit(body);
    operation_submit(head);
    operation_release(head);
    return body;
}
