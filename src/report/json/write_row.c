#include "report/json/write_row.h"

#include "report/derive.h"
#include "report/names/category.h"
#include "report/origins/write_members.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void write_counts(struct kt_emitter *json, const struct kt_stats *stats,
                         const struct kt_times *times)
{
    kt_emit_count(json, "calls", stats->calls);
    kt_emit_count(json, "timed", stats->timed);
    kt_emit_count(json, "lost", stats->lost);
    kt_emit_count(json, "grouped", stats->grouped);
    kt_emit_number(json, "total_ns", times->total_ns);
    kt_emit_rounded(json, "mean_ns", times->mean_ns);
    kt_emit_number(json, "min_ns", times->min_ns);
    kt_emit_number(json, "max_ns", times->max_ns);
    kt_emit_number(json, "first_ns", times->first_ns);
    kt_emit_number(json, "last_ns", times->last_ns);
    if (stats->compile_ns > 0)
        kt_emit_number(json, "compile_ns", stats->compile_ns);
}

static void write_distribution(struct kt_emitter *json, const struct kt_times *times)
{
    kt_emit_rounded(json, "stddev_ns", times->stddev_ns);
    kt_emit_rounded(json, "p50_ns", times->p50_ns);
    kt_emit_rounded(json, "p90_ns", times->p90_ns);
    kt_emit_rounded(json, "p99_ns", times->p99_ns);
}

static void write_moments(struct kt_emitter *json, const char *key, struct kt_moments moments)
{
    kt_emit_open(json, key, '[');
    kt_emit_number(json, NULL, moments.weight);
    kt_emit_number(json, NULL, moments.mean);
    kt_emit_number(json, NULL, moments.squares);
    kt_emit_close(json, ']');
}

static void write_what_merges(struct kt_emitter *json, const struct kt_stats *stats)
{
    kt_emit_number(json, "total_variance", stats->total_variance);
    write_moments(json, "readings", stats->readings);
    kt_emit_open(json, "histogram", '[');
    for (uint32_t i = 0; i < stats->histogram.count; i++) {
        kt_emit_count(json, NULL, kt_bucket_floor_ns(stats->histogram.buckets[i].index));
        kt_emit_number(json, NULL, stats->histogram.buckets[i].weight);
    }
    kt_emit_close(json, ']');
}

static void write_size(struct kt_emitter *json, const char *key, const uint32_t size[3])
{
    kt_emit_open(json, key, '[');
    for (size_t i = 0; i < 3; i++)
        kt_emit_count(json, NULL, size[i]);
    kt_emit_close(json, ']');
}

static void write_flags(struct kt_emitter *json, const struct kt_dims *dims,
                        const struct kt_device *device)
{
    kt_emit_open(json, "flags", '[');
    for (size_t bit = 0; bit < KT_SHAPE_FLAG_COUNT; bit++)
        if (dims->flags & 1U << bit)
            kt_emit_text(json, NULL, kt_shape_flag_names[bit]);
    if (kt_shape_is_empty(dims))
        kt_emit_text(json, NULL, "empty");
    if (kt_shape_underfills(dims, device))
        kt_emit_text(json, NULL, "small-grid");
    kt_emit_close(json, ']');
}

static double if_timed(const struct kt_kernel_row *kernel, double ns)
{
    return kernel->stats.timed ? ns : NAN;
}

void kt_write_shapes(struct kt_emitter *json, const struct kt_kernel_row *kernel,
                     const struct kt_device *device)
{
    kt_emit_open(json, "shapes", '[');
    for (size_t i = 0; i < kernel->shape_count; i++) {
        const struct kt_shape_row *shape = &kernel->shapes[i];
        struct kt_times times = kt_times_of(&shape->stats, kernel->stats.timed);
        /* 0 and not null for a grouped shape, so that scripts can add the shapes up. */
        times.total_ns = if_timed(kernel, shape->stats.total_ns);

        kt_emit_open(json, NULL, '{');
        bool is_sized = shape->dims.flags & KT_SHAPE_SIZED;
        if (is_sized)
            kt_emit_count(json, "bytes", kt_dims_bytes(&shape->dims));
        write_size(json, "grid", is_sized ? (uint32_t[3]){0} : shape->dims.grid);
        write_size(json, "block", shape->dims.block);
        kt_emit_count(json, "shared_bytes", shape->dims.shared_bytes);
        kt_emit_rounded(json, "threads", kt_shape_threads(&shape->dims));
        write_flags(json, &shape->dims, device);
        kt_emit_number(json, "occupancy", kt_if_positive(shape->occupancy));
        write_counts(json, &shape->stats, &times);
        if (shape->stats.crowded_ns > 0)
            kt_emit_number(json, "crowded_ns", shape->stats.crowded_ns);
        write_what_merges(json, &shape->stats);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static void write_work(struct kt_emitter *json, const struct kt_work *work)
{
    kt_emit_number(json, "elements", work->elements);
    kt_emit_number(json, "flops", work->flops);
    kt_emit_number(json, "bytes", work->bytes);
    kt_emit_number(json, "cache_misses", work->cache_misses);
}

static void write_sites(struct kt_emitter *json, const struct kt_kernel_row *kernel)
{
    kt_emit_open(json, "sites", '[');
    for (size_t i = 0; i < kernel->site_count; i++) {
        const struct kt_site_row *site = &kernel->sites[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_count(json, "scope", site->site.scope);
        kt_emit_count(json, "stack", site->site.stack);
        kt_emit_count(json, "calls", site->calls);
        kt_emit_number(json, "total_ns", if_timed(kernel, site->total_ns));
        if (site->site.level != KT_LEVEL_UNDECLARED) {
            kt_emit_text(json, "level", kt_level_names[site->site.level]);
            kt_emit_open(json, "work", '{');
            write_work(json, &site->work);
            kt_emit_close(json, '}');
        }
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static bool write_tags(struct kt_emitter *json, const struct kt_profile *profile,
                       const struct kt_kernel_row *kernel)
{
    size_t count;
    struct kt_tag *tags = kt_tags_of(profile, kernel, &count);
    if (!tags)
        return false;

    kt_emit_open(json, "tags", '[');
    for (size_t i = 0; i < count; i++) {
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", tags[i].name);
        kt_emit_count(json, "calls", tags[i].calls);
        kt_emit_number(json, "total_ns", if_timed(kernel, tags[i].total_ns));
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    free(tags);
    return true;
}

static void write_rates(struct kt_emitter *json, const char *key, struct kt_rates rates)
{
    if (!rates.calls)
        return;
    kt_emit_open(json, key, '{');
    kt_emit_count(json, "calls", rates.calls);
    kt_emit_rounded(json, "total_ns", kt_if_positive(rates.total_ns));
    write_work(json, &rates.work);
    kt_emit_bool(json, "bytes_assumed", rates.bytes_assumed);
    kt_emit_rounded(json, "elements_per_s", rates.elements_per_s);
    kt_emit_rounded(json, "gflops", rates.gflops);
    kt_emit_rounded(json, "gbps", rates.gbps);
    kt_emit_rounded(json, "intensity", rates.intensity);
    kt_emit_rounded(json, "efficiency", rates.efficiency);
    kt_emit_close(json, '}');
}

void kt_write_declared(struct kt_emitter *json, const struct kt_profile *profile,
                       const struct kt_kernel_row *kernel, uint32_t device)
{
    struct kt_rates rates[KT_EVERY_LEVEL + 1];
    for (enum kt_level level = KT_LEVEL_WHOLE; level <= KT_EVERY_LEVEL; level++)
        rates[level] = kernel ? kt_kernel_rates(profile, kernel, level)
                              : kt_device_rates(profile, device, level);
    if (!rates[KT_EVERY_LEVEL].calls)
        return;

    write_rates(json, "work", rates[KT_EVERY_LEVEL]);
    kt_emit_open(json, "levels", '{');
    for (enum kt_level level = KT_LEVEL_WHOLE; level < KT_LEVEL_COUNT; level++)
        write_rates(json, kt_level_names[level], rates[level]);
    kt_emit_close(json, '}');
}

static void write_resources(struct kt_emitter *json, const struct kt_resources *resources)
{
    if (!resources->known) {
        kt_emit_text(json, "resources", NULL);
        return;
    }
    kt_emit_open(json, "resources", '{');
    kt_emit_count(json, "registers", resources->registers);
    kt_emit_count(json, "static_shared_bytes", resources->static_shared_bytes);
    kt_emit_count(json, "local_bytes", resources->local_bytes);
    kt_emit_close(json, '}');
}

static void write_spread(struct kt_emitter *json, const struct kt_spread *spread)
{
    if (spread->totals.weight == 0)
        return;
    kt_emit_open(json, "spread", '{');
    kt_emit_number(json, "ranks", spread->totals.weight);
    kt_emit_number(json, "mean_ns", spread->totals.mean);
    kt_emit_number(json, "squares", spread->totals.squares);
    kt_emit_rounded(json, "stddev_ns", sqrt(spread->totals.squares / spread->totals.weight));
    kt_emit_number(json, "min_ns", spread->min_ns);
    kt_emit_number(json, "max_ns", spread->max_ns);
    kt_emit_count(json, "fastest", spread->fastest);
    kt_emit_count(json, "slowest", spread->slowest);
    kt_emit_close(json, '}');
}

static void write_operation(struct kt_emitter *json, const struct kt_kernel_row *row)
{
    if (kt_kinds[row->kind].has_bytes) {
        kt_emit_count(json, "bytes", row->amount);
        kt_emit_rounded(json, "gbps", kt_row_gbps(row));
    }
    if (kt_kinds[row->kind].has_draws)
        kt_emit_count(json, "draws", row->amount);
    if (row->kind == KT_KIND_COPY) {
        kt_emit_text(json, "direction", kt_direction_names[row->route.direction]);
        kt_emit_bool(json, "pageable", row->route.pageable);
    }
}

static void write_in_steps(struct kt_emitter *json, const struct kt_profile *profile,
                           const struct kt_kernel_row *row)
{
    if (!profile->steps.measured)
        return;
    struct kt_per_step per_step = kt_row_per_step(profile, row);
    kt_emit_rounded(json, "calls_per_step", per_step.calls);
    kt_emit_rounded(json, "ns_per_step", per_step.ns);
    kt_emit_open(json, "in_steps", '{');
    kt_emit_count(json, "calls", row->in_steps.calls);
    kt_emit_number(json, "total_ns", row->in_steps.total_ns);
    if (row->in_steps.bytes > 0)
        kt_emit_number(json, "bytes", row->in_steps.bytes);
    kt_emit_close(json, '}');
}

bool kt_write_row(struct kt_emitter *json, const struct kt_view *view, const struct kt_row *row)
{
    const struct kt_profile *profile = view->profile;
    const struct kt_kernel_row *kernel = row->kernel;
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    double frames = (double)profile->frames.calls;

    kt_emit_open(json, NULL, '{');
    kt_emit_text(json, "name", kernel->name);
    kt_emit_text(json, "symbol", kernel->symbol);
    kt_emit_text(json, "id", kernel->id ? kernel->id : kernel->symbol);
    if (kernel->build)
        kt_emit_text(json, "build", kt_figure("%08" PRIx32, kernel->build).text);
    if (kernel->backend)
        kt_emit_text(json, "backend", kernel->backend);
    kt_emit_text(json, "api", kt_row_api(kernel));
    kt_emit_text(json, "kind", kt_row_kind(kernel));
    kt_emit_text(json, "category", kt_category_names[kt_category_of(kernel)]);
    kt_emit_count(json, "device", kernel->device);
    write_operation(json, kernel);
    write_counts(json, &row->stats, &times);
    write_distribution(json, &times);
    kt_emit_rounded(json, "share", row->share);
    kt_emit_bool(json, "estimated", row->estimated);
    kt_emit_bool(json, "includes_waiting", kt_stats_include_waiting(&row->stats));
    kt_emit_rounded(json, "margin_ns", times.margin_ns);
    kt_emit_number(json, "launch_ns", kernel->launch_ns);
    if (frames > 0) {
        kt_emit_rounded(json, "calls_per_frame", (double)row->stats.calls / frames);
        kt_emit_rounded(json, "ns_per_frame", times.total_ns / frames);
    }
    write_in_steps(json, profile, kernel);
    write_resources(json, &kernel->resources);
    write_spread(json, &kernel->spread);
    kt_write_declared(json, profile, kernel, kernel->device);
    if (!view->options.shapes_apart)
        kt_write_shapes(json, kernel, &profile->devices[kernel->device]);
    write_sites(json, kernel);
    kt_write_row_origins(json, kernel);
    bool written = write_tags(json, profile, kernel);
    kt_emit_close(json, '}');
    return written;
}

void kt_write_frames(struct kt_emitter *json, const struct kt_stats *frames)
{
    struct kt_times times = kt_times_of(frames, frames->timed);
    kt_emit_open(json, "frames", '{');
    write_counts(json, frames, &times);
    write_distribution(json, &times);
    write_what_merges(json, frames);
    kt_emit_close(json, '}');
}
