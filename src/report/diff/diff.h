/* What changed between two sets of runs, as plain data. It owns every string and array in it. */
#pragma once

#include "core/model/profile.h"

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

/* A kernel on one side. All zero where it did not run. */
struct kt_diff_cell {
    double calls, total_ns; /* Means over the side's runs. */
    /* Time per call without one-off calls, over the same mix of shapes on both sides. */
    double call_ns;
    bool timed;            /* False when the two times are unknown. */
    bool estimated;        /* Some calls have no reading. */
    bool includes_waiting; /* For room on the GPU, in any of the side's runs. */
};

struct kt_diff_row {
    char *name;               /* The name after, or the last one that it had. */
    char *former_name;        /* NULL unless the name before was another. */
    char *api, *unknown_kind; /* As JSON stores them. The kind is NULL when it is a known one. */
    enum kt_verdict verdict;
    struct kt_diff_cell sides[KT_SIDE_COUNT];
    /* Of call_ns, as fractions: 0.2 is 20% slower. A change within +-noise may be chance.
     * Both are 0 unless kt_diff_row_compared(). */
    double change, noise;
    double share;       /* Of the GPU's time (the CPU's for a CPU row): the larger of the sides'. */
    bool shapes_differ; /* Part of the change may come from other launch shapes. */
    bool fails;         /* Slower past the limit, and large enough to matter. */
};

/* Fractions: 0.05 is 5%. */
struct kt_diff_gate {
    bool enabled;
    double limit;     /* The slowdown past which a row fails. */
    double min_share; /* A row with a smaller share cannot fail. */
};

struct kt_diff_side {
    char *label; /* The files, as the user named them. */
    size_t runs;
    double gpu_ns; /* Mean over the runs. */
};

struct kt_diff {
    struct kt_diff_side sides[KT_SIDE_COUNT];
    struct kt_diff_gate gate;
    struct kt_diff_row *rows; /* Failures, then real changes, then the rest; each by its weight. */
    size_t row_count;
    size_t verdict_counts[KT_VERDICT_COUNT];
    size_t failure_count;
    struct kt_note *notes;
    size_t note_count;
};

static inline bool kt_diff_row_compared(const struct kt_diff_row *row)
{
    return row->verdict <= KT_VERDICT_SAME;
}

static inline size_t kt_diff_compared_count(const struct kt_diff *diff)
{
    const size_t *counts = diff->verdict_counts;
    return counts[KT_VERDICT_SLOWER] + counts[KT_VERDICT_FASTER] + counts[KT_VERDICT_SAME];
}

/* Frees what the diff holds, and leaves it all zero. */
void kt_diff_free(struct kt_diff *diff);
