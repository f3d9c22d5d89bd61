#include "core/live/snapshot.h"

#include "base/grow.h"
#include "core/live/changes.h"
#include "core/live/kernels.h"
#include "core/live/origins/shares.h"
#include "core/sampling/first_calls.h"

#include <math.h>
#include <stdlib.h>

/* A variant's readings; or its peers', those of its shape or kernel, to price one that has none. */
struct estimates {
    struct kt_estimate time, launch;
    struct kt_moments workgroups; /* Of the calls that have a typical reading. */
};

/* A shape and its variants, as they were at one moment. */
struct family_copy {
    size_t count;
    struct variant_copy {
        struct kt_shape *live;
        struct estimates own;
        bool compiled; /* Its warm-ups have been taken out of `own`. */
    } variants[1 + KT_MAX_VARIANTS_PER_SHAPE];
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

/* Needs kt_copy_begin(). */
static void copy_family(struct family_copy *copy, struct kt_shape *family)
{
    copy->count = 0;
    for (struct kt_shape *variant = family; variant; variant = variant->next_variant)
        copy->variants[copy->count++] =
            (struct variant_copy){variant, {variant->time, variant->launch}};
}

static double workgroups_of(const struct family_copy *family)
{
    const struct kt_dims *dims = &family->variants[0].live->dims;
    return dims->flags & KT_SHAPE_SIZED ? 0 : (double)dims->grid[0] * dims->grid[1] * dims->grid[2];
}

static void add_peers(struct estimates *peers, const struct family_copy *family)
{
    for (size_t i = 0; i < family->count; i++) {
        const struct kt_estimate *time = &family->variants[i].own.time;
        kt_moments_merge(&peers->workgroups,
                         (struct kt_moments){time->certain.weight + time->sampled.weight,
                                             workgroups_of(family)});
        kt_estimate_merge(&peers->time, time);
        kt_estimate_merge(&peers->launch, &family->variants[i].own.launch);
    }
}

/* The kernel's other shapes, with more time if this one is larger than they. */
static struct kt_estimate at_size_of(const struct family_copy *family,
                                     const struct estimates *peers)
{
    struct kt_estimate scaled = peers->time;
    double groups = workgroups_of(family);

    if (peers->workgroups.mean > 0 && groups > peers->workgroups.mean)
        kt_estimate_scale(&scaled, groups / peers->workgroups.mean);
    return scaled;
}

/* If the family's first calls compiled the shader, has them priced as calls with no reading are,
 * and returns what they took beyond that. A shape that ran only then goes by its kernel's others.
 */
static double set_compiling_apart(struct family_copy *family, const struct estimates *own,
                                  struct estimates *peers)
{
    struct kt_estimate typical = at_size_of(family, peers);
    double compile_ns = 0;

    if (!kt_first_calls_compiled(&own->time, &typical))
        return 0;
    peers->time = typical;
    for (size_t i = 0; i < family->count; i++) {
        struct kt_estimate *time = &family->variants[i].own.time;
        compile_ns += kt_estimate_drop_warm_up(time, &typical);
        family->variants[i].compiled = true;
    }
    return fmax(round(compile_ns), 0);
}

static bool add_site(struct kt_kernel_row *row, struct kt_cell *cell, bool compiled,
                     const struct kt_estimate *peers)
{
    kt_copy_begin(cell->shape->kernel);
    struct kt_estimate time = cell->time;
    struct kt_work work = cell->work;
    kt_copy_end();

    if (compiled)
        kt_estimate_drop_warm_up(&time, peers);
    uint64_t calls = kt_counter_read(&cell->calls);
    struct kt_site_row *site = calls ? KT_APPEND(row->sites, row->site_count) : NULL;
    if (site)
        *site =
            (struct kt_site_row){cell->site, calls, kt_estimate_total(&time, calls, peers), work};
    return site || !calls;
}

/* The variant's calls are its sites' calls, and its total is shared out among them. So the parts
 * add up, although each cell is read at a moment of its own. */
static bool add_variant(struct kt_kernel_row *row, struct kt_shape_row *shape,
                        const struct variant_copy *variant, const struct estimates *peers)
{
    const struct estimates *own = &variant->own;
    size_t first_site = row->site_count;
    uint64_t calls = 0;
    double total_ns = 0;

    for (struct kt_cell *cell = &variant->live->plain; cell; cell = cell->next)
        if (!add_site(row, cell, variant->compiled,
                      kt_estimate_is_typical(&own->time) ? &own->time : &peers->time))
            return false;
    for (size_t i = first_site; i < row->site_count; i++)
        calls += row->sites[i].calls;
    if (!calls)
        return true;

    uint64_t measured_calls =
        variant->live->measured_calls < calls ? variant->live->measured_calls : calls;
    shape->stats.calls += calls;
    struct kt_in_steps in_steps = {measured_calls};
    if (shape->dims.flags & KT_SHAPE_SIZED)
        in_steps.bytes = (double)measured_calls * (double)kt_dims_bytes(&shape->dims);
    if (shape->dims.flags & KT_SHAPE_GROUPED) {
        shape->stats.grouped += calls;
    } else {
        total_ns = round(kt_estimate_total(&own->time, calls, &peers->time));
        shape->stats.total_ns += total_ns;
        in_steps.total_ns = round(
            fmin((double)measured_calls * kt_estimate_typical(&own->time, calls, &peers->time),
                 total_ns));
        shape->stats.total_variance += kt_estimate_variance(&own->time, calls, &peers->time);
        row->launch_ns += round(kt_estimate_total(&own->launch, calls, &peers->launch));
    }
    kt_in_steps_add(&row->in_steps, in_steps);
    share_out(&row->sites[first_site], row->site_count - first_site, total_ns);

    kt_copy_begin(variant->live->kernel);
    bool shared = kt_shares_snapshot(row, variant->live, calls, total_ns, in_steps);
    kt_copy_end();
    return shared;
}

/* A shape stands for sizes near its own, so the exact total corrects the steps' part. */
static void correct_bytes_in_steps(struct kt_kernel_row *row)
{
    double bytes = 0;

    for (const struct kt_shape_row *shape = row->shapes; shape < row->shapes + row->shape_count;
         shape++)
        if (shape->dims.flags & KT_SHAPE_SIZED)
            bytes += (double)shape->stats.calls * (double)kt_dims_bytes(&shape->dims);
    if (bytes > 0)
        row->in_steps.bytes = round((double)row->amount * (row->in_steps.bytes / bytes));
}

/* A call is counted before its reading comes. Readings are copied first and calls counted after,
 * so that there are never more readings than calls. */
static bool add_shape(struct kt_kernel_row *row, struct kt_shape *shape,
                      const struct estimates *kernel_peers)
{
    struct family_copy family;
    struct estimates own = {0};
    struct kt_stats first_calls = {0};

    kt_copy_begin(shape->kernel);
    struct kt_shape_row copy = {.dims = shape->dims, .occupancy = shape->occupancy};
    bool copied = kt_stats_merge(&copy.stats, &shape->stats) &&
                  (!shape->first_calls || kt_stats_merge(&first_calls, shape->first_calls));
    copy_family(&family, shape);
    kt_copy_end();

    add_peers(&own, &family);
    struct estimates peers = kt_estimate_is_typical(&own.time) ? own : *kernel_peers;
    if (first_calls.timed)
        copy.stats.compile_ns = set_compiling_apart(&family, &own, &peers);
    else if (!kt_estimate_is_typical(&own.time) && own.time.warm_up.weight > 0)
        peers.time = kt_estimate_warm_up_or(&own.time, at_size_of(&family, &peers));
    copied = copied && kt_first_calls_add(&copy.stats, &first_calls);
    kt_stats_clear(&first_calls);
    for (size_t i = 0; copied && i < family.count; i++)
        copied = add_variant(row, &copy, &family.variants[i], &peers);
    if (copy.stats.timed >= copy.stats.calls)
        copy.stats.total_variance = 0;
    if (kt_crowding_judge(&shape->crowding, &copy.stats))
        copy.stats.crowded_ns = copy.stats.total_ns;

    struct kt_shape_row *kept =
        copied && copy.stats.calls ? KT_APPEND(row->shapes, row->shape_count) : NULL;
    if (kept) {
        *kept = copy;
        return kt_stats_merge(&row->stats, &kept->stats);
    }
    copied = copied && !copy.stats.calls;
    kt_stats_clear(&copy.stats);
    return copied;
}

static struct estimates peers_of(struct kt_kernel *kernel)
{
    struct estimates peers = {0};
    struct family_copy family;

    for (struct kt_shape *shape = kernel->shapes; shape; shape = shape->next) {
        kt_copy_begin(kernel);
        copy_family(&family, shape);
        kt_copy_end();
        add_peers(&peers, &family);
    }
    return peers;
}

/* Up to some size a copy costs the same, and past that in proportion to its bytes. */
static double cost_in_bytes(const struct kt_shape *shape)
{
    const struct kt_kernel_key *key = &shape->kernel->key;
    bool on_device = key->kind == KT_KIND_FILL || key->route.direction == KT_DEVICE_TO_DEVICE;
    return (double)kt_dims_bytes(&shape->dims) + (on_device ? 2 << 20 : 128 << 10);
}

/* A copy of a size that has no reading goes by the nearest size that has, not by the row's mean. */
static struct estimates peers_by_size(const struct kt_shape *unread)
{
    struct estimates nearest = {0};
    struct family_copy family;
    double factor = 0;

    for (struct kt_shape *shape = unread->kernel->shapes; shape; shape = shape->next) {
        double ratio = cost_in_bytes(unread) / cost_in_bytes(shape);
        struct estimates peers = {0};
        if (!(shape->dims.flags & KT_SHAPE_SIZED) ||
            (factor > 0 && fabs(log(ratio)) >= fabs(log(factor))))
            continue;
        kt_copy_begin(shape->kernel);
        copy_family(&family, shape);
        kt_copy_end();
        add_peers(&peers, &family);
        if (kt_estimate_is_typical(&peers.time)) {
            nearest = peers;
            factor = ratio;
        }
    }
    kt_estimate_scale(&nearest.time, factor);
    return nearest;
}

static bool copy_kernel(struct kt_kernel_row *row, struct kt_kernel *kernel)
{
    const struct kt_kernel_key *key = &kernel->key;
    struct estimates peers = peers_of(kernel);

    kt_copy_begin(kernel);
    bool has_reading = kernel->has_reading;
    uint64_t first_ns = kernel->first_ns, last_ns = kernel->last_ns;
    kt_copy_end();

    *row = (struct kt_kernel_row){.api = key->api,
                                  .kind = key->kind,
                                  .device = key->device,
                                  .resources = key->resources,
                                  .build = key->build,
                                  .route = key->route,
                                  .amount = kt_counter_read(&kernel->amount)};
    for (struct kt_shape *shape = kernel->shapes; shape; shape = shape->next) {
        struct estimates own = shape->dims.flags & KT_SHAPE_SIZED ? peers_by_size(shape) : peers;
        if (!add_shape(row, shape, &own))
            return false;
    }
    if (has_reading) {
        row->stats.first_ns = first_ns;
        row->stats.last_ns = last_ns;
    }
    kt_kernel_row_join_sites(row);
    correct_bytes_in_steps(row);
    row->origin_count = kt_origin_rows_join(row->origins, row->origin_count);
    return kt_copy_text(&row->name, key->symbol) && kt_copy_text(&row->symbol, key->symbol) &&
           kt_copy_text(&row->id, key->id) && kt_copy_text(&row->backend, key->backend);
}

bool kt_rows_snapshot(struct kt_profile *profile)
{
    size_t count = 0;
    for (struct kt_kernel *kernel = kt_first_kernel; kernel; kernel = kernel->next)
        count++;
    profile->kernels = calloc(count + 1, sizeof *profile->kernels);
    if (!profile->kernels)
        return false;

    for (struct kt_kernel *kernel = kt_first_kernel; count--; kernel = kernel->next) {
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
