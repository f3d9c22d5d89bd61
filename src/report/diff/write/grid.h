/* A table of figures and names, as text or as Markdown. */
#pragma once

#include "report/diff/write/colour.h"
#include "report/units.h"

#include <stdio.h>

enum { KT_GRID_COLUMNS = 8 };

struct kt_grid_line {
    struct kt_figure cells[KT_GRID_COLUMNS]; /* ASCII. The first is aligned left. */
    const char *name, *former_name;          /* Borrowed. Each may be NULL, or hold any byte. */
    enum kt_colour colour;                   /* Markdown shows red and bold lines in bold. */
};

struct kt_grid {
    const char *headings[KT_GRID_COLUMNS]; /* The columns end at the first NULL. */
    const char *name_heading;              /* NULL when no line has a name. */
    bool name_leads;                       /* In Markdown. In text a name always comes last. */
    struct kt_grid_line *lines;
    size_t count;
    bool failed;
};

struct kt_page {
    FILE *out;
    bool is_markdown, colour;
    size_t columns;
};

void kt_grid_add(struct kt_grid *grid, const struct kt_grid_line *line);

/* Writes a grid that has lines, and an empty line after it. Frees the lines.
 * False when memory ran out, here or in kt_grid_add(). */
bool kt_grid_put(struct kt_grid *grid, const struct kt_page *page);
