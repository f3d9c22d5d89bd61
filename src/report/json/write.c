/* The stored format. docs/report.schema.json describes every field. */
#include "report/derive.h"
#include "report/formats/formats.h"
#include "report/json/emit.h"
#include "report/json/format.h"
#include "report/names/category.h"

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

static double if_positive(double value)
{
    return value > 0 ? value : NAN;
}

static double if_timed(const struct kt_kernel_row *kernel, double ns)
{
    return kernel->stats.timed ? ns : NAN;
}

static void write_shapes(struct kt_emitter *json, const struct kt_kernel_row *kernel,
                         const struct kt_device *device)
{
    kt_emit_open(json, "shapes", '[');
    for (size_t i = 0; i < kernel->shape_count; i++) {
        const struct kt_shape_row *shape = &kernel->shapes[i];
        struct kt_times times = kt_times_of(&shape->stats, kernel->stats.timed);
        /* 0 and not null for a grouped shape, so that scripts can add the shapes up. */
        times.total_ns = if_timed(kernel, shape->stats.total_ns);

        kt_emit_open(json, NULL, '{');
        write_size(json, "grid", shape->dims.grid);
        write_size(json, "block", shape->dims.block);
        kt_emit_count(json, "shared_bytes", shape->dims.shared_bytes);
        kt_emit_rounded(json, "threads", kt_shape_threads(&shape->dims));
        write_flags(json, &shape->dims, device);
        kt_emit_number(json, "occupancy", if_positive(shape->occupancy));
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
    kt_emit_rounded(json, "total_ns", if_positive(rates.total_ns));
    write_work(json, &rates.work);
    kt_emit_bool(json, "bytes_assumed", rates.bytes_assumed);
    kt_emit_rounded(json, "elements_per_s", rates.elements_per_s);
    kt_emit_rounded(json, "gflops", rates.gflops);
    kt_emit_rounded(json, "gbps", rates.gbps);
    kt_emit_rounded(json, "intensity", rates.intensity);
    kt_emit_rounded(json, "efficiency", rates.efficiency);
    kt_emit_close(json, '}');
}

/* Of one kernel, or with NULL of the whole device. */
static void write_declared(struct kt_emitter *json, const struct kt_profile *profile,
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

static bool write_kernel(struct kt_emitter *json, const struct kt_profile *profile,
                         const struct kt_row *row)
{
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
    write_resources(json, &kernel->resources);
    write_spread(json, &kernel->spread);
    write_declared(json, profile, kernel, kernel->device);
    write_shapes(json, kernel, &profile->devices[kernel->device]);
    write_sites(json, kernel);
    bool written = write_tags(json, profile, kernel);
    kt_emit_close(json, '}');
    return written;
}

static void write_identity(struct kt_emitter *json, const struct kt_rank *rank)
{
    kt_emit_text(json, "host", rank->host);
    kt_emit_number(json, "pid", (double)rank->pid);
    kt_emit_number(json, "rank", rank->rank < 0 ? NAN : (double)rank->rank);
    kt_emit_number(json, "started_unix", (double)rank->started_unix);
    kt_emit_bool(json, "finished", rank->finished);
}

static void write_process(struct kt_emitter *json, const struct kt_process *process)
{
    kt_emit_open(json, "process", '{');
    kt_emit_text(json, "program", process->program);
    write_identity(json, &(struct kt_rank){.host = process->host,
                                           .rank = process->rank,
                                           .pid = process->pid,
                                           .started_unix = process->started_unix,
                                           .finished = process->finished});
    kt_emit_number(json, "elapsed_ns", process->elapsed_ns);
    kt_emit_text(json, "budget", process->budget);
    kt_emit_close(json, '}');
}

static void write_host(struct kt_emitter *json, const struct kt_profile *profile)
{
    kt_emit_open(json, "host", '{');
    kt_emit_number(json, "gpu_ns", kt_profile_gpu_ns(profile));
    kt_emit_number(json, "wall_ns", profile->host.wall_ns);
    kt_emit_number(json, "wait_ns", profile->host.wait_ns);
    kt_emit_number(json, "added_ns", profile->host.added_ns);
    kt_emit_number(json, "launching_wall_ns", profile->host.launching_wall_ns);
    kt_emit_number(json, "launching_gpu_ns", profile->host.launching_gpu_ns);
    kt_emit_bool(json, "launch_bound", kt_profile_launch_bound(profile));
    kt_emit_close(json, '}');
}

static void write_devices(struct kt_emitter *json, const struct kt_profile *profile)
{
    kt_emit_open(json, "devices", '[');
    for (uint32_t i = 0; i < profile->device_count; i++) {
        const struct kt_device *device = &profile->devices[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", device->name);
        kt_emit_text(json, "api", kt_device_api(device));
        kt_emit_text(json, "driver", device->driver);
        kt_emit_text(json, "method", device->method);
        kt_emit_number(json, "offset_ns", device->offset_ns);
        kt_emit_number(json, "multiprocessors", if_positive(device->multiprocessors));
        kt_emit_number(json, "peak_gflops", if_positive(device->peak_gflops));
        kt_emit_number(json, "peak_gbps", if_positive(device->peak_gbps));
        write_declared(json, profile, NULL, i);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static bool write_tree(struct kt_emitter *json, const struct kt_profile *profile,
                       const struct kt_tree *tree)
{
    bool of_scopes = tree == &profile->scopes;
    struct kt_node_total *totals = kt_tree_totals(profile, tree);
    if (!totals)
        return false;

    kt_emit_open(json, of_scopes ? "scopes" : "stacks", '[');
    for (uint32_t i = 0; i < tree->count; i++) {
        const struct kt_node *node = &tree->nodes[i];
        double total_ns = totals[i].has_total || !totals[i].calls ? totals[i].total_ns : NAN;
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", node->name);
        kt_emit_count(json, "parent", node->parent);
        kt_emit_count(json, "calls", totals[i].calls);
        kt_emit_number(json, "total_ns", total_ns);
        kt_emit_number(json, "self_ns", isnan(total_ns) ? NAN : totals[i].self_ns);
        if (of_scopes) {
            kt_emit_count(json, "entries", node->entries);
            kt_emit_rounded(json, "mean_ns", total_ns / if_positive((double)node->entries));
            if (node->folded)
                kt_emit_bool(json, "folded", true);
        }
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    free(totals);
    return true;
}

static void write_frames(struct kt_emitter *json, const struct kt_stats *frames)
{
    struct kt_times times = kt_times_of(frames, frames->timed);
    kt_emit_open(json, "frames", '{');
    write_counts(json, frames, &times);
    write_distribution(json, &times);
    write_what_merges(json, frames);
    kt_emit_close(json, '}');
}

static void write_ranks(struct kt_emitter *json, const struct kt_profile *profile)
{
    kt_emit_open(json, "ranks", '[');
    for (size_t i = 0; i < profile->rank_count; i++) {
        const struct kt_rank *rank = &profile->ranks[i];
        kt_emit_open(json, NULL, '{');
        write_identity(json, rank);
        kt_emit_count(json, "calls", rank->calls);
        kt_emit_number(json, "gpu_ns", rank->gpu_ns);
        kt_emit_number(json, "wall_ns", rank->wall_ns);
        kt_emit_number(json, "wait_ns", rank->wait_ns);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static bool write_timeline(struct kt_emitter *json, const struct kt_view *view)
{
    const struct kt_profile *profile = view->profile;
    uint32_t *written_at = calloc(profile->kernel_count + 1, sizeof *written_at);
    if (!written_at)
        return false;
    for (uint32_t i = 0; i < view->row_count; i++)
        written_at[view->rows[i].kernel - profile->kernels] = i;

    kt_emit_open(json, "timeline", '[');
    for (size_t i = 0; i < profile->event_count; i++) {
        const struct kt_event *event = &profile->events[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_count(json, "kernel", written_at[event->kernel]);
        kt_emit_count(json, "lane", event->lane);
        kt_emit_count(json, "start_ns", event->start_ns);
        kt_emit_count(json, "duration_ns", event->duration_ns);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    free(written_at);
    return true;
}

bool kt_write_json(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    struct kt_emitter emitter = {out}, *json = &emitter;
    bool written = true;

    kt_emit_open(json, NULL, '{');
    kt_emit_count(json, "format", KT_JSON_FORMAT);
    write_process(json, &profile->process);
    write_host(json, profile);
    write_devices(json, profile);
    kt_emit_notes(json, profile->notes, profile->note_count);
    kt_emit_open(json, "kernels", '[');
    for (size_t i = 0; written && i < view->row_count; i++)
        written = write_kernel(json, profile, &view->rows[i]);
    kt_emit_close(json, ']');
    write_frames(json, &profile->frames);
    write_ranks(json, profile);
    written = written && write_tree(json, profile, &profile->scopes) &&
              write_tree(json, profile, &profile->stacks) && write_timeline(json, view);
    kt_emit_close(json, '}');
    return written;
}
