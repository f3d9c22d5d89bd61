/* The parts of the text report. Each writes nothing when it has nothing to say, and is false when
 * memory ran out. `most` bounds the rows that it lists. */
#pragma once

#include "report/formats/headlines.h"
#include "report/formats/text/layout.h"

/* The view's GPU rows: per step where it has that, and then the sum of the rest. */
bool kt_put_gpu_rows(const struct kt_view *view, size_t most, const char *heading,
                     const struct kt_text_page *page);
/* The same with no marks and no legend, for a table beside the main one. */
bool kt_put_plain_rows(const struct kt_view *view, size_t most, const char *heading,
                       const struct kt_text_page *page);
bool kt_put_cpu_rows(const struct kt_view *view, size_t most, const struct kt_text_page *page);
/* Says so when the view has no rows. */
void kt_put_absence(const struct kt_view *view, const struct kt_text_page *page);

bool kt_put_operations(const struct kt_view *view, size_t most, const struct kt_text_page *page);
bool kt_put_idle(const struct kt_profile *profile, size_t most, const struct kt_text_page *page);
bool kt_put_frames(const struct kt_view *view, size_t most, const struct kt_text_page *page);

/* Of profile->scopes or profile->stacks. */
bool kt_put_tree(const struct kt_profile *profile, const struct kt_tree *tree, size_t most,
                 const struct kt_text_page *page);

bool kt_put_work(const struct kt_view *view, size_t most, const struct kt_text_page *page);
bool kt_put_ranks(const struct kt_view *view, size_t most, const struct kt_text_page *page);
bool kt_put_details(const struct kt_view *view, size_t most, const struct kt_text_page *page);
