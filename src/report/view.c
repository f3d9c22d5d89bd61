#include "report/view.h"

#include "base/hash.h"
#include "base/map.h"
#include "core/model/filter.h"
#include "report/derive.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct builder {
    struct kt_view *view;
    struct kt_map groups;
    const struct kt_kernel_row *kernel; /* The one being added. */
};

struct kt_times kt_times_of(const struct kt_stats *stats, bool has_total)
{
    struct kt_times times = {NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    if (has_total && stats->calls > stats->grouped) {
        times.total_ns = stats->total_ns;
        times.margin_ns = kt_stats_margin_ns(stats);
        times.mean_ns = kt_stats_mean_ns(stats);
    }
    if (stats->timed) {
        times.stddev_ns = kt_stats_stddev_ns(stats);
        times.min_ns = (double)stats->min_ns;
        times.p50_ns = kt_stats_quantile_ns(stats, 0.5);
        times.p90_ns = kt_stats_quantile_ns(stats, 0.9);
        times.p99_ns = kt_stats_quantile_ns(stats, 0.99);
        times.max_ns = (double)stats->max_ns;
        times.first_ns = (double)stats->first_ns;
        times.last_ns = (double)stats->last_ns;
    }
    return times;
}

/* Rows of one kernel borrow its name and histogram. Groups own theirs. */
static void free_row(struct kt_row *row)
{
    if (row->kernel)
        return;
    free((char *)row->name);
    kt_stats_clear(&row->stats);
}

static void add_own_row(struct kt_view *view, const struct kt_kernel_row *kernel,
                        const struct kt_shape_row *shape)
{
    const struct kt_stats *stats = shape ? &shape->stats : &kernel->stats;
    bool has_total = kernel->stats.timed && stats->calls > stats->grouped;

    view->has_operations |= kt_kinds[kernel->kind].is_operation;
    view->rows[view->row_count++] = (struct kt_row){
        .name = kernel->name,
        .kernel = kernel,
        .shape = shape,
        .first = kernel,
        .on_gpu = kt_apis[kernel->api].on_gpu,
        .stats = *stats,
        .in_steps = shape ? (struct kt_in_steps){0} : kernel->in_steps,
        .has_total = has_total,
        .estimated = has_total && stats->timed + stats->grouped < stats->calls,
    };
}

static bool add_to_group(const struct kt_part *part, void *context)
{
    struct builder *builder = context;
    struct kt_view *view = builder->view;
    const struct kt_kernel_row *kernel = builder->kernel;
    bool by_device = view->options.grouping == KT_BY_DEVICE, on_gpu = kt_apis[kernel->api].on_gpu;

    uint64_t key = by_device ? kernel->device : kt_hash_text(part->name, on_gpu);
    struct kt_row *row = kt_map_get(&builder->groups, key);
    if (!row) {
        row = &view->rows[view->row_count++];
        *row = (struct kt_row){
            .name = strdup(part->name), .first = kernel, .scope = part->scope, .on_gpu = on_gpu};
        if (!row->name || !kt_map_put(&builder->groups, key, row))
            return false;
    }
    row->has_total |= kernel->stats.timed > 0;
    row->estimated |= kernel->stats.timed + kernel->stats.grouped < kernel->stats.calls;
    row->in_steps.calls += part->in_steps.calls;
    row->in_steps.total_ns += part->in_steps.total_ns;
    return kt_stats_merge(&row->stats, &part->stats);
}

static bool add_kernel(struct builder *builder, const struct kt_kernel_row *kernel)
{
    static const enum kt_rows rows[] = {KT_ALL_ROWS, KT_KERNEL_ROWS, KT_OPERATION_ROWS,
                                        KT_ALL_ROWS};
    struct kt_view *view = builder->view;
    enum kt_grouping grouping = view->options.grouping;

    builder->kernel = kernel;
    if (!kt_row_is_in(kernel, rows[view->options.shown]))
        return true;
    if (grouping != KT_BY_KERNEL && grouping != KT_BY_SHAPE)
        return kt_for_each_part(view->profile, kernel, grouping, add_to_group, builder);
    if (grouping == KT_BY_KERNEL)
        add_own_row(view, kernel, NULL);
    for (size_t i = 0; grouping == KT_BY_SHAPE && i < kernel->shape_count; i++)
        add_own_row(view, kernel, &kernel->shapes[i]);
    return true;
}

static size_t most_rows(const struct kt_profile *profile, enum kt_grouping grouping)
{
    size_t rows = 0;
    /* A name may have a row for the GPU and one for the CPU. */
    if (kt_groupings[grouping].divides)
        return 2 * ((grouping == KT_BY_SCOPE ? profile->scopes.count : profile->origins.count) + 1);
    for (size_t i = 0; i < profile->kernel_count; i++)
        rows += grouping == KT_BY_SHAPE ? profile->kernels[i].shape_count : 1;
    return rows;
}

static bool gather(struct kt_view *view)
{
    const struct kt_profile *profile = view->profile;
    struct builder builder = {view};
    bool *dropped =
        kt_filter_marks(profile, (struct kt_filter){view->options.include, view->options.exclude});

    view->rows = calloc(most_rows(profile, view->options.grouping) + 1, sizeof *view->rows);
    bool added = dropped && view->rows;
    for (size_t i = 0; added && i < profile->kernel_count; i++)
        added = dropped[i] || add_kernel(&builder, &profile->kernels[i]);
    kt_map_free(&builder.groups);
    free(dropped);
    return added;
}

/* Unknown values sort last. */
static double sort_value(const struct kt_row *row, enum kt_sort sort)
{
    const struct kt_stats *stats = &row->stats;

    switch (sort) {
    case KT_SORT_CALLS:
        return (double)stats->calls;
    case KT_SORT_MEAN:
        return row->has_total ? kt_stats_mean_ns(stats) : -1;
    case KT_SORT_MIN:
        return stats->timed ? (double)stats->min_ns : -1;
    case KT_SORT_MAX:
        return stats->timed ? (double)stats->max_ns : -1;
    case KT_SORT_P50:
    case KT_SORT_P99:
        return stats->timed ? kt_stats_quantile_ns(stats, sort == KT_SORT_P50 ? 0.5 : 0.99) : -1;
    default:
        return row->has_total ? stats->total_ns : -1;
    }
}

static int compare_rows(const void *left, const void *right, void *context)
{
    const struct kt_row *a = left, *b = right;
    const struct kt_view_options *options = context;
    enum kt_sort sort = options->sort;
    int order = b->on_gpu - a->on_gpu;

    if (!order && sort == KT_SORT_NAME)
        order = strcmp(a->name, b->name);
    if (!order && sort == KT_SORT_TOTAL && options->per_step && a->on_gpu)
        order = kt_descending(a->in_steps.total_ns, b->in_steps.total_ns);
    if (!order)
        order = kt_descending(sort_value(a, sort), sort_value(b, sort));
    if (!order)
        order = kt_descending((double)a->stats.calls, (double)b->stats.calls);
    if (!order && a->kernel)
        order = kt_kinds[a->kernel->kind].is_operation - kt_kinds[b->kernel->kind].is_operation;
    if (!order && a->kernel != b->kernel)
        order = a->kernel < b->kernel ? -1 : 1;
    if (!order && a->shape != b->shape)
        order = a->shape < b->shape ? -1 : 1;
    return order ? order : strcmp(a->name, b->name);
}

double kt_row_ns(const struct kt_view *view, const struct kt_row *row)
{
    if (!row->has_total)
        return NAN;
    return view->options.per_step && row->on_gpu ? row->in_steps.total_ns / view->steps
                                                 : row->stats.total_ns;
}

struct kt_rest kt_rest_of(const struct kt_view *view, size_t listed)
{
    struct kt_rest rest = {view->hidden_count, view->hidden_ns};
    double in_steps_ns = view->hidden_in_steps_ns;

    for (size_t i = listed; i < view->gpu_row_count; i++) {
        rest.count++;
        rest.total_ns += view->rows[i].stats.total_ns;
        in_steps_ns += view->rows[i].in_steps.total_ns;
    }
    if (rest.total_ns <= 0)
        rest.total_ns = in_steps_ns = NAN; /* None of them has a reading. */
    rest.ns_per_step = in_steps_ns / kt_if_positive(view->steps);
    rest.share = (view->options.per_step ? in_steps_ns : rest.total_ns) / view->whole_ns;
    return rest;
}

const char *kt_name_title(const struct kt_view *view)
{
    return view->has_operations ? "Name" : kt_groupings[view->options.grouping].title;
}

static void keep_top(struct kt_view *view)
{
    size_t kept = 0, top = view->options.top ? view->options.top : SIZE_MAX;

    for (size_t i = 0; i < view->row_count; i++) {
        struct kt_row *row = &view->rows[i];
        bool on_gpu = row->on_gpu;
        if ((on_gpu ? kept : kept - view->gpu_row_count) < top) {
            view->gpu_row_count += on_gpu;
            view->rows[kept++] = *row;
            continue;
        }
        view->hidden_count += on_gpu;
        view->hidden_cpu_count += !on_gpu;
        view->hidden_ns += on_gpu ? row->stats.total_ns : 0;
        view->hidden_in_steps_ns += on_gpu ? row->in_steps.total_ns : 0;
        free_row(row);
    }
    view->row_count = kept;
}

static void set_shares(struct kt_view *view)
{
    enum kt_rows counted = view->options.shown == KT_SHOW_KERNELS ? KT_KERNEL_ROWS : KT_ALL_ROWS;
    bool per_step = view->options.per_step;
    double cpu_ns = kt_cpu_ns(view->profile);

    for (size_t i = 0; i < view->profile->kernel_count; i++) {
        const struct kt_kernel_row *kernel = &view->profile->kernels[i];
        if (kt_apis[kernel->api].on_gpu && kt_row_is_in(kernel, counted))
            view->whole_ns += per_step ? kernel->in_steps.total_ns : kernel->stats.total_ns;
    }
    for (struct kt_row *row = view->rows; row < view->rows + view->row_count; row++) {
        double ns = per_step && row->on_gpu ? row->in_steps.total_ns : row->stats.total_ns;
        double whole_ns = row->on_gpu ? view->whole_ns : cpu_ns;
        row->share = !row->has_total ? NAN : whole_ns > 0 ? ns / whole_ns : 0;
        row->estimated &= row->has_total;
    }
}

bool kt_view_make(struct kt_view *view, const struct kt_profile *profile,
                  const struct kt_view_options *options)
{
    *view = (struct kt_view){.profile = profile, .whole = profile};
    if (options)
        view->options = *options;
    if (kt_groupings[view->options.grouping].has_steps)
        view->steps = (double)profile->steps.measured;
    view->options.per_step &= view->steps > 0;
    if (!gather(view)) {
        kt_view_free(view);
        return false;
    }
    qsort_r(view->rows, view->row_count, sizeof *view->rows, compare_rows, &view->options);
    keep_top(view);
    set_shares(view);
    for (size_t i = 1; i < view->gpu_row_count; i++)
        if (view->rows[i].kernel || view->options.grouping == KT_BY_DEVICE)
            view->spans_devices |= view->rows[i].first->device != view->rows[0].first->device;
    return true;
}

void kt_view_free(struct kt_view *view)
{
    for (size_t i = 0; i < view->row_count; i++)
        free_row(&view->rows[i]);
    free(view->rows);
    *view = (struct kt_view){0};
}
