/* Tables and wrapped lines that fit the page. Functions are false when memory ran out. */
#pragma once

#include "report/units.h"

#include <stdio.h>

enum { KT_PAGE_COLUMNS = 120 };

/* Figures, aligned right, and then a name that takes the rest of the line. */
struct kt_table {
    /* Joined by tabs; the last is the name's. A column whose cells are all empty is left out, and
     * one whose title starts with < is aligned left. */
    const char *titles;
    size_t indent;
    struct kt_table_row *rows;
    size_t row_count;
    bool failed;
};

/* The cells are ASCII, joined by tabs. The name may hold any byte, and is borrowed. */
void kt_table_add(struct kt_table *table, const char *name, size_t name_indent, const char *cells,
                  ...) KT_PRINTF(4, 5);

/* Text from a report, or NULL, as a cell: cut short, with ? for all but printable ASCII. */
struct kt_figure kt_plain_cell(const char *text);

/* Writes a table that has rows under its heading, which may be NULL, and frees the rows. */
bool kt_table_put(struct kt_table *table, const char *heading, FILE *out);

/* The label, then the text made safe and wrapped, with every line of it starting at `indent`. */
bool kt_put_wrapped(FILE *out, const char *label, size_t indent, const char *format, ...)
    KT_PRINTF(4, 5);
