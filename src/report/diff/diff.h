/* What changed between two sets of runs, as plain data. It owns every string and array in it. */
#pragma once

#include "report/groups.h"

enum kt_side { KT_BEFORE, KT_AFTER, KT_SIDE_COUNT };

enum kt_verdict {
    KT_VERDICT_SLOWER, /* By more than the noise. */
    KT_VERDICT_FASTER,
    KT_VERDICT_SAME, /* Within the noise. */
    KT_VERDICT_NEW,
    KT_VERDICT_VANISHED,
    KT_VERDICT_UNTIMED, /* It ran on both sides, but one of them has no reading. */
    KT_VERDICT_COUNT,
};

/* Lower-case words, as JSON stores them. */
extern const char *const kt_verdict_names[KT_VERDICT_COUNT];

/* The verdict as tables show it, in their order. A row with the same time per call has still
 * changed if it runs more or less often. */
enum kt_standing {
    KT_STANDING_SLOWER,
    KT_STANDING_FASTER,
    KT_STANDING_MORE,
    KT_STANDING_FEWER,
    KT_STANDING_NEW,
    KT_STANDING_VANISHED,
    KT_STANDING_SAME,
    KT_STANDING_UNTIMED,
    KT_STANDING_COUNT,
};

/* What totals are compared by. */
enum kt_unit { KT_PER_RUN, KT_PER_STEP };
extern const char *const kt_unit_names[2];

/* Calls and their time in one unit, as means over a side's runs. */
struct kt_amount {
    double calls, ns;
};

/* A kernel or an operation on one side. All zero where it did not run. */
struct kt_diff_cell {
    double calls, total_ns; /* Means over the side's runs. */
    /* Time per call without one-off calls, over the same mix of shapes on both sides. */
    double call_ns;
    struct kt_amount per_unit; /* With no reading, priced at the other side's time per call. */
    bool timed;                /* False when the two times are unknown. */
    bool estimated;            /* Some calls have no reading. */
    bool includes_waiting;     /* For room on the GPU, in any of the side's runs. */
};

struct kt_diff_row {
    char *name;               /* The name after, or the last one that it had. */
    char *former_name;        /* NULL unless the name before was another. */
    char *api, *unknown_kind; /* As JSON stores them. The kind is NULL when it is a known one. */
    enum kt_kind kind;
    bool on_gpu;
    enum kt_verdict verdict;
    struct kt_diff_cell sides[KT_SIDE_COUNT];
    /* Of call_ns, as fractions: 0.2 is 20% slower. A change within +-noise may be chance.
     * Both are 0 unless kt_diff_row_compared(). */
    double change, noise;
    double share;       /* Of the GPU's time (the CPU's for a CPU row): the larger of the sides'. */
    double gate_share;  /* The same, but for a kernel it is of the kernels' time alone. */
    bool shapes_differ; /* Part of the change may come from other launch shapes. */
    bool calls_differ;  /* Per unit, between sides that both have some and that compare. */
    bool fails;         /* Slower past the limit, and large enough to matter. */
};

/* A line, a module, an operator or a category. Its figures are about its time per unit. */
struct kt_diff_group {
    char *name, *former_name; /* A line that moved has a former name; otherwise that is NULL. */
    enum kt_verdict verdict;
    struct kt_amount sides[KT_SIDE_COUNT];
    double change, noise; /* NAN unless both sides have a time. */
    double share;
};

/* The parts of a change, in the order shown. Those before KT_PART_IDLE add up to the change in GPU
 * time, and all of them to the change in wall time. */
enum kt_part_kind {
    KT_PART_SLOWER,
    KT_PART_FASTER,
    KT_PART_MORE_CALLS,
    KT_PART_FEWER_CALLS,
    KT_PART_NEW,
    KT_PART_VANISHED,
    KT_PART_MIX,
    KT_PART_NOISE,
    KT_PART_COPIES,
    KT_PART_FILLS,
    KT_PART_PASSES,
    KT_PART_RAYS,
    KT_PART_OTHER_OPERATIONS,
    KT_PART_IDLE, /* One for each enum kt_idle_cause. */
    KT_PART_OVERLAP = KT_PART_IDLE + KT_IDLE_CAUSE_COUNT,
    KT_PART_NOT_BUSY, /* Idle time less overlap, when some report has no activity. */
    KT_PART_COUNT,
};

extern const struct kt_diff_part_traits {
    const char *key, *title; /* For JSON, and for people. */
} kt_diff_parts[KT_PART_COUNT];

struct kt_diff_part {
    double ns;     /* Per unit; above 0 is more time. */
    size_t rows;   /* The kernels or operations in it. */
    char *largest; /* The row, or the place of idle time, that moved it most; may be NULL. */
    double largest_ns;
};

enum kt_outcome { KT_NO_GATE, KT_PASS, KT_UNKNOWN, KT_FAIL }; /* A later one overrules. */
extern const char *const kt_outcome_names[KT_FAIL + 1];       /* NULL for KT_NO_GATE. */

enum kt_gate_kind { KT_ROW_GATE, KT_TOTAL_GATE, KT_GATE_COUNT };

struct kt_gate {
    bool enabled;
    double limit; /* The slowdown past which it fails, as a fraction: 0.05 is 5%. */
};

struct kt_diff_options {
    struct kt_gate gates[KT_GATE_COUNT];
    enum kt_grouping grouping;
    double min_share; /* A row with a smaller share cannot fail. */
};

struct kt_ruling {
    enum kt_outcome outcome;
    char *reason; /* A sentence with no capital and no full stop; NULL for KT_NO_GATE. */
};

/* Means over the side's runs. NAN is unknown. */
struct kt_diff_side {
    char *label; /* The files, as the user named them. */
    size_t runs;
    double gpu_ns; /* Of the kernels, in a whole run. */
    double steps;  /* In a run; 0 unless the unit is a step. */
    struct kt_unit_means {
        double wall_ns, gpu_ns, launches, waits;
    } per_unit;
};

/* The change in GPU time per unit, as fractions. They are NAN when there is an obstacle. */
struct kt_diff_total {
    char *obstacle; /* Why the sides' totals do not compare, as a ruling's reason; or NULL. */
    double change, noise;
    double steady_change;           /* Without one-off calls. */
    double sampling_noise;          /* The part of the noise that a larger budget would remove. */
    double wall_change, wall_noise; /* Without ktrace's own cost. NAN when unknown too. */
    /* Each side's calls with no reading, at that side's mean, as shares of the time before. */
    double unpriced[KT_SIDE_COUNT];
    struct kt_diff_part parts[KT_PART_COUNT];
};

struct kt_diff {
    struct kt_diff_side sides[KT_SIDE_COUNT];
    struct kt_diff_options options;
    enum kt_unit unit;
    struct kt_diff_total total;
    char *summary; /* Whole sentences, with no name from a report. */
    struct kt_ruling rulings[KT_GATE_COUNT];
    struct kt_diff_row *rows; /* Failures, then real changes, then the rest; each by its weight. */
    size_t row_count;
    size_t failure_count;
    struct kt_diff_group *groups; /* The largest change first. None for KT_BY_KERNEL. */
    size_t group_count;
    struct kt_note *notes;
    size_t note_count;
};

static inline bool kt_diff_row_compared(const struct kt_diff_row *row)
{
    return row->verdict <= KT_VERDICT_SAME;
}

/* A copy's time moves with the host's memory and the bus, so only the total gate covers it. */
static inline bool kt_diff_row_is_gated(const struct kt_diff_row *row)
{
    return !kt_kinds[row->kind].has_bytes && row->kind != KT_KIND_UNKNOWN_OPERATION;
}

static inline bool kt_diff_part_shows(const struct kt_diff_part *part)
{
    return part->ns >= 0.5 || part->ns <= -0.5;
}

enum kt_verdict kt_verdict_of_change(double change, double noise);
enum kt_standing kt_standing_of_verdict(enum kt_verdict verdict);
enum kt_standing kt_standing_of(const struct kt_diff_row *row);

/* Whether the calls per unit differ by more than where a run happened to end would explain. */
bool kt_calls_differ(double before, double after);

/* Over both gates, and the command's exit status for it. */
enum kt_outcome kt_diff_outcome(const struct kt_diff *diff);
int kt_diff_exit_status(const struct kt_diff *diff);

/* asprintf that leaves NULL, and returns false, when there is no memory. */
bool kt_say(char **text, const char *format, ...) KT_PRINTF(2, 3);

/* Frees what the diff holds, and leaves it all zero. */
void kt_diff_free(struct kt_diff *diff);
