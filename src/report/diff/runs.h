/* What a comparison keeps of its runs. Only the files of this folder see it. */
#pragma once

#include "report/diff/pairing.h"
#include "report/diff/timing.h"

struct kt_cost {
    double calls, ns;
    double variance;       /* Of ns as an estimate. */
    double one_off_ns;     /* The part of ns by which a few calls stand out from the rest. */
    double offset_ns;      /* What the timer had taken off ns. */
    double unpriced_calls; /* Those of a row with no reading, whose time is in no other row. */
};

/* What one row cost in one run. */
struct kt_usage {
    struct kt_cost whole, in_steps;
};

/* What one group's kernels, or its operations, cost in one run. */
struct kt_group_usage {
    char *name;
    size_t run;
    bool is_operation;
    struct kt_usage usage;
};

struct kt_run {
    enum kt_side side;
    struct kt_usage *usages; /* For each history that had begun by this run. */
    size_t usage_count;
    struct kt_steps steps;
    bool has_lent_steps; /* It had none, and another run's kernels counted them. */
    /* How many of the diff's steps one of its own holds. Set by kt_choose_unit(). */
    double step_ratio;
    struct kt_activity activity; /* With only its largest places of idle time. */
    double idle_ns[KT_IDLE_CAUSE_COUNT];
    double wall_ns;
    size_t ranks;
};

/* What every run read of one kernel or operation. */
struct kt_history {
    char *api, *unknown_kind;
    enum kt_kind kind;
    bool on_gpu;
    char *names[KT_SIDE_COUNT];              /* NULL on a side where it did not run. */
    struct kt_diff_cell sums[KT_SIDE_COUNT]; /* Over the side's runs. */
    double steady_ns[KT_SIDE_COUNT];         /* Total time without one-off calls. */
    struct kt_timing *timings;
    size_t timing_count;
};

struct kt_comparison {
    struct kt_diff_options options;
    struct kt_history *histories;
    struct kt_identity *identities; /* Of each history, as it was last seen. */
    size_t history_count;
    struct kt_run *runs;
    size_t run_count;
    struct kt_group_usage **groups;
    size_t group_count;
    struct {
        size_t runs;
        double gpu_ns; /* Of the kernels, summed over the runs. */
        char *device;  /* The first GPU's name. */
    } sides[KT_SIDE_COUNT];
    size_t unfinished_runs;
    bool operations_unknown; /* Some report is too old to have them, so all leave them out. */
    struct kt_profile notes; /* Holds only notes. */
};

static inline bool kt_is_left_out(const struct kt_comparison *comparison, size_t history)
{
    return comparison->operations_unknown &&
           kt_kinds[comparison->histories[history].kind].is_operation;
}

static inline bool kt_is_gpu_time(const struct kt_comparison *comparison, size_t history)
{
    return comparison->histories[history].on_gpu && !kt_is_left_out(comparison, history);
}

/* Adds `factor` times the cost. */
void kt_cost_add(struct kt_cost *sum, const struct kt_cost *cost, double factor);

void kt_usage_add(struct kt_usage *usage, const struct kt_stats *stats, struct kt_in_steps in_steps,
                  double offset_ns, double one_off_ns);

/* Of one run, per unit. */
struct kt_cost kt_cost_per(const struct kt_run *run, const struct kt_usage *usage,
                           enum kt_unit unit);
struct kt_cost kt_cost_in(const struct kt_run *run, size_t history, enum kt_unit unit);

/* The mean over a side's runs, with the variance of one run. */
struct kt_cost kt_side_cost(const struct kt_comparison *comparison, enum kt_side side,
                            size_t history, enum kt_unit unit);
