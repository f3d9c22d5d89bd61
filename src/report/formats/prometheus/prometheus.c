/* Prometheus text for node_exporter's textfile collector.
 *
 * What is per kernel is a gauge: an estimated total can fall as readings come in, and so can the
 * <other> row when a kernel leaves it. rate() would take either for a restart. */
#include "report/derive.h"
#include "report/formats/formats.h"
#include "report/formats/prometheus/series.h"
#include "report/formats/prometheus/step_metrics.h"
#include "report/names/shorten.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum kernel_metric {
    SECONDS,
    CALLS,
    TIMED,
    MARGIN,
    P50,
    P99,
    STEP_SECONDS,
    STEP_CALLS,
    KERNEL_METRIC_COUNT
};

static const struct kt_metric kernel_metrics[KERNEL_METRIC_COUNT] = {
    [SECONDS] = {"kernel_seconds", "Time in the kernel so far, estimated if not all was timed."},
    [CALLS] = {"kernel_calls", "Times that the kernel has run."},
    [TIMED] = {"kernel_timed_calls", "Calls of the kernel that have a reading."},
    [MARGIN] = {"kernel_margin_seconds", "Half the 95% interval of ktrace_kernel_seconds."},
    [P50] = {"kernel_p50_seconds", "Median time of a call."},
    [P99] = {"kernel_p99_seconds", "Time that 99% of calls stay within."},
    [STEP_SECONDS] = {"kernel_step_seconds", "Mean time in the kernel in one step."},
    [STEP_CALLS] = {"kernel_step_calls", "Mean calls of the kernel in one step."},
};

static void put_process(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->whole;
    const struct kt_host *host = &profile->host;
    const struct {
        struct kt_metric metric;
        const char *type;
        double value;
    } rows[] = {
        {{"gpu_seconds", "Time in all GPU kernels."}, "gauge", kt_profile_gpu_ns(profile) / 1e9},
        {{"wall_seconds_total", "Time from the first launch to the last."},
         "counter",
         host->wall_ns / 1e9},
        {{"wait_seconds_total", "Time that the program waited for the GPU."},
         "counter",
         host->wait_ns / 1e9},
        {{"added_seconds", "Time that ktrace added."}, "gauge", host->added_ns / 1e9},
        {{"frames_total", "Frames or steps ended."}, "counter", (double)profile->frames.calls},
        {{"launch_bound", "1 if bound by launches."}, "gauge", kt_profile_launch_bound(profile)},
        {{"finished", "1 if the program has ended."}, "gauge", profile->process.finished},
        {{"gpu_fault", "1 after a kernel has failed."},
         "gauge",
         profile->failure.kind == KT_FAILURE_FAULT},
        {{"gpu_hang", "1 while the GPU makes no progress."},
         "gauge",
         profile->failure.kind == KT_FAILURE_HANG},
        {{"notes", "Notes in the report."}, "gauge", (double)view->profile->note_count},
    };

    for (size_t i = 0; i < KT_LENGTH(rows); i++) {
        kt_series_header(rows[i].metric, rows[i].type, out);
        kt_series_start(rows[i].metric.name, &profile->process, out);
        kt_series_end(rows[i].value, out);
    }
}

static void put_devices(const struct kt_profile *profile, FILE *out)
{
    struct kt_metric metric = {"device_info", "The device that a kernel's device label means."};

    kt_series_header(metric, "gauge", out);
    for (size_t i = 0; i < profile->device_count; i++) {
        kt_series_start(metric.name, &profile->process, out);
        fprintf(out, ",device=\"%zu\"", i);
        kt_series_label("api", kt_device_api(&profile->devices[i]), out);
        kt_series_label("name", profile->devices[i].name, out);
        kt_series_end(1, out);
    }
}

static double value_of(const struct kt_profile *profile, enum kernel_metric metric,
                       const struct kt_row *row)
{
    const struct kt_stats *stats = &row->stats;
    struct kt_times times = kt_times_of(stats, row->has_total);
    struct kt_per_step per_step = kt_row_per_step(profile, row->kernel);
    const double values[KERNEL_METRIC_COUNT] = {
        [SECONDS] = times.total_ns / 1e9,   [CALLS] = (double)stats->calls,
        [TIMED] = (double)stats->timed,     [MARGIN] = times.margin_ns / 1e9,
        [P50] = times.p50_ns / 1e9,         [P99] = times.p99_ns / 1e9,
        [STEP_SECONDS] = per_step.ns / 1e9, [STEP_CALLS] = per_step.calls,
    };
    return values[metric];
}

static void put_kernel(const struct kt_profile *profile, enum kernel_metric metric,
                       const struct kt_row *row, const char *label, FILE *out)
{
    double value = value_of(profile, metric, row);
    if (isnan(value))
        return;

    kt_series_start(kernel_metrics[metric].name, &profile->process, out);
    kt_series_label("kernel", label, out);
    kt_series_row_labels(row->kernel, out);
    kt_series_end(value, out);
}

/* A row and its label, which is NULL past the largest few: those add up to one series an API. */
struct series {
    const struct kt_row *row;
    char *label;
};

static int compare_apis(const struct series *a, const struct series *b)
{
    int order = (int)a->row->kernel->api - (int)b->row->kernel->api;
    return order ? order : strcmp(kt_row_api(a->row->kernel), kt_row_api(b->row->kernel));
}

static int compare_series(const void *left, const void *right)
{
    const struct series *a = left, *b = right;
    int order = a->label || b->label ? !a->label - !b->label : compare_apis(a, b);
    return order ? order : (a->row > b->row) - (a->row < b->row);
}

static void put_kernel_metric(const struct kt_view *view, enum kernel_metric metric,
                              const struct series *all, FILE *out)
{
    const struct series *at = all, *end = all + view->row_count;

    kt_series_header(kernel_metrics[metric], "gauge", out);
    for (; at < end && at->label; at++)
        put_kernel(view->profile, metric, at->row, at->label, out);
    while (at < end && metric <= TIMED) {
        const struct series *first = at;
        double rest = 0;
        for (; at < end && compare_apis(first, at) == 0; at++)
            rest += fmax(value_of(view->profile, metric, at->row), 0);
        kt_series_start(kernel_metrics[metric].name, &view->profile->process, out);
        kt_series_label("kernel", "<other>", out);
        kt_series_label("api", kt_row_api(first->row->kernel), out);
        kt_series_end(rest, out);
    }
}

static bool put_kernels(const struct kt_view *view, FILE *out)
{
    struct series *all = calloc(view->row_count + 1, sizeof *all);
    bool written = all;

    /* Each name is shortened by itself, so that its series stays the same as others come and go. */
    for (size_t i = 0; written && i < view->row_count; i++) {
        all[i].row = &view->rows[i];
        if ((i < view->gpu_row_count ? i : i - view->gpu_row_count) < KT_MOST_SERIES)
            written = (all[i].label = kt_shorten(view->rows[i].name, KT_LABEL_COLUMNS)) != NULL;
    }
    if (written)
        qsort(all, view->row_count, sizeof *all, compare_series);
    for (enum kernel_metric metric = 0; written && metric < KERNEL_METRIC_COUNT; metric++)
        put_kernel_metric(view, metric, all, out);

    for (size_t i = 0; all && i < view->row_count; i++)
        free(all[i].label);
    free(all);
    return written;
}

bool kt_write_prometheus(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    struct kt_view kernels, operations = {0};

    put_process(view, out);
    kt_put_step_metrics(view->whole, out);
    put_devices(profile, out);
    bool written =
        kt_view_make(&kernels, profile, &(struct kt_view_options){.shown = KT_SHOW_KERNELS}) &&
        kt_view_make(&operations, profile,
                     &(struct kt_view_options){.shown = KT_SHOW_OPERATIONS}) &&
        put_kernels(&kernels, out) && kt_put_operation_metrics(&operations, out) &&
        kt_put_scope_metrics(view->whole, out);
    kt_view_free(&kernels);
    kt_view_free(&operations);
    return written;
}
