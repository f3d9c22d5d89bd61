/* The first screen, the main table and the notes, short enough for a pull request. */
#include "report/analysis/largest_nodes.h"
#include "report/failure/section.h"
#include "report/formats/formats.h"
#include "report/formats/headlines.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <math.h>
#include <stdlib.h>

enum { USUAL_ROWS = 50, LINE_ROWS = 5, SCOPE_ROWS = 10, NAME_COLUMNS = 80 };

static bool put_sentence(const char *label, const char *text, void *out)
{
    fprintf(out, *label ? "- **%s:** " : "### %s", label);
    kt_markdown_put(text, out);
    fputs(*label ? "\n" : "\n\n", out);
    return true;
}

static bool shows_steps(const struct kt_view *view, bool on_gpu)
{
    return on_gpu && view->options.per_step;
}

static void put_per_step(const struct kt_view *view, const struct kt_row *row, FILE *out)
{
    fprintf(out, " | %s | %s", kt_duration(kt_row_ns(view, row)).text,
            kt_mean_count((double)row->in_steps.calls / view->steps).text);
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

static void put_rest(struct kt_rest rest, bool has_steps, FILE *out)
{
    if (!rest.count)
        return;
    fprintf(out, "| *%s more* | %s |", kt_count(rest.count).text, kt_percent(rest.share).text);
    if (has_steps)
        fprintf(out, " %s | |", kt_duration(rest.ns_per_step).text);
    fprintf(out, " %s | | | | |\n", kt_duration(rest.total_ns).text);
}

static bool put_table(const struct kt_view *view, bool of_cpu, size_t most, FILE *out)
{
    size_t count = of_cpu ? view->row_count - view->gpu_row_count : view->gpu_row_count;
    size_t listed = count < most ? count : most;
    bool has_steps = shows_steps(view, !of_cpu), has_waiting = false;
    if (!count)
        return true;

    const struct kt_row *rows = view->rows + (of_cpu ? view->gpu_row_count : 0);
    char **labels = KT_SHORTEN_ROWS(rows, listed, NAME_COLUMNS);
    if (!labels)
        return false;
    fprintf(out, "\n| %s | Share |%s Total | Calls | Mean | p50 | p99 |\n",
            of_cpu ? "CPU task" : kt_name_title(view), has_steps ? " Per step | Calls/step |" : "");
    fprintf(out, "| :-- | --: |%s --: | --: | --: | --: | --: |\n",
            has_steps ? " --: | --: |" : "");
    for (size_t i = 0; i < listed; i++) {
        put_row(view, &rows[i], labels[i], out);
        has_waiting |= kt_stats_include_waiting(&rows[i].stats);
    }
    put_rest(of_cpu ? (struct kt_rest){view->hidden_cpu_count + count - listed, NAN, NAN, NAN}
                    : kt_rest_of(view, listed),
             has_steps, out);
    if (has_waiting)
        fputs("\nA marked row's " KT_WAITING_MEANING ".\n", out);
    kt_names_free(labels);
    return true;
}

static bool put_scopes(const struct kt_profile *profile, FILE *out)
{
    struct kt_largest_nodes largest;
    bool written = kt_largest_nodes_make(&largest, profile, &profile->scopes, SCOPE_ROWS);

    if (largest.shown)
        fputs("\n| Scope | Share | GPU time | Host time | Entered |\n"
              "| :-- | --: | --: | --: | --: |\n",
              out);
    for (size_t i = 0; written && i < largest.shown; i++) {
        const struct kt_node *node = &profile->scopes.nodes[largest.nodes[i]];
        double ns = kt_node_ns(&largest.totals[largest.nodes[i]]);
        char *path = kt_scope_path(&profile->scopes, largest.nodes[i]);
        char *label = path ? kt_shorten(path, NAME_COLUMNS) : NULL;

        written = label;
        fputs("| ", out);
        kt_markdown_put(label ? label : "", out);
        fprintf(out, " | %s | %s | %s | %s |\n", kt_percent(ns / largest.totals[0].total_ns).text,
                kt_duration(ns).text, kt_duration(kt_if_positive(node->host_ns)).text,
                kt_count(node->entries).text);
        free(label);
        free(path);
    }
    kt_largest_nodes_free(&largest);
    return written;
}

bool kt_write_markdown(const struct kt_view *view, FILE *out)
{
    const struct kt_profile *profile = view->profile;
    const struct kt_view_options *options = &view->options;
    struct kt_sentence_sink sink = {put_sentence, out};
    struct kt_overview overview;
    size_t most = options->top || options->extent == KT_EVERYTHING ? SIZE_MAX : USUAL_ROWS;
    bool of_run = options->grouping == KT_BY_KERNEL && !options->include && !options->exclude;

    bool written = kt_overview_make(&overview, profile) &&
                   kt_put_failure_markdown(&profile->failure, out) &&
                   kt_say_headlines(view, &overview, (struct kt_headline_limits){0}, sink) &&
                   (!of_run || put_table(&overview.lines, false, LINE_ROWS, out)) &&
                   put_table(view, false, most, out) && put_table(view, true, most, out) &&
                   (!of_run || put_scopes(profile, out));
    putc('\n', out);
    written = written && kt_say_run_facts(profile, sink);
    for (size_t i = 0; i < profile->note_count; i++)
        put_sentence("Note", profile->notes[i].message, out);
    kt_overview_free(&overview);
    return written;
}
