#include "report/diff/write/grid.h"

#include "base/grow.h"
#include "report/formats/text/layout.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <math.h>

enum { MARKDOWN_NAME_COLUMNS = 80, GAP = 2, LEAST_NAME_COLUMNS = 24, OWN_LINE_COLUMN = 7 };

struct layout {
    size_t columns;
    int widths[KT_GRID_COLUMNS], name_column;
    bool name_has_own_line; /* On a narrow terminal. */
    char **names;           /* For each line, its name and then its former one. */
};

void kt_grid_add(struct kt_grid *grid, const struct kt_grid_line *line)
{
    struct kt_grid_line *added = KT_APPEND(grid->lines, grid->count);
    if (added)
        *added = *line;
    grid->failed |= !added;
}

static char **shorten_names(const struct kt_grid *grid, size_t columns)
{
    const char **names = calloc(2 * grid->count, sizeof *names);
    if (!names)
        return NULL;
    for (size_t i = 0; i < grid->count; i++) {
        const struct kt_grid_line *line = &grid->lines[i];
        names[2 * i] = line->name ? line->name : "";
        names[2 * i + 1] = line->former_name ? line->former_name : names[2 * i];
    }
    char **shortened = kt_shorten_names(names, sizeof *names, 2 * grid->count, columns);
    free(names);
    return shortened;
}

static struct layout layout_of(const struct kt_grid *grid, const struct kt_page *page)
{
    struct layout layout = {0};

    for (; layout.columns < KT_GRID_COLUMNS && grid->headings[layout.columns]; layout.columns++) {
        double width = (double)strlen(grid->headings[layout.columns]);
        for (size_t i = 0; i < grid->count; i++)
            width = fmax(width, (double)strlen(grid->lines[i].cells[layout.columns].text));
        layout.widths[layout.columns] = (int)width;
        layout.name_column += (int)width + GAP;
    }
    layout.name_has_own_line = (size_t)layout.name_column + LEAST_NAME_COLUMNS > page->columns;
    if (layout.name_has_own_line)
        layout.name_column = OWN_LINE_COLUMN;
    layout.names =
        shorten_names(grid, page->is_markdown ? MARKDOWN_NAME_COLUMNS
                                              : page->columns - (size_t)layout.name_column);
    return layout;
}

static void put_text_line(const struct layout *layout, const struct kt_grid_line *line,
                          const char *name, const struct kt_page *page)
{
    size_t columns = layout->columns;
    while (!*name && columns > 1 && !*line->cells[columns - 1].text)
        columns--;

    fprintf(page->out, "%s%-*s", kt_colour_on(page->colour, line->colour), layout->widths[0],
            line->cells[0].text);
    for (size_t i = 1; i < columns; i++)
        fprintf(page->out, "%*s", GAP + layout->widths[i], line->cells[i].text);
    if (*name && layout->name_has_own_line)
        fprintf(page->out, "\n%*s", layout->name_column - GAP, "");
    fprintf(page->out, "%*s%s%s\n", *name ? GAP : 0, "", name,
            kt_colour_off(page->colour, line->colour));
}

static void put_markdown_name(const struct kt_grid_line *line, const char *const *names, FILE *out)
{
    putc(' ', out);
    kt_markdown_put(names[0], out);
    if (line->former_name) {
        fputs(", was ", out);
        kt_markdown_put(names[1], out);
    }
    fputs(" |", out);
}

static void put_markdown_line(const struct kt_grid *grid, const struct layout *layout,
                              const struct kt_grid_line *line, const char *const *names, FILE *out)
{
    putc('|', out);
    if (grid->name_leads)
        put_markdown_name(line, names, out);
    for (size_t i = 0; i < layout->columns; i++) {
        const char *mark = (line->colour == KT_RED || line->colour == KT_BOLD) && i < 2 ? "**" : "";
        fprintf(out, " %s", mark);
        kt_markdown_put(line->cells[i].text, out);
        fprintf(out, "%s |", mark);
    }
    if (grid->name_heading && !grid->name_leads)
        put_markdown_name(line, names, out);
    putc('\n', out);
}

static void put_headings(const struct kt_grid *grid, const struct layout *layout,
                         const struct kt_page *page)
{
    struct kt_grid_line line = {.colour = page->is_markdown ? KT_PLAIN : KT_BOLD};
    const char *names[2] = {grid->name_heading ? grid->name_heading : ""};

    for (size_t i = 0; i < layout->columns; i++)
        line.cells[i] = kt_figure("%s", grid->headings[i]);
    if (!page->is_markdown) {
        put_text_line(layout, &line, names[0], page);
        return;
    }
    put_markdown_line(grid, layout, &line, names, page->out);
    fputs(grid->name_leads ? "| --- | --- |" : "| --- |", page->out);
    for (size_t i = 1; i < layout->columns; i++)
        fputs(" ---: |", page->out);
    fputs(grid->name_heading && !grid->name_leads ? " --- |\n" : "\n", page->out);
}

static bool put_lines(const struct kt_grid *grid, const struct kt_page *page)
{
    struct layout layout = layout_of(grid, page);
    if (!layout.names)
        return false;

    put_headings(grid, &layout, page);
    for (size_t i = 0; i < grid->count; i++) {
        const struct kt_grid_line *line = &grid->lines[i];
        const char *const *names = (const char *const *)&layout.names[2 * i];
        if (page->is_markdown)
            put_markdown_line(grid, &layout, line, names, page->out);
        else
            put_text_line(&layout, line, names[0], page);
        if (!page->is_markdown && line->former_name)
            fprintf(page->out, "%*s%s\n", layout.name_column, "was  ", names[1]);
    }
    putc('\n', page->out);
    kt_names_free(layout.names);
    return true;
}

bool kt_grid_put(struct kt_grid *grid, const struct kt_page *page)
{
    bool written = !grid->failed && (!grid->count || put_lines(grid, page));
    free(grid->lines);
    grid->lines = NULL;
    return written;
}
