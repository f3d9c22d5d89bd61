#include "report/formats/prometheus/step_metrics.h"

#include "report/analysis/findings.h"
#include "report/analysis/largest_nodes.h"
#include "report/formats/prometheus/series.h"
#include "report/names/shorten.h"

#include <stdlib.h>

static void put_means(const struct kt_profile *profile, FILE *out)
{
    const struct kt_steps *steps = &profile->steps;
    const struct kt_activity *activity = &profile->activity;
    const struct {
        struct kt_metric metric;
        double value;
        bool is_known;
    } rows[] = {
        {{"steps", "Steps so far."}, (double)steps->count, steps->measured > 0},
        {{"step_wall_seconds", "Mean wall time of a step."},
         steps->wall_ns / 1e9,
         steps->wall_ns > 0},
        {{"step_gpu_seconds", "Mean GPU time of a step."},
         steps->gpu_ns / 1e9,
         steps->measured > 0},
        {{"step_launches", "Mean launches in a step."}, steps->launches, steps->measured > 0},
        {{"busy_seconds", "Time that the GPU was busy, after start-up."},
         activity->busy_ns / 1e9,
         activity->wall_ns > 0},
        {{"start_up_seconds", "Time before the measured steps."},
         activity->start_up_ns / 1e9,
         activity->wall_ns > 0},
    };

    for (size_t i = 0; i < KT_LENGTH(rows); i++) {
        if (!rows[i].is_known)
            continue;
        kt_series_header(rows[i].metric, "gauge", out);
        kt_series_start(rows[i].metric.name, &profile->process, out);
        kt_series_end(rows[i].value, out);
    }
}

static void put_cause(const struct kt_profile *profile, struct kt_metric metric, const char *cause,
                      double value, FILE *out)
{
    kt_series_start(metric.name, &profile->process, out);
    kt_series_label("cause", cause, out);
    kt_series_end(value, out);
}

/* Places are left out: each new one would be a new series. */
void kt_put_step_metrics(const struct kt_profile *profile, FILE *out)
{
    struct kt_metric idle = {"idle_seconds", "Time that the GPU was idle, after start-up."};
    struct kt_metric finding = {"finding_ratio",
                                "The share of the wall time that a finding costs."};
    struct kt_findings findings = kt_findings_of(profile);

    put_means(profile, out);
    kt_series_header(idle, "gauge", out);
    for (enum kt_idle_cause cause = 0; cause < KT_IDLE_CAUSE_COUNT; cause++) {
        double ns = kt_activity_idle_ns(&profile->activity, cause);
        if (profile->activity.wall_ns > 0 && (cause != KT_IDLE_UNKNOWN || ns > 0))
            put_cause(profile, idle, kt_idle_cause_names[cause], ns / 1e9, out);
    }
    kt_series_header(finding, "gauge", out);
    for (size_t i = 0; i < findings.count; i++)
        put_cause(profile, finding, findings.items[i].cause, findings.items[i].share, out);
}

static bool put_scope(const struct kt_profile *profile, const char *metric, uint32_t node,
                      double ns, FILE *out)
{
    if (isnan(ns))
        return true;
    char *path = kt_scope_path(&profile->scopes, node);
    char *label = path ? kt_shorten(path, KT_LABEL_COLUMNS) : NULL;
    bool written = label;

    if (written) {
        kt_series_start(metric, &profile->process, out);
        kt_series_label("scope", label, out);
        /* Two paths may be shortened alike, and a series must not appear twice. */
        kt_series_label("id", kt_figure("%u", node).text, out);
        kt_series_end(ns / 1e9, out);
    }
    free(label);
    free(path);
    return written;
}

bool kt_put_scope_metrics(const struct kt_profile *profile, FILE *out)
{
    struct kt_metric gpu = {"scope_seconds", "GPU time in the scope and those inside it."};
    struct kt_metric host = {"scope_host_seconds", "Time that the scope was open."};
    struct kt_largest_nodes largest;
    bool written = kt_largest_nodes_make(&largest, profile, &profile->scopes, KT_MOST_SERIES);

    kt_series_header(gpu, "gauge", out);
    for (size_t i = 0; written && i < largest.shown; i++)
        written = put_scope(profile, gpu.name, largest.nodes[i],
                            kt_node_ns(&largest.totals[largest.nodes[i]]), out);
    kt_series_header(host, "gauge", out);
    for (size_t i = 0; written && i < largest.shown; i++)
        written = put_scope(profile, host.name, largest.nodes[i],
                            kt_if_positive(profile->scopes.nodes[largest.nodes[i]].host_ns), out);
    kt_largest_nodes_free(&largest);
    return written;
}

enum operation_metric { SECONDS, CALLS, BYTES, DRAWS, STEP_SECONDS, OPERATION_METRIC_COUNT };

static const struct kt_metric operation_metrics[OPERATION_METRIC_COUNT] = {
    [SECONDS] = {"operation_seconds",
                 "Time in the operation so far, estimated if not all was timed."},
    [CALLS] = {"operation_calls", "Times that the operation has run."},
    [BYTES] = {"operation_bytes", "Bytes that the copy or the fill has written."},
    [DRAWS] = {"operation_draws", "Draw commands that the pass has run."},
    [STEP_SECONDS] = {"operation_step_seconds", "Mean time in the operation in one step."},
};

static double value_of(const struct kt_profile *profile, enum operation_metric metric,
                       const struct kt_kernel_row *row)
{
    const double values[OPERATION_METRIC_COUNT] = {
        [SECONDS] = row->stats.timed ? row->stats.total_ns / 1e9 : NAN,
        [CALLS] = (double)row->stats.calls,
        [BYTES] = kt_kinds[row->kind].has_bytes ? (double)row->amount : NAN,
        [DRAWS] = kt_kinds[row->kind].has_draws ? (double)row->amount : NAN,
        [STEP_SECONDS] = kt_row_per_step(profile, row).ns / 1e9,
    };
    return values[metric];
}

static void put_operation_labels(const struct kt_kernel_row *row, const char *label, FILE *out)
{
    kt_series_label("operation", label, out);
    kt_series_label("kind", kt_row_kind(row), out);
    if (row->kind == KT_KIND_COPY) {
        kt_series_label("direction", kt_direction_names[row->route.direction], out);
        kt_series_label("pageable", row->route.pageable ? "true" : "false", out);
    }
    kt_series_row_labels(row, out);
}

static void put_operation_metric(const struct kt_view *view, enum operation_metric metric,
                                 char *const *labels, FILE *out)
{
    const char *name = operation_metrics[metric].name;
    double rest = NAN;

    kt_series_header(operation_metrics[metric], "gauge", out);
    for (size_t i = 0; i < view->row_count; i++) {
        double value = value_of(view->profile, metric, view->rows[i].kernel);
        if (isnan(value))
            continue;
        if (i >= KT_MOST_SERIES) {
            rest = fmax(rest, 0) + value;
            continue;
        }
        kt_series_start(name, &view->profile->process, out);
        put_operation_labels(view->rows[i].kernel, labels[i], out);
        kt_series_end(value, out);
    }
    if (isnan(rest))
        return;
    kt_series_start(name, &view->profile->process, out);
    kt_series_label("operation", "<other>", out);
    kt_series_end(rest, out);
}

bool kt_put_operation_metrics(const struct kt_view *view, FILE *out)
{
    char *labels[KT_MOST_SERIES] = {0};
    bool written = true;

    for (size_t i = 0; written && i < view->row_count && i < KT_MOST_SERIES; i++)
        written = (labels[i] = kt_shorten(view->rows[i].name, KT_LABEL_COLUMNS)) != NULL;
    for (enum operation_metric metric = 0; written && metric < OPERATION_METRIC_COUNT; metric++)
        put_operation_metric(view, metric, labels, out);
    for (size_t i = 0; i < KT_MOST_SERIES; i++)
        free(labels[i]);
    return written;
}
