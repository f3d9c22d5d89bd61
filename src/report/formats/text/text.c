/* The text report and its short form: the overview, the main tables and the notes. */
#include "report/derive.h"
#include "report/failure/section.h"
#include "report/formats/formats.h"
#include "report/formats/overview.h"
#include "report/formats/text/layout.h"
#include "report/formats/text/sections.h"

#include <string.h>

enum { LABEL_COLUMNS = 10 };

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

static bool put_overview_line(const char *label, const char *text, void *out)
{
    return kt_put_wrapped(out, label, *label ? LABEL_COLUMNS : 0, "%s", text);
}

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

/* The main table shows two readings beside the mean: the last is the one that it is sorted by. */
static const char *last_reading(enum kt_sort sort, const struct kt_times *times, double *ns)
{
    *ns = sort == KT_SORT_MIN ? times->min_ns : sort == KT_SORT_MAX ? times->max_ns : times->p99_ns;
    return sort == KT_SORT_MIN ? "Min" : sort == KT_SORT_MAX ? "Max" : "p99";
}

static void add_gpu_row(struct kt_table *table, const struct kt_view *view, size_t index)
{
    const struct kt_row *row = &view->rows[index];
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    enum kt_sort sort = view->options.sort;
    bool with_readings = !kt_groupings[view->options.grouping].divides;
    double last_ns;

    last_reading(sort, &times, &last_ns);
    /* A shape takes the room of the readings, unless they are what was asked for. */
    if (row->shape)
        with_readings = sort >= KT_SORT_MIN && sort <= KT_SORT_P99;
    kt_table_add(table, row->name, 0, "%zu\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s", index + 1,
                 kt_percent(row->share).text, kt_total_figure(times.total_ns, row->estimated).text,
                 kt_margin_figure(&row->stats).text, kt_count(row->stats.calls).text,
                 kt_duration(times.mean_ns).text,
                 with_readings ? kt_duration(times.p50_ns).text : "",
                 with_readings ? kt_duration(last_ns).text : "",
                 view->spans_devices ? kt_figure("%u", row->first->device).text : "",
                 letters_of(marks_of(view->profile, row)).text,
                 row->shape ? kt_shape_brief(&row->shape->dims).text : "");
}

static bool put_legend(const struct kt_view *view, FILE *out)
{
    char legend[4 * KT_PAGE_COLUMNS] = "", *end = legend;
    unsigned found = 0;
    bool estimated = false;

    for (size_t i = 0; i < view->gpu_row_count; i++) {
        found |= marks_of(view->profile, &view->rows[i]);
        estimated |= view->rows[i].estimated;
    }
    if (estimated)
        end = stpcpy(end, "; ~ estimated from a sample, +- its 95% interval");
    for (size_t i = 0; i < MARK_COUNT; i++)
        if (found & 1U << i)
            end += sprintf(end, "; %c %s", marks[i].letter, marks[i].meaning);
    return end == legend || kt_put_wrapped(out, "", 0, "(%s)", legend + strlen("; "));
}

static bool put_gpu_rows(const struct kt_view *view, bool with_heading, FILE *out)
{
    char titles[KT_PAGE_COLUMNS];
    struct kt_table table = {titles};
    double unused_ns, gpu_ns = view->whole_ns;

    snprintf(titles, sizeof titles,
             "#\tShare\tTotal\t<\tCalls\tMean\tp50\t%s\tDev\t<\t<Grid / block / shared\t%s",
             last_reading(view->options.sort, &(struct kt_times){0}, &unused_ns),
             kt_name_title(view));
    for (size_t i = 0; i < view->gpu_row_count; i++)
        add_gpu_row(&table, view, i);

    struct kt_figure rest = kt_figure("(%s more)", kt_count(view->hidden_count).text);
    if (view->hidden_count)
        kt_table_add(&table, rest.text, 0, "\t%s\t%s", kt_percent(view->hidden_ns / gpu_ns).text,
                     kt_duration(view->hidden_ns).text);
    return kt_table_put(&table, with_heading ? kt_groupings[view->options.grouping].heading : NULL,
                        out) &&
           put_legend(view, out);
}

static bool put_cpu_rows(const struct kt_view *view, FILE *out)
{
    struct kt_table table = {"Share\tTotal\tCalls\tMean\tMin\tp50\tp99\tMax\t<Backend\tTask"};

    for (size_t i = view->gpu_row_count; i < view->row_count; i++) {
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
    struct kt_figure rest = kt_figure("(%s more)", kt_count(view->hidden_cpu_count).text);
    if (view->hidden_cpu_count)
        kt_table_add(&table, rest.text, 0, "%s", "");
    return kt_table_put(&table, "CPU tasks", out);
}

static bool put_notes(const struct kt_profile *profile, bool brief, FILE *out)
{
    bool written = true;
    if (profile->note_count && !brief)
        fputs("\nNotes\n", out);
    for (size_t i = 0; written && i < profile->note_count; i++)
        written = kt_put_wrapped(out, brief ? "Note" : "-", brief ? LABEL_COLUMNS : 2, "%s [%s]",
                                 profile->notes[i].message, profile->notes[i].code);
    return written;
}

static bool put_overview(const struct kt_view *view, bool brief, FILE *out)
{
    bool written =
        kt_overview(view->profile, brief, (struct kt_overview_sink){put_overview_line, out});
    if (!view->row_count)
        fputs(view->profile->kernel_count ? "No kernel matches.\n" : "No kernels.\n", out);
    return written;
}

bool kt_write_summary(const struct kt_view *view, FILE *out)
{
    return put_overview(view, true, out) && put_gpu_rows(view, false, out) &&
           put_cpu_rows(view, out) && put_notes(view->profile, true, out);
}

bool kt_write_text(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    bool written = kt_put_failure_text(&profile->failure, out) && put_overview(view, false, out) &&
                   put_gpu_rows(view, true, out) && put_cpu_rows(view, out);

    /* The other sections speak of single kernels, which a grouping asks to look past. */
    if (view->options.grouping == KT_BY_KERNEL)
        written = written && kt_put_tree(profile, &profile->scopes, out) &&
                  kt_put_frames(view, out) && kt_put_work(view, out) && kt_put_ranks(view, out) &&
                  kt_put_tree(profile, &profile->stacks, out) && kt_put_details(view, out);
    return written && put_notes(profile, false, out);
}
