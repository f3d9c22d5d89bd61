/* The rows of a table: a profile's kernels filtered, grouped, sorted and cut to the first few. */
#pragma once

#include "report/groups.h"

enum kt_sort {
    KT_SORT_TOTAL,
    KT_SORT_CALLS,
    KT_SORT_MEAN,
    KT_SORT_MIN,
    KT_SORT_MAX,
    KT_SORT_P50,
    KT_SORT_P99,
    KT_SORT_NAME,
    KT_SORT_COUNT,
};

/* Usually all, but kt_report_write() keeps operations out of a CSV of kernels. */
enum kt_shown { KT_SHOW_USUAL, KT_SHOW_KERNELS, KT_SHOW_OPERATIONS, KT_SHOW_ALL };

/* How much the text says. */
enum kt_extent { KT_LARGEST_ROWS, KT_EVERYTHING, KT_DETAILS_ONLY };

/* All zero is every row, by total. */
struct kt_view_options {
    enum kt_sort sort; /* Largest first; names from A to Z. */
    enum kt_grouping grouping;
    size_t top; /* At most this many GPU rows, and as many CPU rows; 0 is all. */
    const char *include,
        *exclude;      /* Extended expressions for a kernel's name or symbol, or NULL. */
    size_t fold_above; /* For kt_report_write(): see core/model/fold.h. */
    enum kt_shown shown;
    /* The GPU rows' shares and their order by total go by the measured steps. A view that has none
     * clears it. */
    bool per_step;
    bool shapes_apart; /* JSON leaves out the rows' shapes, which the page stores after the rest. */
    enum kt_extent extent;
    size_t columns; /* The text's width; 0 is the usual. */
};

struct kt_row {
    const char *name;                   /* In full, and not yet safe text. */
    const struct kt_kernel_row *kernel; /* NULL unless the view is by kernel or by shape. */
    const struct kt_shape_row *shape;   /* NULL unless the view is by shape. */
    const struct kt_kernel_row *first;  /* The first of its kernels, in any view. */
    struct kt_stats stats;              /* With no readings where the grouping divides kernels. */
    struct kt_in_steps in_steps;
    uint32_t scope; /* In a view by scope, its node; else 0. */
    bool on_gpu, has_total, estimated;
    double share; /* Of the view's whole_ns, or of all CPU time for a CPU row; NAN if unknown. */
};

struct kt_view {
    const struct kt_profile *profile; /* Borrowed: it must outlive the view. */
    /* The run that shares and findings are of. It is `profile`, but for a format that is no table
     * and was given a filter: then `profile` holds only the rows that were kept. */
    const struct kt_profile *whole;
    struct kt_view_options options;
    struct kt_row *rows; /* The GPU's, then the CPU's. */
    size_t row_count, gpu_row_count;
    double steps; /* The measured ones; 0 when the rows have no figures per step. */
    /* The GPU time of the whole profile, or of its steps: with the operations, unless only kernels
     * are shown. */
    double whole_ns;
    /* GPU rows that the filter kept and `top` left out. */
    size_t hidden_count;
    double hidden_ns, hidden_in_steps_ns;
    size_t hidden_cpu_count;
    bool has_operations; /* Some of its rows are operations, by themselves and not in a group. */
    bool spans_devices;  /* Each GPU row has one device, and they are not all the same. */
};

/* NULL options are the defaults. False with errno ENOMEM, or EINVAL for a bad expression. */
bool kt_view_make(struct kt_view *view, const struct kt_profile *profile,
                  const struct kt_view_options *options);

/* Accepts a view that is all zero, or that kt_view_make() failed on. */
void kt_view_free(struct kt_view *view);

/* The time that a row's share is of: per step, or else its total. NAN when unknown. */
double kt_row_ns(const struct kt_view *view, const struct kt_row *row);

/* The GPU rows after the first `listed`, with those that `top` left out. */
struct kt_rest {
    size_t count;
    double total_ns, ns_per_step, share;
};

struct kt_rest kt_rest_of(const struct kt_view *view, size_t listed);

/* "Kernel", "Line" and so on: what the view's names are. */
const char *kt_name_title(const struct kt_view *view);

/* What a row shows. NAN stands for whatever no reading gives. */
struct kt_times {
    double total_ns, margin_ns, mean_ns, stddev_ns;
    double min_ns, p50_ns, p90_ns, p99_ns, max_ns, first_ns, last_ns;
};

struct kt_times kt_times_of(const struct kt_stats *stats, bool has_total);
