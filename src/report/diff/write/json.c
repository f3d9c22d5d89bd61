#include "report/diff/write/write.h"
#include "report/json/emit.h"

#include <math.h>

/* Not "format", so that the reader of reports refuses a diff. */
enum { DIFF_FORMAT = 1 };

static const char *const side_names[KT_SIDE_COUNT] = {"before", "after"};

static void emit_amount(struct kt_emitter *json, const char *key, struct kt_amount amount)
{
    kt_emit_open(json, key, '{');
    kt_emit_rounded(json, "calls", amount.calls);
    kt_emit_rounded(json, "total_ns", amount.ns);
    kt_emit_close(json, '}');
}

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
    emit_amount(json, "per_unit", cell->per_unit);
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
    kt_emit_text(json, "kind", row->unknown_kind ? row->unknown_kind : kt_kinds[row->kind].key);
    kt_emit_text(json, "verdict", kt_verdict_names[row->verdict]);
    kt_emit_bool(json, "fails", row->fails);
    kt_emit_rounded(json, "change", kt_diff_row_compared(row) ? row->change : NAN);
    kt_emit_rounded(json, "noise", kt_diff_row_compared(row) ? row->noise : NAN);
    kt_emit_rounded(json, "share", row->share);
    kt_emit_bool(json, "shapes_differ", row->shapes_differ);
    kt_emit_bool(json, "calls_differ", row->calls_differ);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        emit_cell(json, side_names[side], &row->sides[side]);
    kt_emit_close(json, '}');
}

static void emit_rows(struct kt_emitter *json, const char *key, const struct kt_diff *diff,
                      bool of_operations)
{
    kt_emit_open(json, key, '[');
    for (size_t i = 0; i < diff->row_count; i++)
        if (kt_kinds[diff->rows[i].kind].is_operation == of_operations)
            emit_row(json, &diff->rows[i]);
    kt_emit_close(json, ']');
}

static void emit_groups(struct kt_emitter *json, const struct kt_diff *diff)
{
    enum kt_grouping grouping = diff->options.grouping;

    kt_emit_text(json, "group_title",
                 grouping == KT_BY_KERNEL ? NULL : kt_groupings[grouping].title);
    kt_emit_open(json, "groups", '[');
    for (size_t i = 0; i < diff->group_count; i++) {
        const struct kt_diff_group *group = &diff->groups[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", group->name);
        kt_emit_text(json, "former_name", group->former_name);
        kt_emit_text(json, "verdict", kt_verdict_names[group->verdict]);
        kt_emit_rounded(json, "change", group->change);
        kt_emit_rounded(json, "noise", group->noise);
        kt_emit_rounded(json, "share", group->share);
        for (size_t side = 0; side < KT_SIDE_COUNT; side++)
            emit_amount(json, side_names[side], group->sides[side]);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static void emit_side(struct kt_emitter *json, const char *key, const struct kt_diff_side *side)
{
    kt_emit_open(json, key, '{');
    kt_emit_text(json, "label", side->label);
    kt_emit_count(json, "runs", side->runs);
    kt_emit_rounded(json, "gpu_ns", side->gpu_ns);
    kt_emit_rounded(json, "steps", side->steps > 0 ? side->steps : NAN);
    kt_emit_open(json, "per_unit", '{');
    kt_emit_rounded(json, "wall_ns", side->per_unit.wall_ns);
    kt_emit_rounded(json, "gpu_ns", side->per_unit.gpu_ns);
    kt_emit_rounded(json, "launches", side->per_unit.launches);
    kt_emit_rounded(json, "waits", side->per_unit.waits);
    kt_emit_close(json, '}');
    kt_emit_close(json, '}');
}

static void emit_total(struct kt_emitter *json, const struct kt_diff_total *total)
{
    kt_emit_open(json, "total", '{');
    kt_emit_text(json, "obstacle", total->obstacle);
    kt_emit_rounded(json, "change", total->change);
    kt_emit_rounded(json, "steady_change", total->steady_change);
    kt_emit_rounded(json, "noise", total->noise);
    kt_emit_rounded(json, "wall_change", total->wall_change);
    kt_emit_rounded(json, "wall_noise", total->wall_noise);
    kt_emit_open(json, "parts", '[');
    for (size_t i = 0; i < KT_PART_COUNT; i++) {
        const struct kt_diff_part *part = &total->parts[i];
        if (!kt_diff_part_shows(part))
            continue;
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "part", kt_diff_parts[i].key);
        kt_emit_text(json, "title", kt_diff_parts[i].title);
        kt_emit_bool(json, "in_gpu_time", i < KT_PART_IDLE);
        kt_emit_rounded(json, "change_ns", part->ns);
        kt_emit_count(json, "rows", part->rows);
        kt_emit_text(json, "largest", part->largest);
        kt_emit_rounded(json, "largest_ns", part->largest ? part->largest_ns : NAN);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    kt_emit_close(json, '}');
}

static void emit_gates(struct kt_emitter *json, const struct kt_diff *diff)
{
    static const char *const keys[KT_GATE_COUNT] = {"fail_above", "fail_total_above"};
    const struct kt_gate *gates = diff->options.gates;

    kt_emit_text(json, "verdict", kt_outcome_names[kt_diff_outcome(diff)]);
    kt_emit_count(json, "exit_status", (uint64_t)kt_diff_exit_status(diff));
    for (size_t i = 0; i < KT_GATE_COUNT; i++)
        kt_emit_rounded(json, keys[i], gates[i].enabled ? gates[i].limit : NAN);
    kt_emit_rounded(json, "min_share", diff->options.min_share);
    kt_emit_count(json, "failures", diff->failure_count);
    kt_emit_open(json, "gates", '[');
    for (size_t i = 0; i < KT_GATE_COUNT; i++) {
        if (!gates[i].enabled)
            continue;
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "gate", keys[i]);
        kt_emit_text(json, "verdict", kt_outcome_names[diff->rulings[i].outcome]);
        kt_emit_text(json, "reason", diff->rulings[i].reason);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

bool kt_diff_write_json(const struct kt_diff *diff, FILE *out)
{
    struct kt_emitter *json = &(struct kt_emitter){out};

    kt_emit_open(json, NULL, '{');
    kt_emit_count(json, "diff_format", DIFF_FORMAT);
    kt_emit_text(json, "summary", diff->summary);
    emit_gates(json, diff);
    kt_emit_text(json, "unit", kt_unit_names[diff->unit]);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        emit_side(json, side_names[side], &diff->sides[side]);
    emit_total(json, &diff->total);
    emit_rows(json, "kernels", diff, false);
    emit_rows(json, "operations", diff, true);
    emit_groups(json, diff);
    kt_emit_notes(json, diff->notes, diff->note_count);
    kt_emit_close(json, '}');
    return true;
}
