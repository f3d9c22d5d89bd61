/* What the first screen says of a run, in its order, as plain data. It borrows from the profile. */
#pragma once

#include "report/analysis/findings.h"
#include "report/analysis/straggler.h"
#include "report/analysis/time_split.h"
#include "report/view.h"

struct kt_overview {
    const char *title; /* The command, else the program; NULL when unknown. Not yet safe text. */
    struct kt_time_split split;
    struct kt_straggler straggler;
    struct kt_findings findings;
    /* The largest first, per step where there are steps: kt_row_ns() gives a row's time. Each has
     * no GPU rows when it would tell nothing: no kernel has a category, or none has a line. */
    struct kt_view categories, lines;
};

/* False when there is no memory. Free it in either case. */
bool kt_overview_make(struct kt_overview *overview, const struct kt_profile *profile);
void kt_overview_free(struct kt_overview *overview);

/* kt_view_make(), but with no rows when all GPU time would be in the row for what has no owner. */
bool kt_telling_view_make(struct kt_view *view, const struct kt_profile *profile,
                          const struct kt_view_options *options);
