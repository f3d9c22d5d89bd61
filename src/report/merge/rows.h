/* The sum of one kernel over the inputs of a merge. Each function is false when memory ran out. */
#pragma once

#include "core/model/profile.h"

enum { KT_MAX_MERGED_SHAPES = 256 };

struct kt_parts {
    struct kt_kernel_row row;      /* Its shapes, sites, origins and part of the steps only. */
    size_t site_room, origin_room; /* These let equal ones be joined once per doubling. */
};

struct kt_row_sum {
    struct kt_kernel_row row; /* Until the end, only its names and plain sums. */
    /* Inputs with no reading of the kernel wait here, to be priced by the others' readings. */
    struct kt_parts timed, untimed;
    bool has_reading, shapes_overflowed;
    /* A rank may bring several rows, one for each GPU, so its total is held until the next rank. */
    bool has_open_rank;
    uint32_t open_rank;
    double open_rank_ns;
};

/* How an input's indices become the merge's. */
struct kt_renumbering {
    const uint32_t *scopes, *stacks, *origins;
    uint32_t first_rank;
    bool is_merge;
};

bool kt_row_sum_start(struct kt_row_sum *sum, const struct kt_kernel_row *first, uint32_t device);
bool kt_row_sum_add(struct kt_row_sum *sum, const struct kt_kernel_row *kernel,
                    const struct kt_renumbering *renumbering);

/* Moves the result into `row`, which the caller frees even after a failure. */
bool kt_row_sum_finish(struct kt_row_sum *sum, struct kt_kernel_row *row);
void kt_row_sum_free(struct kt_row_sum *sum);
