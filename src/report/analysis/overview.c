#include "report/analysis/overview.h"

#include "report/derive.h"
#include "report/names/category.h"

#include <string.h>

/* A copy's category says no more than the split of the step does. */
static bool tells(const struct kt_view *view, const struct kt_row *row)
{
    if (view->options.grouping != KT_BY_CATEGORY)
        return strcmp(row->name, kt_groupings[view->options.grouping].unowned) != 0;
    return row->has_total && strcmp(row->name, kt_category_names[KT_CATEGORY_OTHER]) != 0 &&
           strcmp(row->name, kt_category_names[KT_CATEGORY_COPY]) != 0;
}

bool kt_telling_view_make(struct kt_view *view, const struct kt_profile *profile,
                          const struct kt_view_options *options)
{
    if (!kt_view_make(view, profile, options))
        return false;
    for (size_t i = 0; i < view->gpu_row_count; i++)
        if (tells(view, &view->rows[i]))
            return true;
    kt_view_free(view);
    return true;
}

bool kt_overview_make(struct kt_overview *overview, const struct kt_profile *profile)
{
    *overview = (struct kt_overview){
        .title = kt_title_of(&profile->process),
        .split = kt_time_split_of(profile),
        .straggler = kt_straggler_of(profile),
        .findings = kt_findings_of(profile),
    };
    return kt_telling_view_make(
               &overview->categories, profile,
               &(struct kt_view_options){.grouping = KT_BY_CATEGORY, .per_step = true}) &&
           kt_telling_view_make(
               &overview->lines, profile,
               &(struct kt_view_options){.grouping = KT_BY_LINE, .per_step = true});
}

void kt_overview_free(struct kt_overview *overview)
{
    kt_view_free(&overview->categories);
    kt_view_free(&overview->lines);
}
