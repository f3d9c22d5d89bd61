/* What reports work out from a profile: tags, tree totals, rates, and facts about shapes. */
#pragma once

#include "core/model/profile.h"
#include "report/units.h"

#include <math.h>

#define KT_UNTAGGED "<untagged>"
/* What every format says of a row for which kt_stats_include_waiting() holds. */
#define KT_WAITING_MEANING "time includes waiting for room on the GPU, behind another stream's work"

/* For qsort: the larger first. */
static inline int kt_descending(double a, double b)
{
    return (a < b) - (a > b);
}

/* For a figure whose 0 means unknown. */
static inline double kt_if_positive(double value)
{
    return value > 0 ? value : NAN;
}

/* A row's means over the measured steps. NAN with no steps, and the time also with no reading. */
struct kt_per_step {
    double calls, ns;
};

struct kt_per_step kt_row_per_step(const struct kt_profile *profile,
                                   const struct kt_kernel_row *row);

/* Whether a filter took rows out of the profile itself, so that shares are of the rest. */
bool kt_lacks_filtered_rows(const struct kt_profile *profile);

/* The sum of the totals of the CPU tasks. */
double kt_cpu_ns(const struct kt_profile *profile);

/* How fast a copy or a fill moved its bytes; NAN for any other row, and with no reading. */
double kt_row_gbps(const struct kt_kernel_row *row);

struct kt_tag {
    const char *name; /* Borrowed from the profile, or KT_UNTAGGED. */
    uint64_t calls;
    double total_ns;
};

/* A kernel by the name of its innermost scope, the largest first. They add up to the kernel.
 * The caller frees the array. NULL when there is no memory. */
struct kt_tag *kt_tags_of(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                          size_t *count);

/* The GPU work in a scope or under a stack frame. All but self_ns include its descendants. */
struct kt_node_total {
    uint64_t calls;
    double total_ns, self_ns;
    bool has_total, estimated;
};

/* One for each node of profile->scopes or profile->stacks, and always one for the root.
 * The caller frees the array. NULL when there is no memory. */
struct kt_node_total *kt_tree_totals(const struct kt_profile *profile, const struct kt_tree *tree);
/* The same for the kernels alone, or the operations alone. */
struct kt_node_total *kt_tree_totals_of(const struct kt_profile *profile,
                                        const struct kt_tree *tree, enum kt_rows rows);

/* "step/forward", or KT_UNTAGGED for the root. The caller frees it; NULL without memory. */
char *kt_scope_path(const struct kt_tree *tree, uint32_t node);

/* Declared work and its rates. A rate is NAN when what it needs is not known. */
struct kt_rates {
    uint64_t calls; /* Calls that declared work; 0 when none did. */
    double total_ns;
    struct kt_work work;
    bool bytes_assumed; /* Some calls gave elements and no bytes, so each counts as 4 bytes. */
    double elements_per_s, gflops, gbps;
    double intensity;  /* Operations per byte. */
    double efficiency; /* The larger share of the device's two peaks, 1 being all of it. */
};

#define KT_EVERY_LEVEL KT_LEVEL_COUNT

struct kt_rates kt_kernel_rates(const struct kt_profile *profile,
                                const struct kt_kernel_row *kernel, enum kt_level level);
/* The rates over every timed row of one device. */
struct kt_rates kt_device_rates(const struct kt_profile *profile, uint32_t device,
                                enum kt_level level);

bool kt_shape_is_empty(const struct kt_dims *dims);
/* Whether the grid has fewer blocks than the device has multiprocessors. */
bool kt_shape_underfills(const struct kt_dims *dims, const struct kt_device *device);
/* The threads in the whole grid; NAN when unknown. */
double kt_shape_threads(const struct kt_dims *dims);

struct kt_shape_label {
    char text[128];
};

/* "grid 64x8, block 256, 48.0 KiB shared", "indirect, block 64", "other shapes". */
struct kt_shape_label kt_shape_label(const struct kt_dims *dims);

/* For a narrow column: "64x8 / 256 / 48.0 KiB". */
struct kt_shape_label kt_shape_brief(const struct kt_dims *dims);

/* A duration, with ~ before it when it is an estimate. */
struct kt_figure kt_total_figure(double ns, bool estimated);

/* Half the 95% interval as a share of the total, "+-1.2%"; empty when there is none. */
struct kt_figure kt_margin_figure(const struct kt_stats *stats);

/* The command, else the program; NULL when neither is known. Not yet safe text. */
static inline const char *kt_title_of(const struct kt_process *process)
{
    return process->command ? process->command : process->program;
}

/* "rank 3", or "pid 4242" outside a launcher. */
struct kt_figure kt_rank_label(const struct kt_rank *rank);
