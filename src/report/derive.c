#include "report/derive.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { ASSUMED_ELEMENT_BYTES = 4, BRIEF_COLUMNS = 32 };

static int compare_tag_names(const void *left, const void *right)
{
    return strcmp(((const struct kt_tag *)left)->name, ((const struct kt_tag *)right)->name);
}

static int compare_tag_totals(const void *left, const void *right)
{
    const struct kt_tag *a = left, *b = right;
    int order = kt_descending(a->total_ns, b->total_ns);
    return order ? order : compare_tag_names(a, b);
}

struct kt_tag *kt_tags_of(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                          size_t *count)
{
    struct kt_tag *tags = calloc(kernel->site_count + 1, sizeof *tags);
    *count = 0;
    if (!tags)
        return NULL;

    for (size_t i = 0; i < kernel->site_count; i++) {
        const struct kt_site_row *site = &kernel->sites[i];
        uint32_t scope = site->site.scope;
        tags[i] = (struct kt_tag){scope ? profile->scopes.nodes[scope].name : KT_UNTAGGED,
                                  site->calls, site->total_ns};
    }
    qsort(tags, kernel->site_count, sizeof *tags, compare_tag_names);
    for (size_t i = 0; i < kernel->site_count; i++) {
        if (*count && compare_tag_names(&tags[*count - 1], &tags[i]) == 0) {
            tags[*count - 1].calls += tags[i].calls;
            tags[*count - 1].total_ns += tags[i].total_ns;
        } else {
            tags[(*count)++] = tags[i];
        }
    }
    qsort(tags, *count, sizeof *tags, compare_tag_totals);
    return tags;
}

static void add_total(struct kt_node_total *sum, struct kt_node_total part)
{
    sum->calls += part.calls;
    sum->total_ns += part.total_ns;
    sum->has_total |= part.has_total;
    sum->estimated |= part.estimated;
}

struct kt_node_total *kt_tree_totals(const struct kt_profile *profile, const struct kt_tree *tree)
{
    return kt_tree_totals_of(profile, tree, KT_ALL_ROWS);
}

struct kt_node_total *kt_tree_totals_of(const struct kt_profile *profile,
                                        const struct kt_tree *tree, enum kt_rows rows)
{
    struct kt_node_total *totals = calloc(tree->count + 1, sizeof *totals);
    if (!totals)
        return NULL;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *kernel = &profile->kernels[i];
        bool counts = kt_apis[kernel->api].on_gpu && kt_row_is_in(kernel, rows);
        for (size_t j = 0; counts && j < kernel->site_count; j++) {
            const struct kt_site_row *site = &kernel->sites[j];
            uint32_t node = tree == &profile->scopes ? site->site.scope : site->site.stack;
            add_total(&totals[node],
                      (struct kt_node_total){.calls = site->calls,
                                             .total_ns = site->total_ns,
                                             .has_total = kernel->stats.timed > 0,
                                             .estimated = kt_stats_estimated(&kernel->stats)});
            totals[node].self_ns += site->total_ns;
        }
    }
    for (size_t node = tree->count; node-- > 1;)
        add_total(&totals[tree->nodes[node].parent], totals[node]);
    return totals;
}

char *kt_scope_path(const struct kt_tree *tree, uint32_t node)
{
    size_t bytes = 0;
    if (!node)
        return strdup(KT_UNTAGGED);
    for (uint32_t at = node; at; at = tree->nodes[at].parent)
        bytes += strlen(tree->nodes[at].name) + 1;

    char *path = malloc(bytes);
    for (uint32_t at = node; path && at; at = tree->nodes[at].parent) {
        size_t length = strlen(tree->nodes[at].name);
        path[--bytes] = at == node ? '\0' : '/';
        bytes -= length;
        memcpy(path + bytes, tree->nodes[at].name, length);
    }
    return path;
}

static void add_declared(struct kt_rates *rates, const struct kt_kernel_row *kernel,
                         enum kt_level level)
{
    const struct kt_stats *stats = &kernel->stats;
    /* Grouped calls declared work too, and their time is elsewhere: price them like the rest. */
    double scale = stats->calls > stats->grouped
                       ? (double)stats->calls / (double)(stats->calls - stats->grouped)
                       : 0;

    for (size_t i = 0; i < kernel->site_count; i++) {
        const struct kt_site_row *site = &kernel->sites[i];
        struct kt_work work = site->work;
        if (site->site.level == KT_LEVEL_UNDECLARED ||
            (level != KT_EVERY_LEVEL && site->site.level != level))
            continue;
        if (work.bytes == 0 && work.elements > 0) {
            work.bytes = ASSUMED_ELEMENT_BYTES * work.elements;
            rates->bytes_assumed = true;
        }
        rates->calls += site->calls;
        rates->total_ns += site->total_ns * scale;
        kt_work_add(&rates->work, &work);
    }
}

static double ratio(double amount, double per)
{
    return amount > 0 && per > 0 ? amount / per : NAN;
}

struct kt_per_step kt_row_per_step(const struct kt_profile *profile,
                                   const struct kt_kernel_row *row)
{
    double steps = kt_if_positive((double)profile->steps.measured);
    return (struct kt_per_step){(double)row->in_steps.calls / steps,
                                row->stats.timed ? row->in_steps.total_ns / steps : NAN};
}

bool kt_lacks_filtered_rows(const struct kt_profile *profile)
{
    for (size_t i = 0; i < profile->note_count; i++)
        if (strcmp(profile->notes[i].code, "filtered") == 0)
            return true;
    return false;
}

double kt_cpu_ns(const struct kt_profile *profile)
{
    double total_ns = 0;
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (!kt_apis[profile->kernels[i].api].on_gpu)
            total_ns += profile->kernels[i].stats.total_ns;
    return total_ns;
}

double kt_row_gbps(const struct kt_kernel_row *row)
{
    /* Grouped calls moved bytes too, and their time is in another row. */
    double ns = kt_stats_mean_ns(&row->stats) * (double)row->stats.calls;
    return kt_kinds[row->kind].has_bytes && row->stats.timed ? ratio((double)row->amount, ns) : NAN;
}

static struct kt_rates with_rates(struct kt_rates rates, const struct kt_device *device)
{
    rates.elements_per_s = ratio(rates.work.elements, rates.total_ns) * 1e9;
    rates.gflops = ratio(rates.work.flops, rates.total_ns);
    rates.gbps = ratio(rates.work.bytes, rates.total_ns);
    rates.intensity = ratio(rates.work.flops, rates.work.bytes);
    rates.efficiency =
        fmax(ratio(rates.gflops, device->peak_gflops), ratio(rates.gbps, device->peak_gbps));
    return rates;
}

struct kt_rates kt_kernel_rates(const struct kt_profile *profile,
                                const struct kt_kernel_row *kernel, enum kt_level level)
{
    struct kt_rates rates = {0};
    add_declared(&rates, kernel, level);
    return with_rates(rates, &profile->devices[kernel->device]);
}

struct kt_rates kt_device_rates(const struct kt_profile *profile, uint32_t device,
                                enum kt_level level)
{
    struct kt_rates rates = {0};
    for (size_t i = 0; i < profile->kernel_count; i++)
        if (profile->kernels[i].device == device && profile->kernels[i].stats.timed)
            add_declared(&rates, &profile->kernels[i], level);
    return with_rates(rates, &profile->devices[device]);
}

static double volume(const uint32_t size[3])
{
    return (double)size[0] * size[1] * size[2];
}

static bool has_grid(const struct kt_dims *dims)
{
    /* Graphs, groups and CPU tasks have neither a grid nor a block. */
    bool has_size = dims->grid[0] || dims->grid[1] || dims->grid[2] || dims->block[0];
    return has_size && !(dims->flags & (KT_SHAPE_INDIRECT | KT_SHAPE_OTHER | KT_SHAPE_SIZED));
}

bool kt_shape_is_empty(const struct kt_dims *dims)
{
    return has_grid(dims) && volume(dims->grid) == 0;
}

bool kt_shape_underfills(const struct kt_dims *dims, const struct kt_device *device)
{
    return has_grid(dims) && volume(dims->grid) > 0 && volume(dims->grid) < device->multiprocessors;
}

double kt_shape_threads(const struct kt_dims *dims)
{
    return has_grid(dims) && dims->block[0] ? volume(dims->grid) * volume(dims->block) : NAN;
}

static struct kt_figure size_label(const char *before, const uint32_t size[3])
{
    if (size[2] != 1)
        return kt_figure("%s%ux%ux%u", before, size[0], size[1], size[2]);
    if (size[1] != 1)
        return kt_figure("%s%ux%u", before, size[0], size[1]);
    return kt_figure("%s%u", before, size[0]);
}

static struct kt_shape_label label_shape(const struct kt_dims *dims, bool brief)
{
    struct kt_figure grid = kt_figure("no grid"), block = {0}, shared = {0};
    struct kt_shape_label label;

    if (dims->flags & KT_SHAPE_OTHER)
        return (struct kt_shape_label){"other shapes"};
    if (dims->flags & KT_SHAPE_INDIRECT)
        grid = kt_figure("indirect");
    else if (dims->flags & KT_SHAPE_SIZED)
        grid = kt_bytes((double)kt_dims_bytes(dims));
    else if (has_grid(dims))
        grid = size_label(brief ? "" : "grid ", dims->grid);
    if (dims->block[0])
        block = size_label(brief ? " / " : ", block ", dims->block);
    if (dims->shared_bytes)
        shared = kt_figure(brief ? " / %s" : ", %s shared", kt_bytes(dims->shared_bytes).text);
    snprintf(label.text, sizeof label.text, "%s%s%.30s", grid.text, block.text, shared.text);
    return label;
}

struct kt_shape_label kt_shape_label(const struct kt_dims *dims)
{
    return label_shape(dims, false);
}

struct kt_shape_label kt_shape_brief(const struct kt_dims *dims)
{
    struct kt_shape_label label = label_shape(dims, true);
    if (strlen(label.text) > BRIEF_COLUMNS)
        memcpy(label.text + BRIEF_COLUMNS - strlen("..."), "...", sizeof "...");
    return label;
}

struct kt_figure kt_total_figure(double ns, bool estimated)
{
    return kt_figure("%s%s", estimated && !isnan(ns) ? "~" : "", kt_duration(ns).text);
}

struct kt_figure kt_margin_figure(const struct kt_stats *stats)
{
    if (!kt_stats_estimated(stats) || stats->total_ns <= 0)
        return (struct kt_figure){0};
    double share = fmax(kt_stats_margin_ns(stats) / stats->total_ns, 0.001);
    return share < 0.0995 ? kt_figure("+-%.1f%%", 100 * share)
                          : kt_figure("+-%.0f%%", fmin(100 * share, 999));
}

struct kt_figure kt_rank_label(const struct kt_rank *rank)
{
    return rank->rank >= 0 ? kt_figure("rank %" PRId64, rank->rank)
                           : kt_figure("pid %" PRId64, rank->pid);
}
