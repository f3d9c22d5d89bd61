/* The text and Markdown forms, which show the same cells. */
#include "report/derive.h"
#include "report/diff/colour.h"
#include "report/diff/write.h"
#include "report/formats/text/layout.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"
#include "report/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MARKDOWN_NAME_COLUMNS = 80, GAP = 2 };
enum { VERDICT, CHANGE, NOISE, BEFORE, AFTER, CALLS, TOTAL, SHARE, COLUMN_COUNT };

static const char *const headings[COLUMN_COUNT] = {"Verdict", "Change", "Noise", "Before",
                                                   "After",   "Calls",  "Total", "Share"};
static const char *const side_headings[KT_SIDE_COUNT] = {"Before", "After"};

struct line {
    const struct kt_diff_row *row;
    struct kt_figure cells[COLUMN_COUNT];
};

struct table {
    struct line *lines;
    size_t count;
    int widths[COLUMN_COUNT];
    char **names; /* For each line, its name and then its former one. */
    bool has_other_shapes, has_estimates, has_waiting;
};

static struct kt_figure signed_percent(double fraction)
{
    return kt_figure(fabs(fraction) < 10 ? "%+.1f%%" : "%+.0f%%", 100 * fraction);
}

static struct kt_figure calls_of(const struct kt_diff_row *row)
{
    uint64_t before = (uint64_t)ceil(fmin(row->sides[KT_BEFORE].calls, 0x1p63));
    uint64_t after = (uint64_t)ceil(fmin(row->sides[KT_AFTER].calls, 0x1p63));
    if (!before || !after || before == after)
        return kt_count(before ? before : after);
    return kt_figure("%s -> %s", kt_count(before).text, kt_count(after).text);
}

static struct kt_figure total_change_of(const struct kt_diff_row *row)
{
    const struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];
    double ns = after->total_ns - before->total_ns;
    if (row->verdict == KT_VERDICT_UNTIMED || (!before->timed && !after->timed))
        return kt_duration(NAN);
    return kt_figure("%s%c%s", before->estimated || after->estimated ? "~" : "", ns < 0 ? '-' : '+',
                     kt_duration(fabs(ns)).text);
}

static struct kt_figure call_time_of(const struct kt_diff_cell *cell)
{
    return kt_figure("%s%s", cell->includes_waiting ? "w " : "",
                     kt_duration(cell->timed ? cell->call_ns : NAN).text);
}

static struct line line_of(const struct kt_diff_row *row)
{
    struct line line = {row};

    line.cells[VERDICT] = kt_figure("%s%s", row->fails ? "FAIL" : kt_verdict_names[row->verdict],
                                    row->shapes_differ ? "*" : "");
    line.cells[CHANGE] = kt_diff_row_compared(row) ? signed_percent(row->change) : kt_percent(NAN);
    line.cells[NOISE] = kt_percent(kt_diff_row_compared(row) ? row->noise : NAN);
    for (size_t side = 0; side < KT_SIDE_COUNT; side++)
        line.cells[BEFORE + side] = call_time_of(&row->sides[side]);
    line.cells[CALLS] = calls_of(row);
    line.cells[TOTAL] = total_change_of(row);
    line.cells[SHARE] = kt_percent(row->share);
    return line;
}

static bool choose_lines(struct table *table, const struct kt_diff *diff, size_t top)
{
    size_t shown[KT_VERDICT_COUNT] = {0};

    table->lines = calloc(diff->row_count + 1, sizeof *table->lines);
    if (!table->lines)
        return false;
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        table->widths[i] = (int)strlen(headings[i]);
    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++) {
        if (!row->fails && top && shown[row->verdict]++ >= top)
            continue;
        struct line *line = &table->lines[table->count++];
        *line = line_of(row);
        for (size_t i = 0; i < COLUMN_COUNT; i++)
            table->widths[i] = (int)fmax(table->widths[i], (double)strlen(line->cells[i].text));
        table->has_other_shapes |= row->shapes_differ;
        table->has_waiting |=
            row->sides[KT_BEFORE].includes_waiting || row->sides[KT_AFTER].includes_waiting;
        table->has_estimates |= line->cells[TOTAL].text[0] == '~';
    }
    return true;
}

static bool shorten_names(struct table *table, size_t columns)
{
    const char **names = calloc(2 * table->count + 1, sizeof *names);
    if (!names)
        return false;
    for (size_t i = 0; i < table->count; i++) {
        const struct kt_diff_row *row = table->lines[i].row;
        names[2 * i] = row->name;
        names[2 * i + 1] = row->former_name ? row->former_name : row->name;
    }
    table->names = kt_shorten_names(names, sizeof *names, 2 * table->count, columns);
    free(names);
    return table->names;
}

static void put_side(const struct kt_diff *diff, enum kt_side side, FILE *out)
{
    const struct kt_diff_side *runs = &diff->sides[side];
    double before_ns = diff->sides[KT_BEFORE].gpu_ns;

    fprintf(out, ": %s of GPU time", kt_duration(runs->gpu_ns).text);
    if (runs->runs > 1)
        fprintf(out, ", the mean of %zu runs", runs->runs);
    if (side == KT_AFTER && before_ns > 0)
        fprintf(out, " (%s)", signed_percent(runs->gpu_ns / before_ns - 1).text);
    putc('\n', out);
}

static void put_counts(const struct kt_diff *diff, const struct table *table, FILE *out)
{
    const char *separator = "Kernels: ";

    for (size_t i = 0; i < KT_VERDICT_COUNT; i++) {
        if (!diff->verdict_counts[i])
            continue;
        fprintf(out, "%s%zu %s", separator, diff->verdict_counts[i], kt_verdict_names[i]);
        separator = ", ";
    }
    fputs(diff->row_count ? "." : "Neither side has a kernel.", out);
    if (table->count < diff->row_count)
        fprintf(out, " Not shown: %zu.", diff->row_count - table->count);
    putc('\n', out);
}

static void put_outcome(const struct kt_diff *diff, FILE *out)
{
    if (diff->failure_count)
        fprintf(out, "FAIL: %zu kernel%s", diff->failure_count, diff->failure_count > 1 ? "s" : "");
    else if (kt_diff_compared_count(diff))
        fputs("PASS: no kernel", out);
    else
        fputs("UNKNOWN: with no kernel timed on both sides, nothing shows whether one", out);
    fprintf(out, " with %g%% of the time or more slowed down by over %g%%.",
            100 * diff->gate.min_share, 100 * diff->gate.limit);
}

static bool put_notes(const struct kt_diff *diff, const struct table *table,
                      bool (*put_note)(const char *, FILE *), FILE *out)
{
    bool written = put_note("Before and After are times per call, without one-off calls. Total is "
                            "the change in a run's total.",
                            out);
    if (table->has_other_shapes)
        written &= put_note(
            "* Launch shapes differ between the sides, so the work per call may too.", out);
    if (table->has_waiting)
        written &= put_note("w The " KT_WAITING_MEANING ".", out);
    if (table->has_estimates)
        written &= put_note("~ Estimated from a sample of the calls.", out);
    for (size_t i = 0; i < diff->note_count; i++)
        written &= put_note(diff->notes[i].message, out);
    return written;
}

static bool put_text_note(const char *note, FILE *out)
{
    return kt_put_wrapped(out, "", 0, "%s", note);
}

static enum kt_colour colour_of(const struct kt_diff_row *row)
{
    if (row->verdict == KT_VERDICT_SLOWER)
        return row->fails ? KT_RED : KT_YELLOW;
    return row->verdict == KT_VERDICT_FASTER ? KT_GREEN : KT_PLAIN;
}

static void put_text_cell(const struct table *table, size_t column, const char *text, FILE *out)
{
    fprintf(out, column == VERDICT ? "%-*s%*s" : "%*s%*s", table->widths[column], text, GAP, "");
}

static void put_text_table(const struct table *table, int name_column, bool colour, FILE *out)
{
    fputs(kt_colour_on(colour, KT_BOLD), out);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        put_text_cell(table, column, headings[column], out);
    fprintf(out, "Kernel%s\n", kt_colour_off(colour, KT_BOLD));

    for (size_t i = 0; i < table->count; i++) {
        const struct line *line = &table->lines[i];
        fputs(kt_colour_on(colour, colour_of(line->row)), out);
        for (size_t column = 0; column < COLUMN_COUNT; column++)
            put_text_cell(table, column, line->cells[column].text, out);
        fprintf(out, "%s%s\n", table->names[2 * i], kt_colour_off(colour, colour_of(line->row)));
        if (line->row->former_name)
            fprintf(out, "%*s%s\n", name_column, "was  ", table->names[2 * i + 1]);
    }
}

static bool put_text(const struct kt_diff *diff, const struct table *table, int name_column,
                     bool colour, FILE *out)
{
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        fprintf(out, "%-8s", side_headings[side]);
        kt_safe_put(diff->sides[side].label, out);
        put_side(diff, side, out);
    }
    putc('\n', out);
    put_text_table(table, name_column, colour, out);
    putc('\n', out);
    put_counts(diff, table, out);
    bool written = put_notes(diff, table, put_text_note, out);
    if (!diff->gate.enabled)
        return written;
    enum kt_colour outcome =
        diff->failure_count || !kt_diff_compared_count(diff) ? KT_RED : KT_GREEN;
    fprintf(out, "\n%s", kt_colour_on(colour, outcome));
    put_outcome(diff, out);
    fprintf(out, "%s\n", kt_colour_off(colour, outcome));
    return written;
}

bool kt_diff_write_text(const struct kt_diff *diff, const struct kt_diff_style *style, FILE *out)
{
    struct table table = {0};
    bool has_memory = choose_lines(&table, diff, style->top);
    int name_column = 0;

    for (size_t i = 0; i < COLUMN_COUNT; i++)
        name_column += table.widths[i] + GAP;
    has_memory =
        has_memory && shorten_names(&table, (size_t)fmax(KT_PAGE_COLUMNS - name_column, 0));
    has_memory = has_memory && put_text(diff, &table, name_column, style->colour, out);
    kt_names_free(table.names);
    free(table.lines);
    return has_memory;
}

static bool put_markdown_note(const char *note, FILE *out)
{
    fputs("- ", out);
    kt_markdown_put(note, out);
    putc('\n', out);
    return true;
}

static void put_markdown_table(const struct table *table, FILE *out)
{
    fputs("| Kernel |", out);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        fprintf(out, " %s |", headings[column]);
    fputs("\n| --- |", out);
    for (size_t column = 0; column < COLUMN_COUNT; column++)
        fputs(column == VERDICT ? " --- |" : " ---: |", out);

    for (size_t i = 0; i < table->count; i++) {
        const struct line *line = &table->lines[i];
        fputs("\n| ", out);
        kt_markdown_put(table->names[2 * i], out);
        if (line->row->former_name) {
            fputs(", was ", out);
            kt_markdown_put(table->names[2 * i + 1], out);
        }
        for (size_t column = 0; column < COLUMN_COUNT; column++) {
            const char *mark = line->row->fails && column <= CHANGE ? "**" : "";
            fprintf(out, " | %s", mark);
            kt_markdown_put(line->cells[column].text, out);
            fputs(mark, out);
        }
        fputs(" |", out);
    }
    fputs("\n\n", out);
}

static void put_markdown(const struct kt_diff *diff, const struct table *table, FILE *out)
{
    if (diff->gate.enabled) {
        fputs("**", out);
        put_outcome(diff, out);
        fputs("**\n\n", out);
    }
    for (size_t side = 0; side < KT_SIDE_COUNT; side++) {
        fprintf(out, "- %s, ", side_headings[side]);
        kt_markdown_put(diff->sides[side].label, out);
        put_side(diff, side, out);
    }
    putc('\n', out);
    put_markdown_table(table, out);
    put_counts(diff, table, out);
    putc('\n', out);
    put_notes(diff, table, put_markdown_note, out);
}

bool kt_diff_write_markdown(const struct kt_diff *diff, const struct kt_diff_style *style,
                            FILE *out)
{
    struct table table = {0};
    bool has_memory =
        choose_lines(&table, diff, style->top) && shorten_names(&table, MARKDOWN_NAME_COLUMNS);
    if (has_memory)
        put_markdown(diff, &table, out);
    kt_names_free(table.names);
    free(table.lines);
    return has_memory;
}
