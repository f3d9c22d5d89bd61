#include "report/diff/write.h"
#include "report/json/emit.h"

#include <math.h>

/* Not "format", so that the reader of reports refuses a diff. */
enum { DIFF_FORMAT = 1 };

static const char *const side_names[KT_SIDE_COUNT] = {"before", "after"};

static void emit_cell(struct kt_emitter *json, const char *key, const struct kt_diff_cell *cell)
{
    if (cell->calls == 0) {
        kt_emit_text(json, key, NULL);
        return;
    }
    kt_emit_open(json, key, '{');
    kt_emit_rounded(json, "calls", cell->calls);
    kt_emit_rounded(json, "total_ns", cell->timed ? cell->total_ns : NAN);
    kt_emit_rounded(json, "call_ns", cell->timed ? cell->call_ns : NAN);
    kt_emit_bool(json, "estimated", cell->estimated);
    kt_emit_bool(json, "includes_waiting", cell->includes_waiting);
    kt_emit_close(json, '}');
}

static void emit_row(struct kt_emitter *json, const struct kt_diff_row *row)
{
    kt_emit_open(json, NULL, '{');
    kt_emit_text(json, "name", row->name);
    kt_emit_text(json, "former_name", row->former_name);
    kt_emit_text(json, "api", row->api);
    if (row->unknown_kind)
        kt_emit_text(json, "kind", row->unknown_kind);
    kt_emit_text(json, "verdict", kt_verdict_names[row->verdict]);
    kt_emit_bool(json, "fails", row->fails);
    kt_emit_rounded(json, "change", kt_diff_row_compared(row) ? row->change : NAN);
    kt_emit_rounded(json, "noise", kt_diff_row_compared(row) ? row->noise : NAN);
    kt_emit_rounded(json, "share", row->share);
    kt_emit_bool(json, "shapes_differ", row->shapes_differ);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        emit_cell(json, side_names[side], &row->sides[side]);
    kt_emit_close(json, '}');
}

bool kt_diff_write_json(const struct kt_diff *diff, FILE *out)
{
    struct kt_emitter *json = &(struct kt_emitter){out};

    kt_emit_open(json, NULL, '{');
    kt_emit_count(json, "diff_format", DIFF_FORMAT);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        kt_emit_open(json, side_names[side], '{');
        kt_emit_text(json, "label", diff->sides[side].label);
        kt_emit_count(json, "runs", diff->sides[side].runs);
        kt_emit_rounded(json, "gpu_ns", diff->sides[side].gpu_ns);
        kt_emit_close(json, '}');
    }
    kt_emit_rounded(json, "fail_above", diff->gate.enabled ? diff->gate.limit : NAN);
    kt_emit_rounded(json, "min_share", diff->gate.min_share);
    kt_emit_count(json, "failures", diff->failure_count);

    kt_emit_open(json, "kernels", '[');
    for (size_t i = 0; i < diff->row_count; i++)
        emit_row(json, &diff->rows[i]);
    kt_emit_close(json, ']');

    kt_emit_notes(json, diff->notes, diff->note_count);
    kt_emit_close(json, '}');
    return true;
}
