#include "report/formats/html/html.h"

#include "page_text.h"
#include "report/diff/write/write.h"
#include "report/formats/formats.h"
#include "report/json/emit.h"
#include "report/json/write.h"
#include "report/names/shorten.h"

#include <stdlib.h>
#include <string.h>

/* What the table's first column holds on one line of a laptop's screen. */
enum { NAME_COLUMNS = 62 };

struct page {
    const char *key; /* Of the data in the page: "profile" or "diff". */
    const void *data;
    bool (*write_json)(const void *data, FILE *out);
    char **short_names; /* Of the rows, in the order of the JSON. NULL when memory ran out. */
    size_t name_count;
};

/* JSON holds '<' only inside strings, so spelling it out changes no value, and no name can then
 * end the script element or open a comment in it. */
static ssize_t write_escaped(void *out, const char *text, size_t bytes)
{
    const char *end = text + bytes;
    for (const char *bracket; (bracket = memchr(text, '<', (size_t)(end - text)));) {
        fwrite(text, 1, (size_t)(bracket - text), out);
        fputs("\\u003c", out);
        text = bracket + 1;
    }
    fwrite(text, 1, (size_t)(end - text), out);
    return (ssize_t)bytes;
}

static bool write_data(const struct page *page, FILE *out)
{
    FILE *script = fopencookie(out, "w", (cookie_io_functions_t){.write = write_escaped});
    if (!script)
        return false;

    struct kt_emitter json = {script};
    fputs("{\"short_names\":", script);
    kt_emit_open(&json, NULL, '[');
    for (size_t i = 0; i < page->name_count; i++)
        kt_emit_text(&json, NULL, page->short_names[i]);
    kt_emit_close(&json, ']');
    fprintf(script, ",\"%s\":", page->key);
    bool written = page->write_json(page->data, script);
    fputc('}', script);
    fclose(script);
    return written;
}

/* Frees the page's names. */
static bool write_page(struct page page, FILE *out)
{
    if (!page.short_names)
        return false;
    fwrite(page_head, 1, sizeof page_head, out);
    bool written = write_data(&page, out);
    fwrite(page_tail, 1, sizeof page_tail, out);
    kt_names_free(page.short_names);
    return written;
}

static bool write_view_json(const void *whole, FILE *out)
{
    /* The page does not show the timeline, which can be far larger than the rest. */
    struct kt_view view = *(const struct kt_view *)whole;
    struct kt_profile shown = *view.profile;
    shown.event_count = 0;
    view.profile = &shown;
    return kt_write_json(&view, out);
}

bool kt_html_write(const struct kt_view *view, FILE *out)
{
    struct kt_row *rows = kt_json_rows(view);
    char **names = rows ? KT_SHORTEN_ROWS(rows, view->row_count, NAME_COLUMNS) : NULL;
    free(rows);
    return write_page((struct page){"profile", view, write_view_json, names, view->row_count}, out);
}

static bool write_diff_json(const void *diff, FILE *out)
{
    return kt_diff_write_json(diff, out);
}

bool kt_html_write_diff(const struct kt_diff *diff, FILE *out)
{
    const char **names = calloc(diff->row_count + 1, sizeof *names);
    size_t count = 0;
    if (!names)
        return false;

    for (int of_operations = 0; of_operations < 2; of_operations++)
        for (size_t i = 0; i < diff->row_count; i++)
            if (kt_kinds[diff->rows[i].kind].is_operation == of_operations)
                names[count++] = diff->rows[i].name;
    char **short_names = kt_shorten_names(names, sizeof *names, count, NAME_COLUMNS);
    free(names);
    return write_page((struct page){"diff", diff, write_diff_json, short_names, count}, out);
}
