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

static bool shows_steps(const struct kt_view *view, bool on_gpu)
{
    return on_gpu && view->profile->steps.measured;
}

static void put_per_step(const struct kt_view *view, const struct kt_row *row, FILE *out)
{
    double steps = (double)view->profile->steps.measured;
    fprintf(out, " | %s | %s",
            kt_duration(row->has_total ? row->in_steps.total_ns / steps : NAN).text,
            kt_mean_count((double)row->in_steps.calls / steps).text);
}

static void put_amount(const struct kt_kernel_row *row, FILE *out)
{
    double each = (double)row->amount / kt_if_positive((double)row->stats.calls);
    double gbps = kt_row_gbps(row);

    if (kt_kinds[row->kind].has_draws)
        fprintf(out, " (draws: %s each)", kt_mean_count(each).text);
    else if (kt_kinds[row->kind].has_bytes)
        fprintf(out, " (%s each%s)", kt_bytes(each).text,
                isnan(gbps) ? "" : kt_figure(", %s GB/s", kt_decimal(gbps).text).text);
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
    if (row->kernel && !row->shape)
        put_amount(row->kernel, out);
    if (row->kernel && row->on_gpu && view->spans_devices)
        fprintf(out, " (device %u)", row->first->device);
    if (kt_stats_include_waiting(&row->stats))
        fputs(" **(includes waiting)**", out);
    fprintf(out, " | %s", kt_percent(row->share).text);
    if (shows_steps(view, row->on_gpu))
        put_per_step(view, row, out);
    /* Two tildes on a page would strike out what is between them. */
    fprintf(out, " | %s%s%s%s | %s | %s | %s | %s |\n", row->estimated ? "\\~" : "",
            kt_duration(times.total_ns).text, margin.text[0] ? " " : "", margin.text,
            kt_count(row->stats.calls).text, kt_duration(times.mean_ns).text,
            kt_duration(times.p50_ns).text, kt_duration(times.p99_ns).text);
}

static void put_table(const struct kt_view *view, bool of_cpu, char *const *labels, FILE *out)
{
    size_t first = of_cpu ? view->gpu_row_count : 0;
    size_t end = of_cpu ? view->row_count : view->gpu_row_count;
    size_t rest_count = of_cpu ? view->hidden_cpu_count : view->hidden_count;
    double rest_ns = of_cpu ? NAN : view->hidden_ns;
    double rest_in_steps_ns = view->hidden_in_steps_ns;
    bool has_steps = shows_steps(view, !of_cpu);
    if (first == end)
        return;

    fprintf(out, "\n| %s | Share |%s Total | Calls | Mean | p50 | p99 |\n",
            of_cpu ? "CPU task" : kt_name_title(view), has_steps ? " Per step | Calls/step |" : "");
    fprintf(out, "| :-- | --: |%s --: | --: | --: | --: | --: |\n",
            has_steps ? " --: | --: |" : "");
    for (size_t i = first; i < end; i++) {
        if (view->options.top || i - first < USUAL_ROWS) {
            put_row(view, &view->rows[i], labels[i], out);
        } else {
            rest_count++;
            rest_ns += view->rows[i].stats.total_ns;
            rest_in_steps_ns += view->rows[i].in_steps.total_ns;
        }
    }
    if (!rest_count)
        return;
    fprintf(out, "| *%s more* | %s |", kt_count(rest_count).text,
            kt_percent((has_steps && view->options.per_step ? rest_in_steps_ns : rest_ns) /
                       view->whole_ns)
                .text);
    if (has_steps)
        fprintf(out, " %s | |",
                kt_duration(rest_in_steps_ns / (double)view->profile->steps.measured).text);
    fprintf(out, " %s | | | | |\n", kt_duration(rest_ns).text);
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
