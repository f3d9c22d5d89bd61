/* The overview, the main table and the notes, short enough for a pull request. */
#include "report/derive.h"
#include "report/failure/section.h"
#include "report/formats/formats.h"
#include "report/formats/overview.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <math.h>

enum { USUAL_ROWS = 50, NAME_COLUMNS = 80 };

static bool put_overview_line(const char *label, const char *text, void *out)
{
    fprintf(out, *label ? "- **%s:** " : "### %s", label);
    kt_markdown_put(text, out);
    fputs(*label ? "\n" : "\n\n", out);
    return true;
}

static void put_row(const struct kt_view *view, const struct kt_row *row, const char *label,
                    FILE *out)
{
    struct kt_times times = kt_times_of(&row->stats, row->has_total);
    struct kt_figure margin = kt_margin_figure(&row->stats);

    fputs("| ", out);
    kt_markdown_put(label, out);
    if (row->shape && row->on_gpu)
        fprintf(out, ": %s", kt_shape_label(&row->shape->dims).text);
    if (row->kernel && row->on_gpu && view->spans_devices)
        fprintf(out, " (device %u)", row->first->device);
    if (kt_stats_include_waiting(&row->stats))
        fputs(" **(includes waiting)**", out);
    /* Two tildes on a page would strike out what is between them. */
    fprintf(out, " | %s | %s%s%s%s | %s | %s | %s | %s |\n", kt_percent(row->share).text,
            row->estimated ? "\\~" : "", kt_duration(times.total_ns).text,
            margin.text[0] ? " " : "", margin.text, kt_count(row->stats.calls).text,
            kt_duration(times.mean_ns).text, kt_duration(times.p50_ns).text,
            kt_duration(times.p99_ns).text);
}

static void put_table(const struct kt_view *view, bool of_cpu, char *const *labels, FILE *out)
{
    size_t first = of_cpu ? view->gpu_row_count : 0;
    size_t end = of_cpu ? view->row_count : view->gpu_row_count;
    size_t rest_count = of_cpu ? view->hidden_cpu_count : view->hidden_count;
    double rest_ns = of_cpu ? NAN : view->hidden_ns;
    if (first == end)
        return;

    fprintf(out, "\n| %s | Share | Total | Calls | Mean | p50 | p99 |\n",
            of_cpu ? "CPU task" : kt_name_title(view));
    fputs("| :-- | --: | --: | --: | --: | --: | --: |\n", out);
    for (size_t i = first; i < end; i++) {
        if (view->options.top || i - first < USUAL_ROWS) {
            put_row(view, &view->rows[i], labels[i], out);
        } else {
            rest_count++;
            rest_ns += view->rows[i].stats.total_ns;
        }
    }
    if (rest_count)
        fprintf(out, "| *%s more* | %s | %s | | | | |\n", kt_count(rest_count).text,
                kt_percent(rest_ns / view->whole_ns).text, kt_duration(rest_ns).text);
}

static void explain_waiting(const struct kt_view *view, FILE *out)
{
    for (size_t i = 0; i < view->gpu_row_count && (view->options.top || i < USUAL_ROWS); i++) {
        if (kt_stats_include_waiting(&view->rows[i].stats)) {
            fputs("\nA marked row's " KT_WAITING_MEANING ".\n", out);
            return;
        }
    }
}

bool kt_write_markdown(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    char **labels = KT_SHORTEN_ROWS(view->rows, view->row_count, NAME_COLUMNS);
    bool written = labels && kt_put_failure_markdown(&profile->failure, out) &&
                   kt_overview(profile, false, (struct kt_overview_sink){put_overview_line, out});

    if (written) {
        put_table(view, false, labels, out);
        explain_waiting(view, out);
        put_table(view, true, labels, out);
    }
    for (size_t i = 0; i < profile->note_count; i++) {
        fputs(i ? "" : "\n", out);
        put_overview_line("Note", profile->notes[i].message, out);
    }
    kt_names_free(labels);
    return written;
}
