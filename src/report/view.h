/* The rows of a table: a profile's kernels filtered, grouped, sorted and cut to the first few. */
#pragma once

#include "core/model/profile.h"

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

enum kt_grouping {
    KT_BY_KERNEL,
    KT_BY_FAMILY,
    KT_BY_SHAPE,
    KT_BY_SCOPE,
    KT_BY_DEVICE,
    KT_BY_COUNT,
};

/* All zero is every kernel, by total. */
struct kt_view_options {
    enum kt_sort sort; /* Largest first; names from A to Z. */
    enum kt_grouping grouping;
    size_t top; /* At most this many GPU rows, and as many CPU rows; 0 is all. */
    const char *include,
        *exclude;      /* Extended expressions for a kernel's name or symbol, or NULL. */
    size_t fold_above; /* For kt_report_write(): see core/model/fold.h. */
};

struct kt_row {
    const char *name;                   /* In full, and not yet safe text. */
    const struct kt_kernel_row *kernel; /* NULL unless the view is by kernel or by shape. */
    const struct kt_shape_row *shape;   /* NULL unless the view is by shape. */
    const struct kt_kernel_row *first;  /* The first of its kernels, in any view. */
    /* Scopes keep no readings, so their rows have only calls and total_ns here. */
    struct kt_stats stats;
    bool on_gpu, has_total, estimated;
    double share; /* Of the whole profile's GPU time, or CPU time for a CPU row; NAN if unknown. */
};

struct kt_view {
    const struct kt_profile *profile; /* Borrowed: it must outlive the view. */
    struct kt_view_options options;
    struct kt_row *rows; /* The GPU's, then the CPU's. */
    size_t row_count, gpu_row_count;
    /* GPU rows that the filter kept and `top` left out. */
    size_t hidden_count;
    double hidden_ns;
    size_t hidden_cpu_count;
    bool spans_devices; /* Each GPU row has one device, and they are not all the same. */
};

/* NULL options are the defaults. False with errno ENOMEM, or EINVAL for a bad expression. */
bool kt_view_make(struct kt_view *view, const struct kt_profile *profile,
                  const struct kt_view_options *options);

/* Accepts a view that is all zero, or that kt_view_make() failed on. */
void kt_view_free(struct kt_view *view);

/* What a row shows. NAN stands for whatever no reading gives. */
struct kt_times {
    double total_ns, margin_ns, mean_ns, stddev_ns;
    double min_ns, p50_ns, p90_ns, p99_ns, max_ns, first_ns, last_ns;
};

struct kt_times kt_times_of(const struct kt_stats *stats, bool has_total);
