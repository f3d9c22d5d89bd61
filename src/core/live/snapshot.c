#include "core/live/snapshot.h"

#include "core/live/kernels.h"

#include <math.h>
#include <stdlib.h>

/* The readings of a shape's variants, or of a kernel's shapes, to price one that has none. */
struct peers {
    struct kt_estimate time, launch;
};

/* Scales the parts to whole nanoseconds that add up to the total. */
static void share_out(struct kt_site_row *sites, size_t count, double total_ns)
{
    double sum_ns = 0, running_ns = 0, given_ns = 0;
    for (size_t i = 0; i < count; i++)
        sum_ns += sites[i].total_ns;
    for (size_t i = 0; i < count; i++) {
        running_ns += sites[i].total_ns;
        double due_ns =
            sum_ns > 0 && i + 1 < count ? round(running_ns / sum_ns * total_ns) : total_ns;
        sites[i].total_ns = due_ns - given_ns;
        given_ns = due_ns;
    }
}

static void add_peers(struct peers *peers, const struct kt_shape *family)
{
    for (const struct kt_shape *variant = family; variant; variant = variant->next_variant) {
        kt_estimate_merge(&peers->time, &variant->time);
        kt_estimate_merge(&peers->launch, &variant->launch);
    }
}

/* Returns the variant's calls. */
static uint64_t add_sites(struct kt_kernel_row *row, struct kt_shape *variant,
                          const struct peers *peers)
{
    const struct kt_estimate *cell_peers =
        kt_estimate_is_typical(&variant->time) ? &variant->time : &peers->time;
    uint64_t variant_calls = 0;

    for (struct kt_cell *cell = &variant->plain; cell; cell = cell->next) {
        uint64_t calls = kt_counter_read(&cell->calls);
        if (calls)
            row->sites[row->site_count++] = (struct kt_site_row){
                cell->site, calls, kt_estimate_total(&cell->time, calls, cell_peers), cell->work};
        variant_calls += calls;
    }
    return variant_calls;
}

static void add_variant(struct kt_kernel_row *row, struct kt_stats *stats, struct kt_shape *variant,
                        const struct peers *peers)
{
    size_t first_site = row->site_count;
    uint64_t calls = add_sites(row, variant, peers);
    double total_ns = 0;

    stats->calls += calls;
    if (variant->family->dims.flags & KT_SHAPE_GROUPED) {
        stats->grouped += calls;
    } else {
        total_ns = round(kt_estimate_total(&variant->time, calls, &peers->time));
        stats->total_ns += total_ns;
        stats->total_variance += kt_estimate_variance(&variant->time, calls, &peers->time);
        row->launch_ns += round(kt_estimate_total(&variant->launch, calls, &peers->launch));
    }
    share_out(&row->sites[first_site], row->site_count - first_site, total_ns);
}

static bool add_shape(struct kt_kernel_row *row, struct kt_shape *shape,
                      const struct peers *kernel_peers)
{
    struct kt_stats estimated = {0};
    struct peers family = {0};

    add_peers(&family, shape);
    for (struct kt_shape *variant = shape; variant; variant = variant->next_variant)
        add_variant(row, &estimated, variant,
                    kt_estimate_is_typical(&family.time) ? &family : kernel_peers);
    if (!estimated.calls)
        return true;
    if (shape->stats.timed >= estimated.calls)
        estimated.total_variance = 0;

    struct kt_shape_row *copy = &row->shapes[row->shape_count++];
    *copy = (struct kt_shape_row){shape->dims, estimated, shape->occupancy};
    return kt_stats_merge(&copy->stats, &shape->stats) && kt_stats_merge(&row->stats, &copy->stats);
}

static bool copy_kernel(struct kt_kernel_row *row, struct kt_kernel *kernel)
{
    const struct kt_kernel_key *key = &kernel->key;
    struct peers peers = {0};
    size_t cell_count = 0;

    for (struct kt_shape *shape = kernel->shapes; shape; shape = shape->next) {
        add_peers(&peers, shape);
        for (struct kt_shape *variant = shape; variant; variant = variant->next_variant)
            for (struct kt_cell *cell = &variant->plain; cell; cell = cell->next)
                cell_count++;
    }
    if (!cell_count)
        return true;

    *row = (struct kt_kernel_row){
        .api = key->api, .kind = key->kind, .device = key->device, .resources = key->resources};
    row->shapes = malloc(kernel->shape_count * sizeof *row->shapes);
    row->sites = malloc(cell_count * sizeof *row->sites);
    bool copied = row->shapes && row->sites && kt_copy_text(&row->name, key->symbol) &&
                  kt_copy_text(&row->symbol, key->symbol) && kt_copy_text(&row->id, key->id) &&
                  kt_copy_text(&row->backend, key->backend);
    for (struct kt_shape *shape = kernel->shapes; copied && shape; shape = shape->next)
        copied = add_shape(row, shape, &peers);
    if (kernel->has_reading) {
        row->stats.first_ns = kernel->first_ns;
        row->stats.last_ns = kernel->last_ns;
    }
    kt_kernel_row_join_sites(row);
    return copied;
}

bool kt_rows_snapshot(struct kt_profile *profile)
{
    size_t count = 0;
    for (struct kt_kernel *kernel = kt_first_kernel; kernel; kernel = kernel->next)
        count++;
    profile->kernels = calloc(count + 1, sizeof *profile->kernels);
    if (!profile->kernels)
        return false;

    for (struct kt_kernel *kernel = kt_first_kernel; kernel; kernel = kernel->next) {
        struct kt_kernel_row *row = &profile->kernels[profile->kernel_count];
        bool copied = copy_kernel(row, kernel);
        kernel->row = copied && row->stats.calls ? (uint32_t)profile->kernel_count++ : UINT32_MAX;
        if (kernel->row == UINT32_MAX)
            kt_kernel_row_free(row);
        if (!copied)
            return false;
    }
    return true;
}
