#include "report/json/infer_waiting.h"

#include "core/model/bounds.h"
#include "report/derive.h"

#include <math.h>
#include <string.h>

/* Estimates alone do not take a device's total this far past the wall time. */
#define SURE_OVERLAP 1.25
/* Work that varies spreads its readings, but seldom this far. */
#define SURE_SLOWDOWN 10

struct device {
    double total_ns;
    double large_ns; /* In grids with a block for each multiprocessor. */
};

static double large_ns_of(const struct kt_profile *profile, const struct kt_kernel_row *row)
{
    double ns = 0;
    for (const struct kt_shape_row *shape = row->shapes; shape < row->shapes + row->shape_count;
         shape++)
        if (!kt_shape_underfills(&shape->dims, &profile->devices[row->device]))
            ns += shape->stats.total_ns;
    return ns;
}

static bool notes_overlap(const struct kt_profile *profile)
{
    for (size_t i = 0; i < profile->note_count; i++)
        if (strcmp(profile->notes[i].code, "overlap") == 0)
            return true;
    return false;
}

/* The fastest reading is taken for a call that had the GPU to itself. */
static bool is_held_up(const struct kt_stats *stats)
{
    double mean_ns = kt_stats_mean_ns(stats);
    return stats->timed && kt_stats_far_above_fastest(stats, mean_ns) &&
           (mean_ns >= SURE_SLOWDOWN * (double)stats->min_ns ||
            kt_stats_far_above_fastest(stats, kt_stats_quantile_ns(stats, 0.1)));
}

static void judge(struct kt_kernel_row *row, double others_large_ns)
{
    for (struct kt_shape_row *shape = row->shapes; shape < row->shapes + row->shape_count;
         shape++) {
        struct kt_stats *stats = &shape->stats;
        if (!stats->crowded_ns && !(shape->dims.flags & KT_SHAPE_OTHER) &&
            others_large_ns >= stats->total_ns / 2 && is_held_up(stats)) {
            stats->crowded_ns = stats->total_ns;
            row->stats.crowded_ns += stats->total_ns;
        }
    }
}

void kt_infer_waiting(struct kt_profile *profile)
{
    struct device devices[KT_MAX_DEVICES] = {{0}};
    bool noted = notes_overlap(profile);
    /* A merge adds up the GPUs of one model, so its totals show nothing. */
    double wall_ns =
        profile->host.wall_ns > 0 && !profile->rank_count ? profile->host.wall_ns : INFINITY;

    for (size_t i = 0; i < profile->kernel_count; i++) {
        const struct kt_kernel_row *row = &profile->kernels[i];
        devices[row->device].total_ns += row->stats.total_ns;
        devices[row->device].large_ns += large_ns_of(profile, row);
    }
    for (size_t i = 0; i < profile->kernel_count; i++) {
        struct kt_kernel_row *row = &profile->kernels[i];
        const struct device *device = &devices[row->device];
        if (row->waiting_unknown && row->api == KT_API_CUDA && row->kind == KT_KIND_KERNEL &&
            (noted || device->total_ns > SURE_OVERLAP * wall_ns))
            judge(row, device->large_ns - large_ns_of(profile, row));
        row->waiting_unknown = false;
    }
}
