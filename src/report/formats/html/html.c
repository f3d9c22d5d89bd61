#include "report/formats/html/html.h"

#include "page_text.h"
#include "report/diff/write/write.h"
#include "report/formats/formats.h"
#include "report/formats/html/first_screen.h"
#include "report/json/emit.h"
#include "report/json/write.h"
#include "report/json/write_row.h"
#include "report/names/shorten.h"

#include <stdlib.h>
#include <string.h>

/* What the table's first column holds on one line of a laptop's screen. */
enum { NAME_COLUMNS = 62 };

/* Of a profile or of a diff. Names and rows are in the order of the JSON. */
struct page {
    const struct kt_view *view;
    const struct kt_row *rows;
    const struct kt_diff *diff;
    char **short_names; /* NULL when memory ran out. */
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

static bool write_profile(struct kt_view view, FILE *out)
{
    /* The page does not show the timeline, which can be far larger than the rest. */
    struct kt_profile shown = *view.profile;
    shown.event_count = 0;
    view.profile = &shown;
    view.options.shapes_apart = true;
    return kt_write_json(&view, out);
}

static bool write_data(const struct page *page, FILE *out)
{
    struct kt_emitter json = {out};

    kt_emit_open(&json, NULL, '{');
    kt_emit_open(&json, "short_names", '[');
    for (size_t i = 0; i < page->name_count; i++)
        kt_emit_text(&json, NULL, page->short_names[i]);
    kt_emit_close(&json, ']');
    if (page->view && !kt_emit_first_screen(&json, page->view->whole))
        return false;
    fputs(page->view ? ",\"profile\":" : ",\"diff\":", out);
    bool written =
        page->view ? write_profile(*page->view, out) : kt_diff_write_json(page->diff, out);
    kt_emit_close(&json, '}');
    return written;
}

/* Shapes are half of a report, and only an opened row shows them. They come last, so that the page
 * is in use while the browser still reads them. They hold no text from the program. */
static void write_shapes(const struct page *page, FILE *out)
{
    struct kt_emitter json = {out};

    kt_emit_open(&json, NULL, '[');
    for (size_t i = 0; page->view && i < page->view->row_count; i++) {
        const struct kt_kernel_row *kernel = page->rows[i].kernel;
        kt_emit_open(&json, NULL, '{');
        kt_write_shapes(&json, kernel, &page->view->profile->devices[kernel->device]);
        kt_emit_close(&json, '}');
    }
    kt_emit_close(&json, ']');
}

/* Frees the page's names. */
static bool write_page(struct page page, FILE *out)
{
    cookie_io_functions_t escaping = {.write = write_escaped};
    FILE *script = page.short_names ? fopencookie(out, "w", escaping) : NULL;
    bool written = script;

    if (script) {
        fwrite(page_head, 1, sizeof page_head, out);
        written = write_data(&page, script);
        fclose(script);
        fwrite(page_middle, 1, sizeof page_middle, out);
        write_shapes(&page, out);
        fwrite(page_tail, 1, sizeof page_tail, out);
    }
    kt_names_free(page.short_names);
    return written;
}

bool kt_html_write(const struct kt_view *view, FILE *out)
{
    struct kt_row *rows = kt_json_rows(view);
    char **names = rows ? KT_SHORTEN_ROWS(rows, view->row_count, NAME_COLUMNS) : NULL;
    bool written = write_page((struct page){view, rows, NULL, names, view->row_count}, out);
    free(rows);
    return written;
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
    return write_page((struct page){.diff = diff, short_names, count}, out);
}
