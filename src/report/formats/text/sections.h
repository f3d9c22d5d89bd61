/* The parts of the text report after its main table. Each writes nothing when it has nothing to
 * say, and is false when memory ran out. */
#pragma once

#include "report/view.h"

#include <stdio.h>

/* Of profile->scopes or profile->stacks. */
bool kt_put_tree(const struct kt_profile *profile, const struct kt_tree *tree, FILE *out);

bool kt_put_frames(const struct kt_view *view, FILE *out);
bool kt_put_work(const struct kt_view *view, FILE *out);
bool kt_put_ranks(const struct kt_view *view, FILE *out);
bool kt_put_details(const struct kt_view *view, FILE *out);

/* How many of the view's GPU rows a section lists: as many as the user asked for, or `usual`. */
static inline size_t kt_rows_to_list(const struct kt_view *view, size_t usual)
{
    return view->options.top || view->gpu_row_count < usual ? view->gpu_row_count : usual;
}
