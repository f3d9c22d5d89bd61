/* One line for each row. The first nine columns are those of Nsight Systems' kernel summary. */
#include "report/derive.h"
#include "report/formats/formats.h"
#include "report/names/safe.h"

#include <inttypes.h>
#include <math.h>

/* What is unknown is an empty cell. */
static void put_number(double value, int decimals, FILE *out)
{
    if (isfinite(value))
        fprintf(out, "%.*f", decimals, value);
    putc(',', out);
}

/* These cells are empty for a group of rows. */
static void put_kind(const struct kt_row *row, FILE *out)
{
    const struct kt_kernel_row *kernel = row->kernel;
    if (!kernel) {
        fputs(",,,,,", out);
        return;
    }
    const struct kt_kind_traits *kind = &kt_kinds[kernel->kind];
    const char *direction = kt_direction_names[kernel->route.direction];

    if (kernel->unknown_kind)
        kt_csv_put(kernel->unknown_kind, out);
    else
        fputs(kind->key, out);
    putc(',', out);
    /* A shape's size is rounded, so only the whole row has exact bytes. */
    put_number(kind->has_bytes && !row->shape ? (double)kernel->amount : NAN, 0, out);
    put_number(row->shape ? NAN : kt_row_gbps(kernel), 3, out);
    put_number(kind->has_draws && !row->shape ? (double)kernel->amount : NAN, 0, out);
    fprintf(out, "%s,", direction ? direction : "");
    if (kernel->kind == KT_KIND_COPY)
        fputs(kernel->route.pageable ? "yes" : "no", out);
}

static void put_row(const struct kt_view *view, const struct kt_row *row, FILE *out)
{
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    enum kt_grouping grouping = view->options.grouping;

    put_number(100 * row->share, 1, out);
    put_number(times.total_ns, 0, out);
    fprintf(out, "%" PRIu64 ",", row->stats.calls);
    put_number(times.mean_ns, 1, out);
    put_number(times.p50_ns, 1, out);
    put_number(times.min_ns, 0, out);
    put_number(times.max_ns, 0, out);
    put_number(times.stddev_ns, 1, out);
    kt_csv_put(row->name, out);
    putc(',', out);
    put_number(kt_groupings[grouping].divides ? NAN : (double)row->stats.timed, 0, out);
    put_number(kt_groupings[grouping].divides ? NAN : times.margin_ns, 0, out);
    put_number(times.p90_ns, 1, out);
    put_number(times.p99_ns, 1, out);

    /* A family or a scope may span GPUs and APIs. */
    bool has_device = row->kernel || grouping == KT_BY_DEVICE;
    if (has_device && row->first->unknown_api)
        kt_csv_put(row->first->unknown_api, out);
    else if (has_device || !row->on_gpu)
        fputs(kt_row_api(row->first), out);
    putc(',', out);
    put_number(has_device ? (double)row->first->device : NAN, 0, out);
    if (row->shape)
        kt_csv_put(kt_shape_label(&row->shape->dims).text, out);
    putc(',', out);

    double steps = kt_if_positive(view->steps);
    put_number(row->has_total ? row->in_steps.total_ns / steps : NAN, 1, out);
    put_number((double)row->in_steps.calls / steps, 3, out);
    put_kind(row, out);
    putc(',', out);
    if (row->scope && view->profile->scopes.nodes[row->scope].host_ns > 0)
        fprintf(out, "%.0f", view->profile->scopes.nodes[row->scope].host_ns);
    putc('\n', out);
}

bool kt_write_csv(const struct kt_view *view, FILE *out)
{
    fputs("Time (%),Total Time (ns),Instances,Avg (ns),Med (ns),Min (ns),Max (ns),StdDev (ns),Name,"
          "Timed,Margin (ns),P90 (ns),P99 (ns),API,Device,Shape,"
          "Time per Step (ns),Calls per Step,Kind,Bytes,GB/s,Draws,Direction,Pageable,"
          "Scope Open (ns)\n",
          out);
    for (size_t i = 0; i < view->row_count; i++)
        put_row(view, &view->rows[i], out);
    return true;
}
