/* Who asked for a row's calls: the Python line, module and operator. Plain data. */
#pragma once

#include "core/model/activity.h"

/* The module of all that runs in an optimizer's step. */
#define KT_OPTIMIZER_MODULE "optimizer"

/* Each text is NULL when it is unknown. */
struct kt_origin {
    /* The user's own, as "train.py:41". Files that share a name get as many of their folders as
     * tell them apart: "encoder/model.py:7". */
    char *line;
    char *function; /* That holds the line, as "Net.forward" or "<module>". */
    char *file;     /* That holds the line, with its whole path. */
    char *module;   /* The innermost module's class, as "Linear". */
    char *op;       /* The innermost operator, as "aten::mm"; else the same as `backward`. */
    char *backward; /* The node of the backward pass that ran it, as "MmBackward0". */
    uint32_t stack; /* Its innermost frame in the profile's `python_stacks`; 0 is none. */
};

/* Origin 0 is no owner, and all zero. There may be none at all. */
struct kt_origins {
    struct kt_origin *items;
    size_t count;
};

/* A row's calls from one origin. They are estimated from the timed calls, as the time is. */
struct kt_origin_row {
    uint32_t origin;
    uint64_t calls;
    double total_ns;
    struct kt_in_steps in_steps; /* Known only if these add up to the row's calls in steps. */
};

/* Whether the rows' parts of the steps are known, given the calls that their kernel has there. */
bool kt_origin_rows_have_steps(const struct kt_origin_row *rows, size_t count, uint64_t calls);

/* Copies the origin's texts. On failure, which means no memory, the copy must still be freed. */
bool kt_origin_copy(struct kt_origin *copy, const struct kt_origin *origin);
void kt_origin_free(struct kt_origin *origin);
void kt_origins_free(struct kt_origins *origins);

/* The same for origins that are the same but for the folder of their file. */
uint64_t kt_origin_hash(const struct kt_origin *origin);

/* Sorts a row's origins, adds up those that are the same, and returns how many are left: none for
 * a row that has no owner at all. */
size_t kt_origin_rows_join(struct kt_origin_row *rows, size_t count);
