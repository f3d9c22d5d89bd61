/* The statistics of a kernel or of one of its shapes, as reports store and merge them. */
#pragma once

#include "core/model/histogram.h"

/* Weighted running moments. */
struct kt_moments {
    double weight, mean;
    double squares; /* The weighted sum of squared distances from the mean. */
};

void kt_moments_merge(struct kt_moments *into, struct kt_moments from);

struct kt_stats {
    uint64_t calls;   /* Exact. */
    uint64_t timed;   /* Calls that have a reading. */
    uint64_t lost;    /* Calls chosen for timing whose reading was lost: not a random sample. */
    uint64_t grouped; /* Calls whose time is in a graph's or a group's row, and not here. */
    /* Over the calls that are not grouped. A shape with no reading is priced at its kernel's mean.
     * A kernel with no reading has 0 here, which reports show as unknown. */
    double total_ns;
    double total_variance; /* Of total_ns as an estimate; 0 when every call was timed. */
    /* The part of total_ns from shapes whose times include waiting for room on the GPU. */
    double crowded_ns;
    /* What first calls took beyond a typical call, while the driver compiled their shader. It is in
     * no other figure but first_ns. */
    double compile_ns;
    uint64_t min_ns, max_ns, first_ns, last_ns;
    struct kt_moments readings;
    struct kt_histogram histogram;
};

/* `from` counts as the later one. False when there is no memory. */
bool kt_stats_merge(struct kt_stats *into, const struct kt_stats *from);

/* Leaves the calls and the total to the caller. False when the histogram had no memory for it. */
bool kt_stats_add_reading(struct kt_stats *stats, uint64_t ns, double weight);

/* Frees the histogram and leaves all zero. */
void kt_stats_clear(struct kt_stats *stats);

bool kt_stats_estimated(const struct kt_stats *stats);
/* Whether enough of the total is crowded that a report should warn of it. */
bool kt_stats_include_waiting(const struct kt_stats *stats);
/* Whether a time is further above the fastest reading than clocks and caches would explain. */
bool kt_stats_far_above_fastest(const struct kt_stats *stats, double ns);
double kt_stats_mean_ns(const struct kt_stats *stats);
double kt_stats_stddev_ns(const struct kt_stats *stats);
/* Never outside min_ns to max_ns. */
double kt_stats_quantile_ns(const struct kt_stats *stats, double fraction);
/* Half the width of the approximate 95% interval around total_ns. */
double kt_stats_margin_ns(const struct kt_stats *stats);
