#include "report/formats/html/first_screen.h"

#include "report/analysis/overview.h"
#include "report/derive.h"

static void emit_part(struct kt_emitter *json, const char *name, const char *reason, double ns)
{
    if (ns <= 0)
        return;
    kt_emit_open(json, NULL, '{');
    kt_emit_text(json, "name", name);
    kt_emit_text(json, "reason", reason);
    kt_emit_rounded(json, "ns", ns);
    kt_emit_close(json, '}');
}

static void emit_split(struct kt_emitter *json, const struct kt_time_split *split)
{
    const double *ns = split->parts_ns;
    size_t reasons[KT_IDLE_REASON_COUNT];
    size_t reason_count = kt_main_idle_reasons(split->idle_ns, split->wall_ns, reasons);

    kt_emit_rounded(json, "split_work_ns",
                    ns[KT_TIME_KERNELS] + ns[KT_TIME_COPIES] + ns[KT_TIME_PASSES]);
    kt_emit_rounded(json, "wall_ns", kt_if_positive(split->wall_ns));
    kt_emit_rounded(json, "overlap_ns", split->overlap_ns);
    kt_emit_rounded(json, "start_up_ns", split->start_up_ns);
    kt_emit_open(json, "parts", '[');
    for (enum kt_time_part part = 0; part < KT_TIME_PART_COUNT; part++) {
        const char *name = kt_time_part_names[part];
        if (part != KT_TIME_IDLE)
            emit_part(json, name, NULL, ns[part]);
        for (size_t i = 0; part == KT_TIME_IDLE && i < reason_count; i++)
            emit_part(json, name, kt_idle_reason_name(reasons[i]), split->idle_ns[reasons[i]]);
    }
    kt_emit_close(json, ']');
}

static void emit_idle_reasons(struct kt_emitter *json, const struct kt_activity *activity)
{
    kt_emit_open(json, "idle_reasons", '[');
    for (size_t i = 0; i < activity->idle_count; i++)
        kt_emit_text(json, NULL, kt_idle_reason_name(kt_idle_reason(&activity->idle[i])));
    kt_emit_close(json, ']');
}

static void emit_groups(struct kt_emitter *json, const char *key, const struct kt_view *view)
{
    kt_emit_open(json, key, '[');
    for (const struct kt_row *row = view->rows; row < view->rows + view->gpu_row_count; row++) {
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", row->name);
        kt_emit_rounded(json, "ns", kt_row_ns(view, row));
        kt_emit_rounded(json, "share", row->share);
        kt_emit_bool(json, "estimated", row->estimated);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

bool kt_emit_first_screen(struct kt_emitter *json, const struct kt_profile *profile)
{
    struct kt_overview overview;
    bool made = kt_overview_make(&overview, profile);

    if (made) {
        kt_emit_open(json, "overview", '{');
        kt_emit_text(json, "title", overview.title);
        kt_emit_number(json, "work_ns", kt_profile_work_ns(profile));
        kt_emit_bool(json, "lacks_rows", kt_lacks_filtered_rows(profile));
        emit_split(json, &overview.split);
        emit_idle_reasons(json, &profile->activity);
        emit_groups(json, "category", &overview.categories);
        emit_groups(json, "line", &overview.lines);
        kt_emit_close(json, '}');
    }
    kt_overview_free(&overview);
    return made;
}
