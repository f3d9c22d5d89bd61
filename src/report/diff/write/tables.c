/* The text and Markdown forms, which show the same cells. */
#include "report/derive.h"
#include "report/diff/cells.h"
#include "report/diff/write/grid.h"
#include "report/diff/write/write.h"
#include "report/formats/text/layout.h"
#include "report/names/safe.h"

/* A part below this share of the GPU's time is lost in the rounding of the sums. */
#define SMALLEST_PART 0.0005

static const struct {
    const char *word, *counted; /* In a row, and after a number. */
    enum kt_colour colour;
} standings[KT_STANDING_COUNT] = {
    [KT_STANDING_SLOWER] = {"slower", "slower", KT_YELLOW},
    [KT_STANDING_FASTER] = {"faster", "faster", KT_GREEN},
    [KT_STANDING_MORE] = {"more", "more frequent", KT_YELLOW},
    [KT_STANDING_FEWER] = {"fewer", "less frequent", KT_GREEN},
    [KT_STANDING_NEW] = {"new", "new"},
    [KT_STANDING_VANISHED] = {"vanished", "vanished"},
    [KT_STANDING_SAME] = {"same", "same"},
    [KT_STANDING_UNTIMED] = {"untimed", "untimed"},
};

struct sheet {
    const struct kt_diff *diff;
    struct kt_page page;
    size_t top;
    /* Of the rows that it shows. */
    bool has_rows, has_other_shapes, has_estimates, has_waiting;
};

static struct kt_figure word(const char *text)
{
    return kt_figure("%s", text);
}

static bool put_note(const struct sheet *sheet, const char *note)
{
    if (!sheet->page.is_markdown)
        return kt_put_wrapped(&(struct kt_text_page){sheet->page.out, sheet->page.columns}, "", 0,
                              "%s", note);
    fputs("- ", sheet->page.out);
    kt_markdown_put(note, sheet->page.out);
    putc('\n', sheet->page.out);
    return true;
}

static bool put_opening(const struct sheet *sheet)
{
    static const char *const headings[KT_SIDE_COUNT] = {"Before", "After"};
    const struct kt_diff *diff = sheet->diff;
    FILE *out = sheet->page.out;
    bool written = kt_put_wrapped(&(struct kt_text_page){out, sheet->page.columns}, "", 0, "%s",
                                  diff->summary);

    putc('\n', out);
    for (size_t i = 0; i < KT_SIDE_COUNT; i++) {
        const struct kt_diff_side *side = &diff->sides[i];
        fprintf(out, sheet->page.is_markdown ? "- %s, " : "%-8s", headings[i]);
        (sheet->page.is_markdown ? kt_markdown_put : kt_safe_put)(side->label, out);
        fprintf(out, ": %zu run%s", side->runs, side->runs > 1 ? "s" : "");
        if (diff->unit == KT_PER_STEP)
            fprintf(out, " of %s step%s", kt_mean_count(side->steps).text,
                    side->steps == 1 ? "" : "s");
        putc('\n', out);
    }
    putc('\n', out);
    return written;
}

static void add_mean(struct kt_grid *grid, const struct kt_diff *diff, const char *title,
                     struct kt_figure (*shown)(double), const double values[KT_SIDE_COUNT],
                     double noise)
{
    double change = diff->total.obstacle ? NAN : values[KT_AFTER] / values[KT_BEFORE] - 1;
    struct kt_grid_line line = {
        {word(title), shown(values[KT_BEFORE]), shown(values[KT_AFTER]), kt_change(change),
         isnan(noise) ? word("") : kt_percent(noise)},
    };
    if (values[KT_BEFORE] > 0 || values[KT_AFTER] > 0)
        kt_grid_add(grid, &line);
}

static bool put_means(const struct sheet *sheet)
{
    const struct kt_diff *diff = sheet->diff;
    const struct kt_unit_means *a = &diff->sides[KT_BEFORE].per_unit;
    const struct kt_unit_means *b = &diff->sides[KT_AFTER].per_unit;
    struct kt_figure heading = kt_figure("Per %s", kt_unit_names[diff->unit]);
    struct kt_grid grid = {
        {heading.text, "Before", "After", "Change", diff->total.obstacle ? NULL : "Noise"}};

    add_mean(&grid, diff, "Wall time", kt_duration, (double[]){a->wall_ns, b->wall_ns},
             diff->total.wall_noise);
    add_mean(&grid, diff, "GPU time", kt_duration, (double[]){a->gpu_ns, b->gpu_ns},
             diff->total.noise);
    add_mean(&grid, diff, "Launches", kt_mean_count, (double[]){a->launches, b->launches}, NAN);
    add_mean(&grid, diff, "Waits", kt_mean_count, (double[]){a->waits, b->waits}, NAN);
    return kt_grid_put(&grid, &sheet->page);
}

/* Adds the parts from `first` to before `end`, and then the sum that they lead to. */
static void add_parts(struct kt_grid *grid, const struct kt_diff *diff, size_t first, size_t end,
                      const char *sum_title, double sum_ns)
{
    size_t count = grid->count;

    for (size_t i = first; i < end; i++) {
        const struct kt_diff_part *part = &diff->total.parts[i];
        struct kt_grid_line line = {
            {word(kt_diff_parts[i].title), kt_signed_duration(part->ns),
             part->rows ? kt_count(part->rows) : word(""),
             part->largest ? kt_signed_duration(part->largest_ns) : word("")},
            part->largest,
        };
        if (fabs(part->ns) >= SMALLEST_PART * diff->sides[KT_BEFORE].per_unit.gpu_ns &&
            kt_diff_part_shows(part))
            kt_grid_add(grid, &line);
    }
    if (grid->count > count)
        kt_grid_add(grid, &(struct kt_grid_line){{word(sum_title), kt_signed_duration(sum_ns)},
                                                 .colour = KT_BOLD});
}

static bool put_parts(const struct sheet *sheet)
{
    const struct kt_diff *diff = sheet->diff;
    const struct kt_unit_means *before = &diff->sides[KT_BEFORE].per_unit;
    const struct kt_unit_means *after = &diff->sides[KT_AFTER].per_unit;
    struct kt_figure heading = kt_figure("Per %s", kt_unit_names[diff->unit]);
    struct kt_grid grid = {{"What changed", heading.text, "Rows", "Largest"}, "Name"};

    add_parts(&grid, diff, 0, KT_PART_IDLE, "= GPU time", after->gpu_ns - before->gpu_ns);
    add_parts(&grid, diff, KT_PART_IDLE, KT_PART_COUNT, "= Wall time",
              after->wall_ns - before->wall_ns);
    return kt_grid_put(&grid, &sheet->page);
}

/* A CPU's task, or a kernel of the start-up, may have no call in any step. */
static bool is_in_unit(const struct kt_diff_row *row)
{
    return row->sides[KT_BEFORE].per_unit.calls + row->sides[KT_AFTER].per_unit.calls > 0;
}

static struct kt_figure total_change_of(const struct kt_diff_row *row)
{
    const struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];
    if (!is_in_unit(row) || (!before->timed && !after->timed))
        return kt_duration(NAN);
    return kt_figure("%s%s", before->estimated || after->estimated ? "~" : "",
                     kt_signed_duration(after->per_unit.ns - before->per_unit.ns).text);
}

static struct kt_figure call_time_of(const struct kt_diff_cell *cell)
{
    return kt_figure("%s%s", cell->includes_waiting ? "w " : "",
                     kt_duration(cell->timed ? cell->call_ns : NAN).text);
}

static void add_row(struct kt_grid *grid, struct sheet *sheet, const struct kt_diff_row *row)
{
    const struct kt_diff_cell *before = &row->sides[KT_BEFORE], *after = &row->sides[KT_AFTER];
    struct kt_figure total = total_change_of(row);
    /* A call that read as 0 ns before has a verdict, but a percentage of that means nothing. */
    bool has_change = kt_diff_row_compared(row) && before->call_ns >= 1;
    struct kt_grid_line line = {
        {kt_figure("%s%s", row->fails ? "FAIL" : standings[kt_standing_of(row)].word,
                   row->shapes_differ ? "*" : ""),
         kt_change(has_change ? row->change : NAN), kt_percent(has_change ? row->noise : NAN),
         call_time_of(before), call_time_of(after),
         kt_calls_change(before->per_unit.calls, after->per_unit.calls), total,
         kt_percent(row->share)},
        row->name,
        row->former_name,
        row->fails ? KT_RED : standings[kt_standing_of(row)].colour,
    };

    kt_grid_add(grid, &line);
    sheet->has_rows = true;
    sheet->has_other_shapes |= row->shapes_differ;
    sheet->has_waiting |= before->includes_waiting || after->includes_waiting;
    sheet->has_estimates |= total.text[0] == '~';
}

/* "Kernels: 3 slower, 28 same. " */
static void put_counts(const char *title, const size_t counts[KT_STANDING_COUNT], FILE *out)
{
    bool is_first = true;
    for (size_t i = 0; i < KT_STANDING_COUNT; i++) {
        if (counts[i])
            fprintf(out, "%s%s %zu %s", is_first ? title : "", is_first ? ":" : ",", counts[i],
                    standings[i].counted);
        is_first &= !counts[i];
    }
    fputs(is_first ? "" : ".", out);
}

static void end_counts(const struct sheet *sheet, size_t hidden)
{
    if (hidden)
        fprintf(sheet->page.out, " Not shown: %zu.", hidden);
    fputs(sheet->page.is_markdown ? "\n\n" : "\n", sheet->page.out);
}

static struct kt_grid grid_of_changes(const struct kt_diff *diff, const char *name_heading)
{
    bool per_step = diff->unit == KT_PER_STEP;
    return (struct kt_grid){
        {"Verdict", "Change", "Noise", "Before", "After", per_step ? "Calls/step" : "Calls",
         per_step ? "Per step" : "Total", "Share"},
        name_heading,
        .name_leads = true,
    };
}

static bool put_rows(struct sheet *sheet, bool only_failures)
{
    const struct kt_diff *diff = sheet->diff;
    struct kt_grid grid = grid_of_changes(diff, "Kernel");
    size_t shown[KT_STANDING_COUNT] = {0}, counts[2][KT_STANDING_COUNT] = {0}, operations = 0;

    for (const struct kt_diff_row *row = diff->rows; row < diff->rows + diff->row_count; row++) {
        enum kt_standing standing = kt_standing_of(row);
        counts[kt_kinds[row->kind].is_operation][standing]++;
        operations += kt_kinds[row->kind].is_operation;
        if (row->fails || (!only_failures && (!sheet->top || shown[standing]++ < sheet->top)))
            add_row(&grid, sheet, row);
    }
    if (operations)
        grid.name_heading = "Kernel or operation";
    if (!kt_grid_put(&grid, &sheet->page))
        return false;
    if (only_failures)
        return true;
    put_counts("Kernels", counts[false], sheet->page.out);
    put_counts(operations < diff->row_count ? " Operations" : "Operations", counts[true],
               sheet->page.out);
    fputs(diff->row_count ? "" : "Neither side has a kernel.", sheet->page.out);
    end_counts(sheet, diff->row_count - grid.count);
    return true;
}

static struct kt_figure time_of(struct kt_amount amount)
{
    return kt_duration(amount.ns > 0 ? amount.ns : NAN);
}

static bool put_groups(struct sheet *sheet)
{
    const struct kt_diff *diff = sheet->diff;
    struct kt_grid grid = grid_of_changes(diff, kt_groupings[diff->options.grouping].title);
    size_t counts[KT_STANDING_COUNT] = {0};

    for (size_t i = 0; i < diff->group_count; i++) {
        const struct kt_diff_group *group = &diff->groups[i];
        struct kt_amount before = group->sides[KT_BEFORE], after = group->sides[KT_AFTER];
        enum kt_standing standing = kt_standing_of_verdict(group->verdict);
        struct kt_grid_line line = {
            {word(standings[standing].word), kt_change(group->change), kt_percent(group->noise),
             time_of(before), time_of(after), kt_calls_change(before.calls, after.calls),
             kt_signed_duration(after.ns - before.ns), kt_percent(group->share)},
            group->name,
            group->former_name,
            standings[standing].colour,
        };
        if (counts[standing]++ < sheet->top || !sheet->top)
            kt_grid_add(&grid, &line);
    }
    if (!kt_grid_put(&grid, &sheet->page) || !put_rows(sheet, true))
        return false;
    put_counts("Groups", counts, sheet->page.out);
    end_counts(sheet, diff->group_count - grid.count);
    return true;
}

static bool put_notes(const struct sheet *sheet)
{
    const struct kt_diff *diff = sheet->diff;
    bool per_step = diff->unit == KT_PER_STEP, written = true;

    if (diff->group_count)
        written &= put_note(sheet, per_step ? "A group's Before and After are its time per step."
                                            : "A group's Before and After are its time per run.");
    if (sheet->has_rows)
        written &= put_note(sheet, per_step ? "A kernel's Before and After are times per call, "
                                              "without one-off calls. Per step is the change in "
                                              "its time in a step."
                                            : "A kernel's Before and After are times per call, "
                                              "without one-off calls. Total is the change in a "
                                              "run's total.");
    if (sheet->has_other_shapes)
        written &= put_note(
            sheet, "* Launch shapes differ between the sides, so the work per call may too.");
    if (sheet->has_waiting)
        written &= put_note(sheet, "w The " KT_WAITING_MEANING ".");
    if (sheet->has_estimates)
        written &= put_note(sheet, "~ Estimated from a sample of the calls.");
    for (size_t i = 0; i < diff->note_count; i++)
        written &= put_note(sheet, diff->notes[i].message);
    return written;
}

/* Reasons hold no name from a report, so they need no escapes. */
static void put_rulings(const struct sheet *sheet)
{
    static const char *const words[] = {
        [KT_PASS] = "PASS", [KT_UNKNOWN] = "UNKNOWN", [KT_FAIL] = "FAIL"};
    const struct kt_page *page = &sheet->page;

    if (!page->is_markdown && kt_diff_outcome(sheet->diff) != KT_NO_GATE)
        putc('\n', page->out);
    for (size_t i = 0; i < KT_GATE_COUNT; i++) {
        const struct kt_ruling *ruling = &sheet->diff->rulings[i];
        enum kt_colour colour = ruling->outcome == KT_PASS ? KT_GREEN : KT_RED;
        if (ruling->outcome != KT_NO_GATE)
            fprintf(page->out, page->is_markdown ? "%s**%s: %s.**%s\n\n" : "%s%s: %s.%s\n",
                    kt_colour_on(page->colour, colour), words[ruling->outcome], ruling->reason,
                    kt_colour_off(page->colour, colour));
    }
}

static bool put_body(struct sheet *sheet)
{
    return put_opening(sheet) && put_means(sheet) && put_parts(sheet) &&
           (sheet->diff->group_count ? put_groups(sheet) : put_rows(sheet, false)) &&
           put_notes(sheet);
}

bool kt_diff_write_text(const struct kt_diff *diff, const struct kt_diff_style *style, FILE *out)
{
    size_t columns = style->columns ? style->columns : KT_PAGE_COLUMNS;
    struct sheet sheet = {diff, {out, .colour = style->colour, .columns = columns}, style->top};
    bool written = put_body(&sheet);
    put_rulings(&sheet);
    return written;
}

bool kt_diff_write_markdown(const struct kt_diff *diff, const struct kt_diff_style *style,
                            FILE *out)
{
    struct sheet sheet = {diff, {out, .is_markdown = true, .columns = KT_PAGE_COLUMNS}, style->top};
    put_rulings(&sheet);
    return put_body(&sheet);
}
