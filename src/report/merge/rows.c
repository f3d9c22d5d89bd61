#include "report/merge/rows.h"

#include "base/grow.h"

#include <math.h>

bool kt_row_sum_start(struct kt_row_sum *sum, const struct kt_kernel_row *first, uint32_t device)
{
    struct kt_kernel_row *row = &sum->row;
    *row = (struct kt_kernel_row){
        .api = first->api, .kind = first->kind, .device = device, .route = first->route};
    return kt_copy_text(&row->name, first->name) && kt_copy_text(&row->symbol, first->symbol) &&
           kt_copy_text(&row->id, first->id) && kt_copy_text(&row->backend, first->backend) &&
           kt_copy_text(&row->unknown_api, first->unknown_api) &&
           kt_copy_text(&row->unknown_kind, first->unknown_kind);
}

static struct kt_shape_row *find_shape(const struct kt_parts *parts, const struct kt_dims *dims)
{
    for (size_t i = 0; i < parts->row.shape_count; i++)
        if (memcmp(&parts->row.shapes[i].dims, dims, sizeof *dims) == 0)
            return &parts->row.shapes[i];
    return NULL;
}

static bool add_shape(struct kt_row_sum *sum, struct kt_parts *parts,
                      const struct kt_shape_row *shape)
{
    struct kt_dims dims = shape->dims;
    struct kt_shape_row *into = find_shape(parts, &dims);

    if (!into && parts->row.shape_count >= KT_MAX_MERGED_SHAPES) {
        dims = (struct kt_dims){.flags = KT_SHAPE_OTHER | (dims.flags & KT_SHAPE_GROUPED)};
        into = find_shape(parts, &dims);
        sum->shapes_overflowed = true;
    }
    if (!into)
        into = KT_APPEND(parts->row.shapes, parts->row.shape_count);
    if (!into)
        return false;
    into->dims = dims;
    if (into->occupancy == 0 && !(dims.flags & KT_SHAPE_OTHER))
        into->occupancy = shape->occupancy;
    return kt_stats_merge(&into->stats, &shape->stats);
}

static bool add_site(struct kt_parts *parts, struct kt_site_row site)
{
    if (parts->row.site_count == parts->site_room) {
        kt_kernel_row_join_sites(&parts->row);
        size_t room = 2 * parts->row.site_count + 2;
        struct kt_site_row *sites = reallocarray(parts->row.sites, room, sizeof *sites);
        if (!sites)
            return false;
        parts->row.sites = sites;
        parts->site_room = room;
    }
    parts->row.sites[parts->row.site_count++] = site;
    return true;
}

static bool add_origin(struct kt_parts *parts, struct kt_origin_row origin)
{
    struct kt_kernel_row *row = &parts->row;

    if (row->origin_count == parts->origin_room) {
        /* A row with no owner yet is joined to none, and leaves its sum in the first place. */
        size_t joined = kt_origin_rows_join(row->origins, row->origin_count);
        row->origin_count = joined || !row->origin_count ? joined : 1;
        size_t room = 2 * row->origin_count + 2;
        struct kt_origin_row *origins = reallocarray(row->origins, room, sizeof *origins);
        if (!origins)
            return false;
        row->origins = origins;
        parts->origin_room = room;
    }
    row->origins[row->origin_count++] = origin;
    return true;
}

static bool add_origins(struct kt_parts *parts, const struct kt_kernel_row *kernel,
                        const uint32_t *moved_to)
{
    bool added =
        kernel->origin_count ||
        add_origin(parts, (struct kt_origin_row){0, kernel->stats.calls, kernel->stats.total_ns,
                                                 kernel->in_steps});

    for (size_t i = 0; added && i < kernel->origin_count; i++) {
        struct kt_origin_row origin = kernel->origins[i];
        origin.origin = moved_to[origin.origin];
        added = add_origin(parts, origin);
    }
    return added;
}

static void add_spread(struct kt_spread *into, struct kt_spread from, uint32_t first_rank)
{
    bool is_first = into->totals.weight == 0;
    if (from.totals.weight == 0)
        return;
    if (is_first || from.min_ns < into->min_ns) {
        into->min_ns = from.min_ns;
        into->fastest = first_rank + from.fastest;
    }
    if (is_first || from.max_ns > into->max_ns) {
        into->max_ns = from.max_ns;
        into->slowest = first_rank + from.slowest;
    }
    kt_moments_merge(&into->totals, from.totals);
}

static void close_rank(struct kt_row_sum *sum)
{
    double ns = sum->open_rank_ns;
    if (sum->has_open_rank)
        add_spread(&sum->row.spread, (struct kt_spread){{1, ns}, ns, ns}, sum->open_rank);
    sum->has_open_rank = false;
    sum->open_rank_ns = 0;
}

static void add_to_spread(struct kt_row_sum *sum, const struct kt_kernel_row *kernel,
                          const struct kt_renumbering *renumbering)
{
    if (sum->open_rank != renumbering->first_rank)
        close_rank(sum);
    if (renumbering->is_merge) {
        add_spread(&sum->row.spread, kernel->spread, renumbering->first_rank);
        return;
    }
    sum->has_open_rank = true;
    sum->open_rank = renumbering->first_rank;
    sum->open_rank_ns += kernel->stats.total_ns;
}

bool kt_row_sum_add(struct kt_row_sum *sum, const struct kt_kernel_row *kernel,
                    const struct kt_renumbering *renumbering)
{
    struct kt_parts *parts = kernel->stats.timed ? &sum->timed : &sum->untimed;
    bool added = true;

    sum->row.launch_ns += kernel->launch_ns;
    sum->row.amount += kernel->amount;
    kt_in_steps_add(&parts->row.in_steps, kernel->in_steps);
    if (!sum->row.build)
        sum->row.build = kernel->build;
    if (!sum->row.resources.known)
        sum->row.resources = kernel->resources;
    if (kernel->stats.timed) {
        if (!sum->has_reading)
            sum->row.stats.first_ns = kernel->stats.first_ns;
        sum->row.stats.last_ns = kernel->stats.last_ns;
        sum->has_reading = true;
        add_to_spread(sum, kernel, renumbering);
    }
    for (size_t i = 0; added && i < kernel->shape_count; i++)
        added = add_shape(sum, parts, &kernel->shapes[i]);
    for (size_t i = 0; added && i < kernel->site_count; i++) {
        struct kt_site_row site = kernel->sites[i];
        site.site.scope = renumbering->scopes[site.site.scope];
        site.site.stack = renumbering->stacks[site.site.stack];
        added = add_site(parts, site);
    }
    return added && add_origins(parts, kernel, renumbering->origins);
}

static bool add_up_shapes(const struct kt_parts *parts, struct kt_stats *stats)
{
    for (size_t i = 0; i < parts->row.shape_count; i++)
        if (!kt_stats_merge(stats, &parts->row.shapes[i].stats))
            return false;
    return true;
}

static void price_shape(struct kt_stats *stats, const struct kt_stats *peers)
{
    double calls = (double)(stats->calls - stats->grouped), mean_ns = kt_stats_mean_ns(peers);
    /* The calls ran in another process, whose pace no reading shows: so they are taken to be off
     * together, by the peers' spread or by a tenth, whichever is more. */
    double doubt_ns = calls * fmax(kt_stats_stddev_ns(peers), mean_ns / 10);

    stats->total_ns = round(calls * mean_ns);
    stats->total_variance = doubt_ns * doubt_ns;
}

/* Shares a total out by calls, in whole nanoseconds that add up to it. */
struct pricing {
    double calls, total_ns, calls_so_far, given_ns;
};

static double price_next(struct pricing *pricing, uint64_t calls)
{
    double before_ns = pricing->given_ns;

    pricing->calls_so_far += (double)calls;
    pricing->given_ns = round(fmin(pricing->calls_so_far / pricing->calls, 1) * pricing->total_ns);
    return pricing->given_ns - before_ns;
}

static void price_parts(struct kt_kernel_row *row, double calls, double total_ns)
{
    struct pricing of_sites = {calls, total_ns}, of_origins = of_sites;

    for (size_t i = 0; calls > 0 && i < row->site_count; i++)
        row->sites[i].total_ns = price_next(&of_sites, row->sites[i].calls);
    for (size_t i = 0; calls > 0 && i < row->origin_count; i++)
        row->origins[i].total_ns = price_next(&of_origins, row->origins[i].calls);
}

static bool price_untimed(struct kt_row_sum *sum)
{
    struct kt_stats all = {0};
    struct kt_in_steps *in_steps = &sum->untimed.row.in_steps;
    double total_ns = 0, calls = 0;
    bool added = add_up_shapes(&sum->timed, &all);

    for (size_t i = 0; added && i < sum->untimed.row.shape_count; i++) {
        struct kt_shape_row *shape = &sum->untimed.row.shapes[i];
        const struct kt_shape_row *peer = find_shape(&sum->timed, &shape->dims);
        price_shape(&shape->stats, peer && peer->stats.timed ? &peer->stats : &all);
        total_ns += shape->stats.total_ns;
        calls += (double)shape->stats.calls;
    }
    price_parts(&sum->untimed.row, calls, total_ns);
    if (calls > 0)
        in_steps->total_ns = round(total_ns * fmin((double)in_steps->calls / calls, 1));

    struct pricing of_steps = {(double)in_steps->calls, in_steps->total_ns};
    for (size_t i = 0; in_steps->calls && i < sum->untimed.row.origin_count; i++) {
        struct kt_in_steps *part = &sum->untimed.row.origins[i].in_steps;
        part->total_ns = price_next(&of_steps, part->calls);
    }
    kt_stats_clear(&all);
    return added;
}

bool kt_row_sum_finish(struct kt_row_sum *sum, struct kt_kernel_row *row)
{
    struct kt_parts *parts = &sum->timed, *untimed = &sum->untimed;
    struct kt_stats stats = {0};
    bool added = !sum->has_reading || !untimed->row.shape_count || price_untimed(sum);

    for (size_t i = 0; added && i < untimed->row.shape_count; i++)
        added = add_shape(sum, parts, &untimed->row.shapes[i]);
    for (size_t i = 0; added && i < untimed->row.site_count; i++)
        added = add_site(parts, untimed->row.sites[i]);
    for (size_t i = 0; added && i < untimed->row.origin_count; i++)
        added = add_origin(parts, untimed->row.origins[i]);
    added = added && add_up_shapes(parts, &stats);
    kt_kernel_row_join_sites(&parts->row);
    close_rank(sum);

    stats.first_ns = sum->row.stats.first_ns;
    stats.last_ns = sum->row.stats.last_ns;
    *row = sum->row;
    row->stats = stats;
    row->in_steps = parts->row.in_steps;
    kt_in_steps_add(&row->in_steps, untimed->row.in_steps);
    row->shapes = parts->row.shapes;
    row->shape_count = parts->row.shape_count;
    row->sites = parts->row.sites;
    row->site_count = parts->row.site_count;
    row->origins = parts->row.origins;
    row->origin_count = kt_origin_rows_join(row->origins, parts->row.origin_count);
    sum->row = (struct kt_kernel_row){0};
    *parts = (struct kt_parts){0};
    return added;
}

void kt_row_sum_free(struct kt_row_sum *sum)
{
    kt_kernel_row_free(&sum->row);
    kt_kernel_row_free(&sum->timed.row);
    kt_kernel_row_free(&sum->untimed.row);
}
