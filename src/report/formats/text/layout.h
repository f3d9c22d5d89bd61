/* Tables and wrapped lines that fit the page. Functions are false when memory ran out. */
#pragma once

#include "report/formats/sentence.h"
#include "report/units.h"

#include <stdio.h>

enum { KT_PAGE_COLUMNS = 120, KT_LEAST_COLUMNS = 80, KT_MOST_COLUMNS = 240 };

struct kt_text_page {
    FILE *out;
    size_t columns;
    bool keeps_figures; /* A table leaves out a column only when its figures alone are too wide. */
};

/* The width of the terminal at this descriptor, within the two limits; else KT_PAGE_COLUMNS. */
size_t kt_columns_of(int descriptor);

static inline size_t kt_least(size_t a, size_t b)
{
    return a < b ? a : b;
}

/* Figures, aligned right, and then a name that takes the rest of the line. */
struct kt_table {
    /* Joined by tabs; the last is the name's. A column whose cells are all empty is left out, and
     * one whose title starts with < is aligned left. One that then has ? gives way to the names on
     * a narrow page: first those with the most ?, and of these the last. */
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

/* Writes a table that has rows under an empty line and its heading, and frees the rows. A
 * heading of "" leaves only the empty line, and NULL neither. */
bool kt_table_put(struct kt_table *table, const char *heading, const struct kt_text_page *page);

/* The label, then the text made safe and wrapped, with every line of it starting at `indent`. */
bool kt_put_wrapped(const struct kt_text_page *page, const char *label, size_t indent,
                    const char *format, ...) KT_PRINTF(4, 5);

/* Writes labelled sentences to the page. */
struct kt_sentence_sink kt_sink_to(const struct kt_text_page *page);
