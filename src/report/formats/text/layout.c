#include "report/formats/text/layout.h"

#include "base/grow.h"
#include "report/names/safe.h"
#include "report/names/shorten.h"

#include <stdarg.h>
#include <sys/ioctl.h>

enum {
    MOST_COLUMNS = 16,
    GUTTER = 2,
    LABEL_COLUMNS = 10,
    WANTED_NAME_COLUMNS = 34,
    OWN_LINE_INDENT = 4
};

struct kt_table_row {
    char *cells;
    const char *name;
    size_t name_indent;
};

struct column {
    const char *title;
    int title_length;
    int width;    /* 0 leaves the column out. */
    size_t spare; /* The higher, the sooner it gives way; 0 is never. */
    bool aligns_left;
};

struct columns {
    struct column items[MOST_COLUMNS];
    size_t count;
    const char *name_title;
    size_t figures_width; /* With the table's indent. */
    size_t most_name_indent, name_width;
    bool name_has_own_line;
};

size_t kt_columns_of(int descriptor)
{
    struct winsize size;
    KT_KEEP_ERRNO;

    if (ioctl(descriptor, TIOCGWINSZ, &size) != 0 || !size.ws_col)
        return KT_PAGE_COLUMNS;
    return kt_least(size.ws_col < KT_LEAST_COLUMNS ? KT_LEAST_COLUMNS : size.ws_col,
                    KT_MOST_COLUMNS);
}

void kt_table_add(struct kt_table *table, const char *name, size_t name_indent, const char *cells,
                  ...)
{
    struct kt_table_row *row = KT_APPEND(table->rows, table->row_count);
    va_list arguments;

    va_start(arguments, cells);
    if (row && vasprintf(&row->cells, cells, arguments) >= 0) {
        row->name = name;
        row->name_indent = name_indent;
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
    struct columns columns = {.name_title = table->titles, .figures_width = table->indent};

    for (size_t i = 0; i < table->row_count; i++) {
        const char *cells = table->rows[i].cells;
        for (struct column *column = columns.items; *cells; column++) {
            int length = take_cell(&cells);
            column->width = length > column->width ? length : column->width;
        }
        if (table->rows[i].name_indent > columns.most_name_indent)
            columns.most_name_indent = table->rows[i].name_indent;
    }
    for (const char **titles = &columns.name_title; strchr(*titles, '\t');) {
        struct column *column = &columns.items[columns.count++];
        column->aligns_left = **titles == '<';
        column->spare = strspn(*titles + column->aligns_left, "?");
        column->title = *titles += column->aligns_left + column->spare;
        column->title_length = take_cell(titles);
        if (column->width && column->title_length > column->width)
            column->width = column->title_length;
        columns.figures_width += column->width ? (size_t)column->width + GUTTER : 0;
    }
    return columns;
}

static bool drop_a_column(struct columns *columns)
{
    struct column *sparest = NULL;

    for (struct column *at = columns->items; at < columns->items + columns->count; at++)
        if (at->width && at->spare >= (sparest ? sparest->spare : 1))
            sparest = at;
    if (sparest) {
        columns->figures_width -= (size_t)sparest->width + GUTTER;
        sparest->width = 0;
    }
    return sparest;
}

static void fit(struct columns *columns, const struct kt_table *table,
                const struct kt_text_page *page)
{
    size_t longest = strlen(columns->name_title);
    size_t indent = columns->most_name_indent =
        kt_least(columns->most_name_indent, page->columns / 4);

    for (size_t i = 0; i < table->row_count; i++) {
        size_t bytes = strnlen(table->rows[i].name, WANTED_NAME_COLUMNS);
        longest = bytes > longest ? bytes : longest;
    }
    size_t wanted = page->keeps_figures ? 0 : indent + longest;
    while (columns->figures_width + wanted > page->columns && drop_a_column(columns))
        continue;

    size_t start = columns->figures_width + indent;
    size_t least = page->keeps_figures ? longest : kt_least(longest, KT_SHORTEST_NAME);
    columns->name_has_own_line = start + least > page->columns;
    if (columns->name_has_own_line)
        start = table->indent + OWN_LINE_INDENT + indent;
    columns->name_width = page->columns - start;
}

/* With no cells, the titles. */
static void put_line(const struct kt_table *table, const struct columns *columns, const char *cells,
                     size_t name_indent, const char *name, FILE *out)
{
    fprintf(out, "%*s", (int)table->indent, "");
    for (const struct column *at = columns->items; at < columns->items + columns->count; at++) {
        const char *cell = cells ? cells : at->title;
        int length = cells ? take_cell(&cells) : at->title_length;
        if (at->width)
            fprintf(out, at->aligns_left ? "%-*.*s%*s" : "%*.*s%*s", at->width, length, cell,
                    GUTTER, "");
    }
    if (columns->name_has_own_line)
        fprintf(out, "\n%*s", (int)table->indent + OWN_LINE_INDENT, "");
    fprintf(out, "%*s%s\n", (int)kt_least(name_indent, columns->most_name_indent), "", name);
}

static bool put_rows(const struct kt_table *table, const char *heading,
                     const struct kt_text_page *page)
{
    struct columns columns = measure(table);
    fit(&columns, table, page);
    char **labels = KT_SHORTEN_ROWS(table->rows, table->row_count, columns.name_width);
    if (!labels)
        return false;

    if (heading)
        fprintf(page->out, "\n%s%s", heading, *heading ? "\n" : "");
    put_line(table, &columns, NULL, 0, columns.name_title, page->out);
    for (size_t i = 0; i < table->row_count; i++)
        put_line(table, &columns, table->rows[i].cells, table->rows[i].name_indent, labels[i],
                 page->out);
    kt_names_free(labels);
    return true;
}

bool kt_table_put(struct kt_table *table, const char *heading, const struct kt_text_page *page)
{
    bool written = !table->failed && (!table->row_count || put_rows(table, heading, page));
    for (size_t i = 0; i < table->row_count; i++)
        free(table->rows[i].cells);
    free(table->rows);
    table->rows = NULL;
    table->row_count = 0;
    return written;
}

/* Breaks at a space, but not at one in the first half of the line, nor within "idle 12 ms". */
static size_t line_length(const char *text, size_t columns)
{
    size_t length = kt_text_fit(text, columns);
    for (size_t at = length; text[length] && at > length / 2; at--)
        if (text[at] == ' ' && !(text[at - 1] >= '0' && text[at - 1] <= '9') &&
            !(text[at + 1] >= '0' && text[at + 1] <= '9' && text[at - 1] != ','))
            return at;
    return length;
}

bool kt_put_wrapped(const struct kt_text_page *page, const char *label, size_t indent,
                    const char *format, ...)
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
        size_t length = line_length(text, kt_least(page->columns, KT_PAGE_COLUMNS) - indent);
        fprintf(page->out, "%-*s%.*s\n", (int)indent, label, (int)length, text);
        text += length + strspn(text + length, " ");
    }
    bool written = safe;
    free(safe);
    return written;
}

static bool put_sentence(const char *label, const char *text, void *page)
{
    return kt_put_wrapped(page, label, *label ? LABEL_COLUMNS : 0, "%s", text);
}

struct kt_sentence_sink kt_sink_to(const struct kt_text_page *page)
{
    return (struct kt_sentence_sink){put_sentence, (void *)page};
}
