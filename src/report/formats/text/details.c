/* Under each kernel: the rest of its statistics, its resources, its shapes and its tags. */
#include "report/derive.h"
#include "report/formats/text/sections.h"
#include "report/names/shorten.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_PARTS = 8, INDENT = 6, NAME_COLUMNS = 300 };

static bool put_totals(const struct kt_view *view, const struct kt_row *row,
                       const struct kt_text_page *page)
{
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    struct kt_figure margin = kt_margin_figure(&row->stats);
    struct kt_sentence text = {0};

    kt_sentence_add(&text, "share %s", kt_percent(row->share).text);
    if (view->options.per_step)
        kt_sentence_add(&text, ", time per step %s, calls per step %s",
                        kt_total_figure(kt_row_ns(view, row), row->estimated).text,
                        kt_mean_count((double)row->in_steps.calls / view->steps).text);
    return kt_put_wrapped(page, "", INDENT, "%s, total %s%s%s, mean %s", text.text,
                          kt_total_figure(times.total_ns, row->estimated).text,
                          margin.text[0] ? " " : "", margin.text, kt_duration(times.mean_ns).text);
}

static bool put_amount(const struct kt_kernel_row *row, const struct kt_text_page *page)
{
    if (kt_kinds[row->kind].has_draws)
        return kt_put_wrapped(page, "", INDENT, "%s draw%s in all", kt_count(row->amount).text,
                              kt_plural(row->amount));
    return !kt_kinds[row->kind].has_bytes ||
           kt_put_wrapped(page, "", INDENT, "%s in all, at %s GB/s",
                          kt_bytes((double)row->amount).text, kt_decimal(kt_row_gbps(row)).text);
}

static bool put_readings(const struct kt_row *row, const struct kt_text_page *page)
{
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    return !row->stats.timed ||
           kt_put_wrapped(page, "", INDENT,
                          "min %s, p50 %s, p90 %s, p99 %s, max %s, stddev %s, first %s, last %s",
                          kt_duration(times.min_ns).text, kt_duration(times.p50_ns).text,
                          kt_duration(times.p90_ns).text, kt_duration(times.p99_ns).text,
                          kt_duration(times.max_ns).text, kt_duration(times.stddev_ns).text,
                          kt_duration(times.first_ns).text, kt_duration(times.last_ns).text);
}

static bool put_compiling(const struct kt_row *row, const struct kt_text_page *page)
{
    return row->stats.compile_ns == 0 ||
           kt_put_wrapped(page, "", INDENT, "%s more went to compiling, inside the first call",
                          kt_duration(row->stats.compile_ns).text);
}

static bool put_waiting(const struct kt_row *row, const struct kt_text_page *page)
{
    return !kt_stats_include_waiting(&row->stats) ||
           kt_put_wrapped(page, "", INDENT, "its %s", KT_WAITING_MEANING);
}

static bool put_facts(const struct kt_kernel_row *kernel, const struct kt_text_page *page)
{
    const struct kt_stats *stats = &kernel->stats;
    const struct kt_resources *resources = &kernel->resources;
    struct kt_figure lost = {0}, grouped = {0}, launch = {0};
    struct kt_figure registers = {0}, shared = {0}, local = {0};

    if (stats->lost)
        lost = kt_figure(", %s lost their reading", kt_count(stats->lost).text);
    if (stats->grouped)
        grouped = kt_figure(", %s in a graph or group", kt_count(stats->grouped).text);
    if (kernel->launch_ns > 0)
        launch = kt_figure("; %s in launch calls", kt_duration(kernel->launch_ns).text);
    if (resources->registers)
        registers = kt_figure("; %u registers", resources->registers);
    if (resources->static_shared_bytes)
        shared = kt_figure("; %s static shared", kt_bytes(resources->static_shared_bytes).text);
    if (resources->local_bytes)
        local = kt_figure("; %s local", kt_bytes(resources->local_bytes).text);
    return kt_put_wrapped(page, "", INDENT, "%s of %s timed%s%s%s%s%s%s",
                          kt_count(stats->timed).text, kt_count(stats->calls).text, lost.text,
                          grouped.text, launch.text, registers.text, shared.text, local.text);
}

/* A shape, a tag, or the sum of those that are not listed. */
struct part {
    const char *name;
    uint64_t calls, grouped;
    double total_ns;
    struct kt_figure threads, occupancy;
};

static void add_part(struct kt_table *table, const struct kt_row *row, struct part part)
{
    double ns = row->has_total && part.calls > part.grouped ? part.total_ns : NAN;
    kt_table_add(table, part.name, 0, "%s\t%s\t%s\t%s\t%s\t%s",
                 kt_percent(ns / row->stats.total_ns).text,
                 kt_total_figure(ns, row->estimated).text, kt_count(part.calls).text,
                 kt_duration(ns / (double)(part.calls - part.grouped)).text, part.threads.text,
                 part.occupancy.text);
}

/* Lists the first few and adds up the rest, so that the column still gives the kernel's total. */
static bool put_parts(const struct kt_row *row, const char *titles, const struct part *listed,
                      size_t count, const struct kt_text_page *page)
{
    struct kt_table table = {titles, INDENT};
    struct kt_figure name = kt_figure("(%s more)", kt_count(count - MOST_PARTS).text);
    struct part rest = {name.text, row->stats.calls, 0, row->stats.total_ns};

    for (size_t i = 0; i < count && i < MOST_PARTS; i++) {
        add_part(&table, row, listed[i]);
        rest.calls -= listed[i].calls;
        rest.total_ns -= listed[i].total_ns;
    }
    if (count > MOST_PARTS)
        add_part(&table, row, rest);
    return kt_table_put(&table, NULL, page);
}

static int compare_shapes(const void *left, const void *right)
{
    const struct kt_shape_row *a = *(const struct kt_shape_row *const *)left;
    const struct kt_shape_row *b = *(const struct kt_shape_row *const *)right;
    int order = kt_descending(a->stats.total_ns, b->stats.total_ns);
    return order ? order : (a > b) - (a < b);
}

static struct part shape_part(const struct kt_shape_row *shape, const struct kt_device *device,
                              char name[2 * KT_PAGE_COLUMNS])
{
    struct part part = {name, shape->stats.calls, shape->stats.grouped, shape->stats.total_ns};
    double threads = kt_shape_threads(&shape->dims);

    snprintf(name, 2 * KT_PAGE_COLUMNS, "%s%s%s%s", kt_shape_label(&shape->dims).text,
             kt_shape_is_empty(&shape->dims)             ? " [empty]"
             : kt_shape_underfills(&shape->dims, device) ? " [small grid]"
                                                         : "",
             shape->stats.grouped ? " [grouped]" : "",
             kt_stats_include_waiting(&shape->stats) ? " [includes waiting]" : "");
    if (!isnan(threads))
        part.threads = threads < 1e12 ? kt_count((uint64_t)threads) : kt_scaled(threads);
    if (shape->occupancy > 0)
        part.occupancy = kt_figure("%.0f%%", 100 * shape->occupancy);
    return part;
}

static bool put_shapes(const struct kt_row *row, const struct kt_device *device,
                       const struct kt_text_page *page)
{
    const struct kt_kernel_row *kernel = row->kernel;
    size_t count = kernel->shape_count;
    char names[MOST_PARTS][2 * KT_PAGE_COLUMNS];
    struct part parts[MOST_PARTS];
    if (count == 1 &&
        memcmp(&kernel->shapes->dims, &(struct kt_dims){0}, sizeof(struct kt_dims)) == 0)
        return true;

    const struct kt_shape_row **shapes = calloc(count + 1, sizeof *shapes);
    if (!shapes)
        return false;
    for (size_t i = 0; i < count; i++)
        shapes[i] = &kernel->shapes[i];
    qsort(shapes, count, sizeof *shapes, compare_shapes);
    for (size_t i = 0; i < count && i < MOST_PARTS; i++)
        parts[i] = shape_part(shapes[i], device, names[i]);
    free(shapes);
    return put_parts(row, "Share\t?Total\tCalls\tMean\t???Threads\t??Occupancy\tShape", parts,
                     count, page);
}

static bool put_tags(const struct kt_profile *profile, const struct kt_row *row,
                     const struct kt_text_page *page)
{
    struct part parts[MOST_PARTS];
    size_t count;
    struct kt_tag *tags = kt_tags_of(profile, row->kernel, &count);
    if (!tags)
        return false;

    for (size_t i = 0; i < count && i < MOST_PARTS; i++)
        parts[i] = (struct part){tags[i].name, tags[i].calls, 0, tags[i].total_ns};
    bool is_untagged = count == 1 && strcmp(tags[0].name, KT_UNTAGGED) == 0;
    free(tags);
    return is_untagged || put_parts(row, "Share\tTotal\tCalls\tMean\t\t\tTag", parts, count, page);
}

static bool put_owners(const struct kt_profile *profile, const struct kt_row *row,
                       enum kt_grouping grouping, const struct kt_text_page *page)
{
    struct kt_profile alone = *profile;
    struct kt_view owners;
    struct part parts[MOST_PARTS];
    if (!row->kernel->origin_count)
        return true;

    alone.kernels = (struct kt_kernel_row *)row->kernel;
    alone.kernel_count = 1;
    if (!kt_telling_view_make(&owners, &alone, &(struct kt_view_options){.grouping = grouping}))
        return false;
    for (size_t i = 0; i < owners.row_count && i < MOST_PARTS; i++) {
        const struct kt_row *owner = &owners.rows[i];
        parts[i] = (struct part){owner->name, owner->stats.calls, 0, owner->stats.total_ns};
    }
    struct kt_figure titles =
        kt_figure("Share\tTotal\tCalls\tMean\t\t\t%s", kt_groupings[grouping].title);
    bool written = put_parts(row, titles.text, parts, owners.row_count, page);
    kt_view_free(&owners);
    return written;
}

bool kt_put_details(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    size_t count = kt_least(view->gpu_row_count, most);
    char **labels = KT_SHORTEN_ROWS(view->rows, count, NAME_COLUMNS);
    bool written = labels;

    for (size_t i = 0; written && i < count; i++) {
        const struct kt_row *row = &view->rows[i];
        fputs(i ? "\n" : "\nKernels in detail\n", page->out);
        written = kt_put_wrapped(page, kt_figure("%zu", i + 1).text, INDENT, "%s", labels[i]) &&
                  put_totals(view, row, page) && put_amount(row->kernel, page) &&
                  put_facts(row->kernel, page) && put_readings(row, page) &&
                  put_compiling(row, page) && put_waiting(row, page) &&
                  put_shapes(row, &view->profile->devices[row->kernel->device], page) &&
                  put_tags(view->profile, row, page) &&
                  put_owners(view->profile, row, KT_BY_LINE, page) &&
                  put_owners(view->profile, row, KT_BY_MODULE, page) &&
                  put_owners(view->profile, row, KT_BY_OP, page);
    }
    if (count < view->gpu_row_count)
        fprintf(page->out, "\n(%s more: `--top %zu` lists them all)\n",
                kt_count(view->gpu_row_count - count).text, view->gpu_row_count);
    kt_names_free(labels);
    return written;
}
