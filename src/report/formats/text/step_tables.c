/* What a step holds besides kernels: copies, passes and idle time. And the figures per frame. */
#include "report/derive.h"
#include "report/formats/text/sections.h"

#include <stdlib.h>
#include <string.h>

/* Such as "host-to-device, pageable", unless the row's name has said it. */
static struct kt_figure route_of(const struct kt_kernel_row *row)
{
    const char *direction = kt_direction_names[row->route.direction];
    if (!direction || strstr(row->name, direction))
        return (struct kt_figure){0};
    return kt_figure("%s%s", direction, row->route.pageable ? ", pageable" : "");
}

static void add_operation(struct kt_table *table, const struct kt_view *view,
                          const struct kt_row *row)
{
    const struct kt_kernel_row *kernel = row->kernel;
    const struct kt_kind_traits *kind = &kt_kinds[kernel->kind];
    double each = (double)kernel->amount / kt_if_positive((double)row->stats.calls);

    kt_table_add(
        table, row->name, 0, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", kt_percent(row->share).text,
        kt_total_figure(kt_row_ns(view, row), row->estimated).text,
        view->steps > 0 ? kt_mean_count((double)row->in_steps.calls / view->steps).text
                        : kt_count(row->stats.calls).text,
        kind->has_bytes ? kt_bytes(each).text : "",
        kind->has_bytes ? kt_bytes((double)kernel->amount).text : "",
        kind->has_bytes ? kt_decimal(kt_row_gbps(kernel)).text : "",
        kind->has_draws ? kt_mean_count(each).text : "",
        kind->has_bytes ? "" : kt_plain_cell(kt_row_kind(kernel)).text, route_of(kernel).text);
}

#define AMOUNT_TITLES "Size\t???All bytes\tGB/s\tDraws\t<??Kind\t<?Route\tName"

static bool put_operations(const struct kt_view *view, bool of_bytes, size_t most,
                           const struct kt_text_page *page)
{
    struct kt_table table = {view->steps > 0 ? "??Share\tPer step\t?Calls/step\t" AMOUNT_TITLES
                                             : "??Share\tTotal\t?Calls\t" AMOUNT_TITLES};
    size_t count = 0;

    for (const struct kt_row *row = view->rows; row < view->rows + view->gpu_row_count; row++)
        if (kt_kinds[row->kernel->kind].has_bytes == of_bytes && count++ < most)
            add_operation(&table, view, row);
    struct kt_figure rest = kt_figure("(%s more)", kt_count(count - most).text);
    if (count > most)
        kt_table_add(&table, rest.text, 0, "%s", "");
    return kt_table_put(&table, of_bytes ? "Copies and fills" : "Passes and rays", page);
}

bool kt_put_operations(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    struct kt_view_options options = view->options;
    struct kt_view operations;
    if (!view->has_operations)
        return true;

    options.shown = KT_SHOW_OPERATIONS;
    options.top = 0;
    bool written = kt_view_make(&operations, view->profile, &options) &&
                   put_operations(&operations, true, most, page) &&
                   put_operations(&operations, false, most, page);
    kt_view_free(&operations);
    return written;
}

/* The caller frees it. */
static char *place_of(const struct kt_idle *idle)
{
    char *place;
    if (idle->where && idle->call)
        return asprintf(&place, "%s, in %s", idle->where, idle->call) < 0 ? NULL : place;
    return strdup(idle->where ? idle->where : idle->call ? idle->call : "-");
}

bool kt_put_idle(const struct kt_profile *profile, size_t most, const struct kt_text_page *page)
{
    const struct kt_activity *activity = &profile->activity;
    struct kt_time_split split = kt_time_split_of(profile);
    struct kt_table table = {split.per_step ? "Of wall\tPer step\t<Cause\tWhere"
                                            : "Of wall\tTotal\t<Cause\tWhere"};
    size_t count = activity->wall_ns > 0 ? activity->idle_count : 0, listed = kt_least(count, most);
    char **places = calloc(listed + 1, sizeof *places);
    double rest = 0;
    if (!places)
        return false;

    for (size_t i = 0; i < count; i++) {
        const struct kt_idle *idle = &activity->idle[i];
        double share = idle->total_ns / activity->wall_ns;
        if (i >= listed)
            rest += share;
        else if (!(places[i] = place_of(idle)))
            table.failed = true;
        else
            kt_table_add(&table, places[i], 0, "%s\t%s\t%s", kt_percent(share).text,
                         kt_duration(share * split.wall_ns).text,
                         kt_idle_reason_name(kt_idle_reason(idle)));
    }
    struct kt_figure more = kt_figure("(%s more)", kt_count(count - listed).text);
    if (count > listed)
        kt_table_add(&table, more.text, 0, "%s\t%s", kt_percent(rest).text,
                     kt_duration(rest * split.wall_ns).text);

    bool written = kt_table_put(&table, "Idle time", page);
    for (size_t i = 0; i < listed; i++)
        free(places[i]);
    free(places);
    return written;
}

bool kt_put_frames(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    struct kt_table table = {"#\tTime\tCalls\tKernel"};
    double frames = (double)view->profile->frames.calls;

    for (size_t i = 0; frames > 0 && i < kt_least(view->gpu_row_count, most); i++) {
        const struct kt_row *row = &view->rows[i];
        double ns = row->has_total ? row->stats.total_ns / frames : NAN;
        kt_table_add(&table, row->name, 0, "%zu\t%s\t%s", i + 1,
                     kt_total_figure(ns, row->estimated).text,
                     kt_scaled((double)row->stats.calls / frames).text);
    }
    return kt_table_put(&table, "Per frame", page);
}
