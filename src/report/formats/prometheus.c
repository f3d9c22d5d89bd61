/* Prometheus text for node_exporter's textfile collector.
 *
 * What is per kernel is a gauge: an estimated total can fall as readings come in, and so can the
 * <other> row when a kernel leaves it. rate() would take either for a restart. */
#include "base/hash.h"
#include "report/formats/formats.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { MOST_KERNELS = 100, NAME_COLUMNS = 160 };

enum kernel_metric { SECONDS, CALLS, TIMED, MARGIN, P50, P99, KERNEL_METRIC_COUNT };

struct metric {
    const char *name, *help;
};

static const struct metric kernel_metrics[KERNEL_METRIC_COUNT] = {
    [SECONDS] = {"kernel_seconds", "Time in the kernel so far, estimated if not all was timed."},
    [CALLS] = {"kernel_calls", "Times that the kernel has run."},
    [TIMED] = {"kernel_timed_calls", "Calls of the kernel that have a reading."},
    [MARGIN] = {"kernel_margin_seconds", "Half the 95% interval of ktrace_kernel_seconds."},
    [P50] = {"kernel_p50_seconds", "Median time of a call."},
    [P99] = {"kernel_p99_seconds", "Time that 99% of calls stay within."},
};

static void escape(char character, FILE *out)
{
    fprintf(out, "\\%c", character);
}

static void put_label(const char *name, const char *value, FILE *out)
{
    fprintf(out, ",%s=\"", name);
    kt_safe_put_escaped(value ? value : "", "\\\"", escape, out);
    putc('"', out);
}

static void put_header(struct metric metric, const char *type, FILE *out)
{
    fprintf(out, "# HELP ktrace_%s %s\n# TYPE ktrace_%s %s\n", metric.name, metric.help,
            metric.name, type);
}

/* These labels keep apart the files of all processes in one folder, even when a pid is reused. */
static void start_series(const char *name, const struct kt_process *process, FILE *out)
{
    fprintf(out, "ktrace_%s{pid=\"%" PRId64 "\",started=\"%" PRId64 "\"", name, process->pid,
            process->started_unix);
    put_label("program", process->program, out);
    put_label("host", process->host, out);
    if (process->rank >= 0)
        fprintf(out, ",rank=\"%" PRId64 "\"", process->rank);
}

static void end_series(double value, FILE *out)
{
    fprintf(out, "} %.15g\n", value);
}

static void put_process(const struct kt_profile *profile, FILE *out)
{
    const struct kt_host *host = &profile->host;
    const struct {
        struct metric metric;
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
        {{"notes", "Notes in the report."}, "gauge", (double)profile->note_count},
    };

    for (size_t i = 0; i < KT_LENGTH(rows); i++) {
        put_header(rows[i].metric, rows[i].type, out);
        start_series(rows[i].metric.name, &profile->process, out);
        end_series(rows[i].value, out);
    }
}

static void put_devices(const struct kt_profile *profile, FILE *out)
{
    struct metric metric = {"device_info", "The device that a kernel's device label means."};

    put_header(metric, "gauge", out);
    for (size_t i = 0; i < profile->device_count; i++) {
        start_series(metric.name, &profile->process, out);
        fprintf(out, ",device=\"%zu\"", i);
        put_label("api", kt_device_api(&profile->devices[i]), out);
        put_label("name", profile->devices[i].name, out);
        end_series(1, out);
    }
}

static double value_of(enum kernel_metric metric, const struct kt_stats *stats, bool has_total)
{
    struct kt_times times = kt_times_of(stats, has_total);
    const double values[KERNEL_METRIC_COUNT] = {
        [SECONDS] = times.total_ns / 1e9, [CALLS] = (double)stats->calls,
        [TIMED] = (double)stats->timed,   [MARGIN] = times.margin_ns / 1e9,
        [P50] = times.p50_ns / 1e9,       [P99] = times.p99_ns / 1e9,
    };
    return values[metric];
}

static void put_kernel(const struct kt_profile *profile, enum kernel_metric metric,
                       const struct kt_row *row, const char *label, FILE *out)
{
    const struct kt_kernel_row *kernel = row->kernel;
    double value = value_of(metric, &row->stats, row->has_total);
    uint64_t seed =
        kernel->unknown_api || kernel->unknown_kind ? kt_row_type_hash(kernel) : kernel->kind;
    if (isnan(value))
        return;

    start_series(kernel_metrics[metric].name, &profile->process, out);
    put_label("kernel", label, out);
    put_label("api", kt_row_api(kernel), out);
    fprintf(out, ",device=\"%u\",id=\"%016" PRIx64 "\"", kernel->device,
            kt_hash_text(kernel->id ? kernel->id : kernel->symbol, seed));
    end_series(value, out);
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

    put_header(kernel_metrics[metric], "gauge", out);
    for (; at < end && at->label; at++)
        put_kernel(view->profile, metric, at->row, at->label, out);
    while (at < end && metric <= TIMED) {
        const struct series *first = at;
        double rest = 0;
        for (; at < end && compare_apis(first, at) == 0; at++)
            rest += fmax(value_of(metric, &at->row->stats, at->row->has_total), 0);
        start_series(kernel_metrics[metric].name, &view->profile->process, out);
        put_label("kernel", "<other>", out);
        put_label("api", kt_row_api(first->row->kernel), out);
        end_series(rest, out);
    }
}

bool kt_write_prometheus(const struct kt_view *view, FILE *out)
{
    struct series *all = calloc(view->row_count + 1, sizeof *all);
    bool written = all;

    /* Each name is shortened by itself, so that its series stays the same as others come and go. */
    for (size_t i = 0; written && i < view->row_count; i++) {
        all[i].row = &view->rows[i];
        if ((i < view->gpu_row_count ? i : i - view->gpu_row_count) < MOST_KERNELS)
            written = (all[i].label = kt_shorten(view->rows[i].name, NAME_COLUMNS)) != NULL;
    }
    if (written)
        qsort(all, view->row_count, sizeof *all, compare_series);
    put_process(view->profile, out);
    put_devices(view->profile, out);
    for (enum kernel_metric metric = 0; written && metric < KERNEL_METRIC_COUNT; metric++)
        put_kernel_metric(view, metric, all, out);

    for (size_t i = 0; all && i < view->row_count; i++)
        free(all[i].label);
    free(all);
    return written;
}
