#include "report/origins/write_members.h"

#include <math.h>

static void write_stacks(struct kt_emitter *json, const struct kt_tree *tree)
{
    kt_emit_open(json, "python_stacks", '[');
    for (size_t i = 0; i < tree->count; i++) {
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", tree->nodes[i].name);
        kt_emit_count(json, "parent", tree->nodes[i].parent);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

void kt_write_origins(struct kt_emitter *json, const struct kt_profile *profile)
{
    if (!profile->origins.count)
        return;

    kt_emit_open(json, "origins", '[');
    for (size_t i = 0; i < profile->origins.count; i++) {
        const struct kt_origin *origin = &profile->origins.items[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "line", origin->line);
        kt_emit_text(json, "function", origin->function);
        kt_emit_text(json, "file", origin->file);
        kt_emit_text(json, "module", origin->module);
        kt_emit_text(json, "op", origin->op);
        kt_emit_text(json, "backward", origin->backward);
        kt_emit_count(json, "stack", origin->stack);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    write_stacks(json, &profile->python_stacks);
}

void kt_write_row_origins(struct kt_emitter *json, const struct kt_kernel_row *row)
{
    if (!row->origin_count)
        return;

    bool has_steps =
        kt_origin_rows_have_steps(row->origins, row->origin_count, row->in_steps.calls);
    kt_emit_open(json, "origins", '[');
    for (size_t i = 0; i < row->origin_count; i++) {
        kt_emit_open(json, NULL, '{');
        kt_emit_count(json, "origin", row->origins[i].origin);
        kt_emit_count(json, "calls", row->origins[i].calls);
        kt_emit_number(json, "total_ns", row->stats.timed ? row->origins[i].total_ns : NAN);
        if (has_steps) {
            kt_emit_count(json, "calls_in_steps", row->origins[i].in_steps.calls);
            kt_emit_number(json, "ns_in_steps", row->origins[i].in_steps.total_ns);
        }
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}
