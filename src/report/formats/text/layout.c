#include "report/formats/text/layout.h"

#include "base/grow.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <stdarg.h>

enum { MOST_COLUMNS = 12, GUTTER = 2, MOST_NAME_INDENT = 32 };

struct kt_table_row {
    char *cells;
    const char *name;
    size_t name_indent;
};

struct columns {
    size_t count;
    int widths[MOST_COLUMNS]; /* 0 leaves the column out. */
    bool aligns_left[MOST_COLUMNS];
    const char *name_title;
    size_t name_width;
};

void kt_table_add(struct kt_table *table, const char *name, size_t name_indent, const char *cells,
                  ...)
{
    struct kt_table_row *row = KT_APPEND(table->rows, table->row_count);
    va_list arguments;

    va_start(arguments, cells);
    if (row && vasprintf(&row->cells, cells, arguments) >= 0) {
        row->name = name;
        row->name_indent = name_indent < MOST_NAME_INDENT ? name_indent : MOST_NAME_INDENT;
    } else {
        table->row_count -= row != NULL;
        table->failed = true;
    }
    va_end(arguments);
}

struct kt_figure kt_plain_cell(const char *text)
{
    struct kt_figure cell = kt_figure("%.16s", text ? text : "");
    for (unsigned char *at = (unsigned char *)cell.text; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return cell;
}

/* Moves past the cell and its tab, and returns its length. */
static int take_cell(const char **cells)
{
    size_t length = strcspn(*cells, "\t");
    *cells += length + ((*cells)[length] != '\0');
    return (int)length;
}

static struct columns measure(const struct kt_table *table)
{
    struct columns columns = {.name_title = table->titles};
    size_t used = table->indent, name_indent = 0;

    for (size_t i = 0; i < table->row_count; i++) {
        const char *cells = table->rows[i].cells;
        for (int *width = columns.widths; *cells; width++) {
            int length = take_cell(&cells);
            *width = length > *width ? length : *width;
        }
        if (table->rows[i].name_indent > name_indent)
            name_indent = table->rows[i].name_indent;
    }
    for (; strchr(columns.name_title, '\t'); columns.count++) {
        int *width = &columns.widths[columns.count];
        columns.aligns_left[columns.count] = *columns.name_title == '<';
        int length = take_cell(&columns.name_title) - columns.aligns_left[columns.count];
        if (*width) {
            *width = length > *width ? length : *width;
            used += (size_t)*width + GUTTER;
        }
    }
    used += name_indent;
    columns.name_width = used < KT_PAGE_COLUMNS ? KT_PAGE_COLUMNS - used : 0;
    return columns;
}

static void put_cells(const struct columns *columns, const char *cells, size_t indent, FILE *out)
{
    fprintf(out, "%*s", (int)indent, "");
    for (size_t i = 0; i < columns->count; i++) {
        const char *cell = cells;
        int length = take_cell(&cells);
        if (columns->widths[i])
            fprintf(out, columns->aligns_left[i] ? "%-*.*s%*s" : "%*.*s%*s", columns->widths[i],
                    length, cell, GUTTER, "");
    }
}

static void put_titles(const struct kt_table *table, const struct columns *columns, FILE *out)
{
    char titles[2 * KT_PAGE_COLUMNS], *end = titles;
    for (const char *at = table->titles; *at && end + 1 < titles + sizeof titles; at++)
        if (*at != '<')
            *end++ = *at;
    *end = '\0';
    put_cells(columns, titles, table->indent, out);
    fprintf(out, "%s\n", columns->name_title);
}

static bool put_rows(const struct kt_table *table, const char *heading, FILE *out)
{
    struct columns columns = measure(table);
    char **labels = KT_SHORTEN_ROWS(table->rows, table->row_count, columns.name_width);
    if (!labels)
        return false;

    if (heading)
        fprintf(out, "\n%s\n", heading);
    put_titles(table, &columns, out);
    for (size_t i = 0; i < table->row_count; i++) {
        put_cells(&columns, table->rows[i].cells, table->indent, out);
        fprintf(out, "%*s%s\n", (int)table->rows[i].name_indent, "", labels[i]);
    }
    kt_names_free(labels);
    return true;
}

bool kt_table_put(struct kt_table *table, const char *heading, FILE *out)
{
    bool written = !table->failed && (!table->row_count || put_rows(table, heading, out));
    for (size_t i = 0; i < table->row_count; i++)
        free(table->rows[i].cells);
    free(table->rows);
    table->rows = NULL;
    table->row_count = 0;
    return written;
}

/* Breaks at a space, but not at one in the first half of the line, nor between "12" and "ms". */
static size_t line_length(const char *text, size_t columns)
{
    size_t length = kt_text_fit(text, columns);
    for (size_t at = length; text[length] && at > length / 2; at--)
        if (text[at] == ' ' && !(text[at - 1] >= '0' && text[at - 1] <= '9'))
            return at;
    return length;
}

bool kt_put_wrapped(FILE *out, const char *label, size_t indent, const char *format, ...)
{
    char *raw;
    va_list arguments;
    va_start(arguments, format);
    int bytes = vasprintf(&raw, format, arguments);
    va_end(arguments);
    if (bytes < 0)
        return false;

    char *safe = kt_safe_copy(raw);
    free(raw);
    for (const char *text = safe; text && *text; label = "") {
        size_t length = line_length(text, KT_PAGE_COLUMNS - indent);
        fprintf(out, "%-*s%.*s\n", (int)indent, label, (int)length, text);
        text += length + strspn(text + length, " ");
    }
    bool written = safe;
    free(safe);
    return written;
}
