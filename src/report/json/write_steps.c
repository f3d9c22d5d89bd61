#include "report/json/write_steps.h"

void kt_write_steps(struct kt_emitter *json, const struct kt_steps *steps)
{
    if (!steps->measured) {
        kt_emit_text(json, "steps", NULL);
        return;
    }
    kt_emit_open(json, "steps", '{');
    kt_emit_count(json, "count", steps->count);
    kt_emit_count(json, "measured", steps->measured);
    kt_emit_text(json, "source", kt_step_source_names[steps->source]);
    kt_emit_text(json, "marker", steps->marker);
    kt_emit_number(json, "wall_ns", steps->wall_ns);
    kt_emit_number(json, "gpu_ns", steps->gpu_ns);
    kt_emit_number(json, "launches", steps->launches);
    kt_emit_number(json, "waits", steps->waits);
    kt_emit_close(json, '}');
}

void kt_write_activity(struct kt_emitter *json, const struct kt_activity *activity)
{
    if (activity->wall_ns <= 0) {
        kt_emit_text(json, "activity", NULL);
        return;
    }
    kt_emit_open(json, "activity", '{');
    kt_emit_number(json, "start_up_ns", activity->start_up_ns);
    kt_emit_number(json, "wall_ns", activity->wall_ns);
    kt_emit_number(json, "busy_ns", activity->busy_ns);
    kt_emit_open(json, "idle", '[');
    for (size_t i = 0; i < activity->idle_count; i++) {
        const struct kt_idle *idle = &activity->idle[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "cause", kt_idle_cause_names[idle->cause]);
        kt_emit_number(json, "total_ns", idle->total_ns);
        kt_emit_text(json, "where", idle->where);
        if (idle->call)
            kt_emit_text(json, "call", idle->call);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    kt_emit_close(json, '}');
}
