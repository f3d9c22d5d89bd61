/* The tables of a view's rows. */
#include "report/derive.h"
#include "report/formats/text/sections.h"

#include <string.h>

enum mark { SMALL, INDIRECT, EMPTY, GROUPED, WAITING, MARK_COUNT };

static const struct {
    char letter;
    const char *meaning;
} marks[MARK_COUNT] = {
    [SMALL] = {'s', "most grids are too small to fill the GPU"},
    [INDIRECT] = {'i', "has indirect dispatches"},
    [EMPTY] = {'e', "has empty dispatches"},
    [GROUPED] = {'g', "has calls whose time is in a graph's or a group's row"},
    [WAITING] = {'w', KT_WAITING_MEANING},
};

/* A bit for each mark that the row earns. */
static unsigned marks_of(const struct kt_profile *profile, const struct kt_row *row)
{
    unsigned found = (unsigned)(row->stats.grouped > 0) << GROUPED;
    uint64_t small_calls = 0;

    found |= (unsigned)kt_stats_include_waiting(&row->stats) << WAITING;
    for (size_t i = 0; row->kernel && i < row->kernel->shape_count; i++) {
        const struct kt_shape_row *shape = &row->kernel->shapes[i];
        if (row->shape && row->shape != shape)
            continue;
        found |= (unsigned)((shape->dims.flags & KT_SHAPE_INDIRECT) != 0) << INDIRECT;
        found |= (unsigned)kt_shape_is_empty(&shape->dims) << EMPTY;
        if (kt_shape_underfills(&shape->dims, &profile->devices[row->first->device]))
            small_calls += shape->stats.calls;
    }
    return found | (unsigned)(small_calls > row->stats.calls / 2) << SMALL;
}

static struct kt_figure letters_of(unsigned found)
{
    struct kt_figure letters = {0};
    for (size_t i = 0; i < MARK_COUNT; i++)
        if (found & 1U << i)
            letters.text[strlen(letters.text)] = marks[i].letter;
    return letters;
}

/* Tables show two readings beside the mean: the last is the one that they are sorted by. */
static const char *last_reading(enum kt_sort sort, const struct kt_times *times, double *ns)
{
    *ns = sort == KT_SORT_MIN ? times->min_ns : sort == KT_SORT_MAX ? times->max_ns : times->p99_ns;
    return sort == KT_SORT_MIN ? "Min" : sort == KT_SORT_MAX ? "Max" : "p99";
}

static bool is_by_a_reading(enum kt_sort sort)
{
    return sort >= KT_SORT_MIN && sort <= KT_SORT_P99;
}

static struct kt_figure shown_if(bool is_shown, struct kt_figure figure)
{
    return is_shown ? figure : (struct kt_figure){0};
}

/* A copy's name says what it is, and a pass's does not. */
static struct kt_figure kind_of(const struct kt_row *row)
{
    const struct kt_kind_traits *kind = row->kernel ? &kt_kinds[row->kernel->kind] : NULL;
    return kt_plain_cell(kind && kind->is_operation && !kind->has_bytes ? kt_row_kind(row->kernel)
                                                                        : NULL);
}

static void add_gpu_row(struct kt_table *table, const struct kt_view *view, size_t index,
                        bool with_marks)
{
    const struct kt_row *row = &view->rows[index];
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    const struct kt_view_options *options = &view->options;
    bool is_divided = kt_groupings[options->grouping].divides, per_step = options->per_step;
    /* A shape or a step takes the room of the readings, unless they are what was asked for. */
    bool with_readings = row->shape || per_step ? is_by_a_reading(options->sort) : true;
    double last_ns, calls = (double)row->in_steps.calls / kt_if_positive(view->steps);

    with_readings &= !is_divided;
    last_reading(options->sort, &times, &last_ns);
    kt_table_add(
        table, row->name, 0, "%zu\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", index + 1,
        kt_percent(row->share).text, kt_total_figure(kt_row_ns(view, row), row->estimated).text,
        kt_margin_figure(&row->stats).text,
        per_step ? kt_mean_count(calls).text : kt_count(row->stats.calls).text,
        kt_duration(times.mean_ns).text, shown_if(with_readings, kt_duration(times.p50_ns)).text,
        shown_if(with_readings, kt_duration(last_ns)).text,
        shown_if(per_step, kt_total_figure(times.total_ns, row->estimated)).text,
        shown_if(per_step, kt_count(row->stats.calls)).text,
        shown_if(view->spans_devices, kt_figure("%u", row->first->device)).text,
        letters_of(with_marks ? marks_of(view->profile, row) : 0).text, kind_of(row).text,
        row->shape ? kt_shape_brief(&row->shape->dims).text : "");
}

/* The column that the rows are sorted by never gives way. */
static void make_titles(const struct kt_view *view, char *titles, size_t bytes)
{
    enum kt_sort sort = view->options.sort;
    bool per_step = view->options.per_step;
    double unused_ns;

    snprintf(titles, bytes,
             "#\tShare\t%s\t<??\t%s%s\t%sMean\t%sp50\t%s%s\t???Total\t%sCalls\tDev\t<\t<?\t"
             "<Grid / block / shared\t%s",
             per_step ? "Per step" : "Total", sort == KT_SORT_CALLS && !per_step ? "" : "?",
             per_step ? "Calls/step" : "Calls", sort == KT_SORT_MEAN ? "" : "?",
             sort == KT_SORT_P50 ? "" : "????",
             is_by_a_reading(sort) && sort != KT_SORT_P50 ? "" : "???",
             last_reading(sort, &(struct kt_times){0}, &unused_ns),
             sort == KT_SORT_CALLS ? "" : "???", kt_name_title(view));
}

static bool put_rows(const struct kt_view *view, size_t most, bool with_marks, const char *heading,
                     const struct kt_text_page *page)
{
    char titles[2 * KT_PAGE_COLUMNS];
    struct kt_table table = {titles};
    size_t listed = kt_least(view->gpu_row_count, most);
    struct kt_rest rest = kt_rest_of(view, listed);
    struct kt_figure more = kt_figure("(%s more)", kt_count(rest.count).text);

    make_titles(view, titles, sizeof titles);
    for (size_t i = 0; i < listed; i++)
        add_gpu_row(&table, view, i, with_marks);
    if (rest.count)
        kt_table_add(&table, more.text, 0, "\t%s\t%s", kt_percent(rest.share).text,
                     kt_duration(view->options.per_step ? rest.ns_per_step : rest.total_ns).text);
    return kt_table_put(&table, heading, page);
}

static bool put_legend(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    char legend[4 * KT_PAGE_COLUMNS] = "", *end = legend;
    unsigned found = 0;
    bool estimated = false;

    for (size_t i = 0; i < kt_least(view->gpu_row_count, most); i++) {
        found |= marks_of(view->profile, &view->rows[i]);
        estimated |= view->rows[i].estimated;
    }
    if (estimated)
        end = stpcpy(end, "; ~ estimated from a sample, +- its 95% interval");
    for (size_t i = 0; i < MARK_COUNT; i++)
        if (found & 1U << i)
            end += sprintf(end, "; %c %s", marks[i].letter, marks[i].meaning);
    return end == legend || kt_put_wrapped(page, "", 0, "(%s)", legend + strlen("; "));
}

bool kt_put_gpu_rows(const struct kt_view *view, size_t most, const char *heading,
                     const struct kt_text_page *page)
{
    return put_rows(view, most, true, heading, page) && put_legend(view, most, page);
}

bool kt_put_plain_rows(const struct kt_view *view, size_t most, const char *heading,
                       const struct kt_text_page *page)
{
    return put_rows(view, most, false, heading, page);
}

bool kt_put_cpu_rows(const struct kt_view *view, size_t most, const struct kt_text_page *page)
{
    struct kt_table table = {
        "Share\tTotal\tCalls\t?Mean\t???Min\t??p50\t??p99\t???Max\t<?Backend\tTask"};
    size_t end = view->gpu_row_count + kt_least(view->row_count - view->gpu_row_count, most);
    size_t rest_count = view->hidden_cpu_count + view->row_count - end;

    for (size_t i = view->gpu_row_count; i < end; i++) {
        const struct kt_row *row = &view->rows[i];
        struct kt_times times = kt_times_of(&row->stats, row->has_total);
        kt_table_add(&table, row->name, 0, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
                     kt_percent(row->share).text,
                     kt_total_figure(times.total_ns, row->estimated).text,
                     kt_count(row->stats.calls).text, kt_duration(times.mean_ns).text,
                     kt_duration(times.min_ns).text, kt_duration(times.p50_ns).text,
                     kt_duration(times.p99_ns).text, kt_duration(times.max_ns).text,
                     kt_plain_cell(row->kernel ? row->kernel->backend : NULL).text);
    }
    struct kt_figure rest = kt_figure("(%s more)", kt_count(rest_count).text);
    if (rest_count)
        kt_table_add(&table, rest.text, 0, "%s", "");
    return kt_table_put(&table, "CPU tasks", page);
}

void kt_put_absence(const struct kt_view *view, const struct kt_text_page *page)
{
    if (!view->row_count)
        fputs(view->profile->kernel_count ? "No kernel matches.\n" : "No kernels.\n", page->out);
}
