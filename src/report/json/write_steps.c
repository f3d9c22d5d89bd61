#include "report/json/write_steps.h"

#include "report/analysis/findings.h"
#include "report/analysis/straggler.h"
#include "report/derive.h"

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
    kt_emit_bool(json, "derived", steps->derived);
    kt_emit_text(json, "marker", steps->marker);
    kt_emit_number(json, "wall_ns",
                   steps->derived ? kt_if_positive(steps->wall_ns) : steps->wall_ns);
    kt_emit_number(json, "gpu_ns", steps->gpu_ns);
    kt_emit_number(json, "launches", steps->launches);
    kt_emit_number(json, "waits", steps->derived ? NAN : steps->waits);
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
        if (idle->pauses > 0)
            kt_emit_number(json, "pauses", idle->pauses);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    kt_emit_close(json, '}');
}

void kt_write_findings(struct kt_emitter *json, const struct kt_profile *profile)
{
    struct kt_findings findings = kt_findings_of(profile);

    kt_emit_open(json, "findings", '[');
    for (size_t i = 0; i < findings.count; i++) {
        const struct kt_finding *finding = &findings.items[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "cause", finding->cause);
        kt_emit_number(json, "cost_ns", finding->cost_ns);
        kt_emit_bool(json, "per_step", findings.per_step);
        kt_emit_rounded(json, "share", finding->share);
        kt_emit_text(json, "where", finding->where);
        kt_emit_text(json, "message", finding->sentence);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

void kt_write_straggler(struct kt_emitter *json, const struct kt_profile *profile)
{
    struct kt_straggler straggler = kt_straggler_of(profile);
    if (!straggler.found) {
        kt_emit_text(json, "straggler", NULL);
        return;
    }
    int64_t rank = profile->ranks[straggler.rank].rank;
    kt_emit_open(json, "straggler", '{');
    kt_emit_count(json, "index", straggler.rank);
    kt_emit_number(json, "rank", rank < 0 ? NAN : (double)rank);
    kt_emit_number(json, "wait_ns", straggler.wait_ns);
    kt_emit_bool(json, "per_step", straggler.per_step);
    kt_emit_text(json, "message", straggler.sentence);
    kt_emit_close(json, '}');
}
