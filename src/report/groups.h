/* What the rows of a table can stand for, and how a kernel divides among such rows. */
#pragma once

#include "core/model/profile.h"

enum kt_grouping {
    KT_BY_KERNEL,
    KT_BY_FAMILY,
    KT_BY_SHAPE,
    KT_BY_SCOPE,
    KT_BY_DEVICE,
    KT_BY_LINE,
    KT_BY_MODULE,
    KT_BY_OP,
    KT_BY_CATEGORY,
    KT_BY_COUNT,
};

/* For --group, in the order of the enum. */
#define KT_GROUPING_WORDS "kernel|family|shape|scope|device|line|module|op|category"

extern const struct kt_grouping_traits {
    const char *title;   /* Of the column of names. */
    const char *heading; /* Of the table. */
    const char *unowned; /* The row for time that has no owner; NULL when all has one. */
    bool has_operations; /* Its rows add up to all GPU work, and not to the kernels alone. */
    bool divides;        /* It divides a kernel among rows, which then have no readings. */
    /* Its rows have figures per step. Those are kept by kernel, and a shape or a scope may well
     * belong to start-up alone. */
    bool has_steps;
} kt_groupings[KT_BY_COUNT];

/* What one kernel gives to one group. */
struct kt_part {
    const char *name;
    /* Of a divided kernel it has calls, the total and its variance, and no readings. */
    struct kt_stats stats;
    struct kt_in_steps in_steps; /* Where no origin tells, divided as the whole run is. */
    uint32_t scope;              /* By scope, the node that it stands for; else 0. */
};

/* Calls `take` once for each group that has some of the kernel. The parts add up to the kernel,
 * and are valid during the call. False when `take` was, or there is no memory. */
bool kt_for_each_part(const struct kt_profile *profile, const struct kt_kernel_row *kernel,
                      enum kt_grouping grouping,
                      bool (*take)(const struct kt_part *part, void *context), void *context);
