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
        put_label("api", kt_api_names[profile->devices[i].api], out);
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
    if (isnan(value))
        return;

    start_series(kernel_metrics[metric].name, &profile->process, out);
    put_label("kernel", label, out);
    put_label("api", kt_api_names[row->api], out);
    fprintf(out, ",device=\"%u\",id=\"%016" PRIx64 "\"", row->device,
            kt_hash_text(kernel->id ? kernel->id : kernel->symbol, kernel->kind));
    end_series(value, out);
}

static void put_kernel_metric(const struct kt_view *view, enum kernel_metric metric,
                              char *const *labels, FILE *out)
{
    double rest[KT_API_COUNT] = {0};
    bool has_rest[KT_API_COUNT] = {0};

    put_header(kernel_metrics[metric], "gauge", out);
    for (size_t i = 0; i < view->row_count; i++) {
        const struct kt_row *row = &view->rows[i];
        if (labels[i]) {
            put_kernel(view->profile, metric, row, labels[i], out);
        } else if (metric <= TIMED) {
            rest[row->api] += fmax(value_of(metric, &row->stats, row->has_total), 0);
            has_rest[row->api] = true;
        }
    }
    for (size_t api = 0; api < KT_API_COUNT; api++) {
        if (!has_rest[api])
            continue;
        start_series(kernel_metrics[metric].name, &view->profile->process, out);
        put_label("kernel", "<other>", out);
        put_label("api", kt_api_names[api], out);
        end_series(rest[api], out);
    }
}

bool kt_write_prometheus(const struct kt_profile *profile, FILE *out)
{
    struct kt_view view;
    char **labels =
        kt_view_make(&view, profile, NULL) ? calloc(view.row_count + 1, sizeof *labels) : NULL;
    bool written = labels;

    /* Each name is shortened by itself, so that its series stays the same as others come and go. */
    for (size_t i = 0; written && i < view.row_count; i++)
        if ((i < view.gpu_row_count ? i : i - view.gpu_row_count) < MOST_KERNELS)
            written = (labels[i] = kt_shorten(view.rows[i].name, NAME_COLUMNS)) != NULL;
    put_process(profile, out);
    put_devices(profile, out);
    for (enum kernel_metric metric = 0; written && metric < KERNEL_METRIC_COUNT; metric++)
        put_kernel_metric(&view, metric, labels, out);

    for (size_t i = 0; labels && i < view.row_count; i++)
        free(labels[i]);
    free(labels);
    kt_view_free(&view);
    return written;
}
