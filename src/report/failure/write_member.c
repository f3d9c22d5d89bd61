#include "report/failure/write_member.h"

static void write_suspect(struct kt_emitter *json, const struct kt_suspect *suspect)
{
    kt_emit_open(json, NULL, '{');
    kt_emit_text(json, "name", suspect->name);
    kt_emit_text(json, "where", suspect->where);
    kt_emit_count(json, "launches", suspect->launches);
    if (suspect->process) {
        kt_emit_text(json, "process", suspect->process);
        kt_emit_count(json, "processes", suspect->processes);
    }
    kt_emit_close(json, '}');
}

void kt_write_failure(struct kt_emitter *json, const struct kt_failure *failure)
{
    if (!failure->kind)
        return;
    kt_emit_open(json, "failure", '{');
    kt_emit_text(json, "kind", kt_failure_kind_names[failure->kind]);
    if (failure->error)
        kt_emit_text(json, "error", failure->error);
    if (failure->stalled_ns > 0)
        kt_emit_number(json, "stalled_ns", failure->stalled_ns);
    kt_emit_bool(json, "marked", failure->marked);
    kt_emit_open(json, "suspects", '[');
    for (size_t i = 0; i < failure->suspect_count; i++)
        write_suspect(json, &failure->suspects[i]);
    kt_emit_close(json, ']');
    kt_emit_count(json, "launches_left_out", failure->launches_left_out);
    kt_emit_close(json, '}');
}
