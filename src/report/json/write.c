/* The stored format. docs/report.schema.json describes every field. */
#include "report/json/write.h"
#include "report/failure/write_member.h"

#include "report/derive.h"
#include "report/formats/formats.h"
#include "report/json/format.h"
#include "report/json/write_row.h"
#include "report/json/write_steps.h"
#include "report/origins/write_members.h"

#include <math.h>
#include <stdlib.h>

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
    kt_emit_text(json, "command", process->command);
    write_identity(json, &(struct kt_rank){.host = process->host,
                                           .rank = process->rank,
                                           .pid = process->pid,
                                           .started_unix = process->started_unix,
                                           .finished = process->finished});
    kt_emit_number(json, "elapsed_ns", process->elapsed_ns);
    kt_emit_text(json, "budget", process->budget);
    kt_emit_close(json, '}');
}

static void write_host(struct kt_emitter *json, const struct kt_view *view)
{
    const struct kt_profile *profile = view->profile;

    kt_emit_open(json, "host", '{');
    kt_emit_number(json, "gpu_ns", kt_profile_gpu_ns(profile));
    kt_emit_number(json, "wall_ns", profile->host.wall_ns);
    kt_emit_number(json, "wait_ns", profile->host.wait_ns);
    kt_emit_number(json, "added_ns", profile->host.added_ns);
    kt_emit_number(json, "launching_wall_ns", profile->host.launching_wall_ns);
    kt_emit_number(json, "launching_gpu_ns", profile->host.launching_gpu_ns);
    kt_emit_bool(json, "launch_bound", kt_profile_launch_bound(view->whole));
    kt_emit_close(json, '}');
}

static void write_submits(struct kt_emitter *json, const struct kt_submits *submits)
{
    if (!submits->timed) {
        kt_emit_text(json, "submits", NULL);
        return;
    }
    kt_emit_open(json, "submits", '{');
    kt_emit_count(json, "count", submits->count);
    kt_emit_count(json, "timed", submits->timed);
    kt_emit_number(json, "total_ns", submits->total_ns);
    kt_emit_number(json, "unexplained_ns", submits->unexplained_ns);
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
        kt_emit_number(json, "multiprocessors", kt_if_positive(device->multiprocessors));
        kt_emit_number(json, "peak_gflops", kt_if_positive(device->peak_gflops));
        kt_emit_number(json, "peak_gbps", kt_if_positive(device->peak_gbps));
        kt_write_declared(json, profile, NULL, i);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

/* Returns the total that it wrote. */
static double write_node_total(struct kt_emitter *json, const struct kt_node_total *total)
{
    double total_ns = total->has_total || !total->calls ? total->total_ns : NAN;
    kt_emit_count(json, "calls", total->calls);
    kt_emit_number(json, "total_ns", total_ns);
    kt_emit_number(json, "self_ns", isnan(total_ns) ? NAN : total->self_ns);
    return total_ns;
}

static bool write_tree(struct kt_emitter *json, const struct kt_profile *profile,
                       const struct kt_tree *tree)
{
    bool of_scopes = tree == &profile->scopes;
    struct kt_node_total *kernels = kt_tree_totals_of(profile, tree, KT_KERNEL_ROWS);
    struct kt_node_total *operations = kt_tree_totals_of(profile, tree, KT_OPERATION_ROWS);
    bool has_memory = kernels && operations;

    kt_emit_open(json, of_scopes ? "scopes" : "stacks", '[');
    for (uint32_t i = 0; has_memory && i < tree->count; i++) {
        const struct kt_node *node = &tree->nodes[i];
        kt_emit_open(json, NULL, '{');
        kt_emit_text(json, "name", node->name);
        kt_emit_count(json, "parent", node->parent);
        double total_ns = write_node_total(json, &kernels[i]);
        if (operations[i].calls) {
            kt_emit_open(json, "operations", '{');
            write_node_total(json, &operations[i]);
            kt_emit_close(json, '}');
        }
        if (of_scopes) {
            kt_emit_count(json, "entries", node->entries);
            kt_emit_rounded(json, "mean_ns", total_ns / kt_if_positive((double)node->entries));
            kt_emit_number(json, "host_ns", kt_if_positive(node->host_ns));
            if (node->folded)
                kt_emit_bool(json, "folded", true);
        }
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
    free(kernels);
    free(operations);
    return has_memory;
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
        kt_emit_count(json, "steps", rank->steps);
        kt_emit_number(json, "collective_ns", kt_if_positive(rank->collective_ns));
        kt_emit_number(json, "collective_ns_per_step",
                       kt_if_positive(rank->collective_ns_per_step));
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

struct kt_row *kt_json_rows(const struct kt_view *view)
{
    struct kt_row *rows = reallocarray(NULL, view->row_count + 1, sizeof *rows), *next = rows;
    double kernels_ns = kt_profile_gpu_ns(view->whole);
    double work_ns = kt_profile_work_ns(view->whole), cpu_ns = kt_cpu_ns(view->whole);

    for (enum kt_rows part = KT_KERNEL_ROWS; rows && part <= KT_OPERATION_ROWS; part++) {
        double whole_ns = part == KT_KERNEL_ROWS ? kernels_ns : work_ns;
        for (size_t i = 0; i < view->row_count; i++) {
            if (!kt_row_is_in(view->rows[i].kernel, part))
                continue;
            *next = view->rows[i];
            if (next->on_gpu && next->has_total)
                next->share = whole_ns > 0 ? next->stats.total_ns / whole_ns : 0;
            else if (next->has_total)
                next->share = cpu_ns > 0 ? next->stats.total_ns / cpu_ns : 0;
            next++;
        }
    }
    return rows;
}

/* An empty array would say that the program made no copies. */
static bool are_operations_unknown(const struct kt_view *view)
{
    size_t count = view->row_count;
    return view->profile->operations_unknown &&
           (!count || kt_row_is_in(view->rows[count - 1].kernel, KT_KERNEL_ROWS));
}

/* Notes each row's index in its own array, by which events refer to it. */
static bool write_rows(struct kt_emitter *json, const struct kt_view *view, enum kt_rows part,
                       uint32_t *written_at)
{
    uint32_t count = 0;
    bool written = true;
    if (part == KT_OPERATION_ROWS && are_operations_unknown(view))
        return true;

    kt_emit_open(json, kt_json_parts[part].rows, '[');
    for (const struct kt_row *row = view->rows; row < view->rows + view->row_count; row++) {
        if (!kt_row_is_in(row->kernel, part))
            continue;
        written_at[row->kernel - view->profile->kernels] = count++;
        written = written && kt_write_row(json, view, row);
    }
    kt_emit_close(json, ']');
    return written;
}

static void write_timeline(struct kt_emitter *json, const struct kt_profile *profile,
                           enum kt_rows part, const uint32_t *written_at)
{
    kt_emit_open(json, kt_json_parts[part].timeline, '[');
    for (size_t i = 0; i < profile->event_count; i++) {
        const struct kt_event *event = &profile->events[i];
        if (!kt_row_is_in(&profile->kernels[event->kernel], part))
            continue;
        kt_emit_open(json, NULL, '{');
        kt_emit_count(json, kt_json_parts[part].row, written_at[event->kernel]);
        kt_emit_count(json, "lane", event->lane);
        kt_emit_count(json, "start_ns", event->start_ns);
        kt_emit_count(json, "duration_ns", event->duration_ns);
        kt_emit_close(json, '}');
    }
    kt_emit_close(json, ']');
}

static bool write_report(struct kt_emitter *json, const struct kt_view *view, uint32_t *written_at)
{
    const struct kt_profile *profile = view->profile;

    kt_emit_open(json, NULL, '{');
    kt_emit_count(json, "format", KT_JSON_FORMAT);
    write_process(json, &profile->process);
    kt_write_failure(json, &profile->failure);
    write_host(json, view);
    kt_write_findings(json, view->whole);
    kt_write_steps(json, &profile->steps);
    kt_write_activity(json, &profile->activity);
    write_submits(json, &profile->submits);
    write_devices(json, profile);
    kt_emit_notes(json, profile->notes, profile->note_count);
    bool written = write_rows(json, view, KT_KERNEL_ROWS, written_at) &&
                   write_rows(json, view, KT_OPERATION_ROWS, written_at);
    kt_write_frames(json, &profile->frames);
    write_ranks(json, profile);
    kt_write_straggler(json, profile);
    written = written && write_tree(json, profile, &profile->scopes) &&
              write_tree(json, profile, &profile->stacks);
    kt_write_origins(json, profile);
    write_timeline(json, profile, KT_KERNEL_ROWS, written_at);
    write_timeline(json, profile, KT_OPERATION_ROWS, written_at);
    kt_emit_close(json, '}');
    return written;
}

bool kt_write_json(const struct kt_view *view, FILE *out)
{
    uint32_t *written_at = calloc(view->profile->kernel_count + 1, sizeof *written_at);
    struct kt_view stored = *view;

    stored.rows = kt_json_rows(view);
    bool written =
        written_at && stored.rows && write_report(&(struct kt_emitter){out}, &stored, written_at);
    free(stored.rows);
    free(written_at);
    return written;
}
