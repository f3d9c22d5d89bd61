/* The first screen by itself, for stderr. It is written ever shorter until it fits. */
#include "report/formats/formats.h"
#include "report/formats/text/sections.h"

#include <stdlib.h>
#include <string.h>

struct limits {
    size_t kernels, lines, findings;
    bool with_messages; /* Or else the notes are a list of their codes. */
};

static const struct limits everything = {SIZE_MAX, 10, KT_MAX_FINDINGS, true};

static const struct limits attempts[] = {
    {10, 5, KT_MAX_FINDINGS, true},
    {8, 5, KT_MAX_FINDINGS, true},
    {6, 4, KT_MAX_FINDINGS, true},
    {5, 3, KT_MAX_FINDINGS, true},
    {3, 3, KT_MAX_FINDINGS, true},
    {5, 3, KT_MAX_FINDINGS, false},
    {3, 3, KT_MAX_FINDINGS, false},
    {3, 3, 3, false},
    {3, 2, 2, false},
    {2, 1, 1, false},
};

/* Its suspects have their own message on stderr, which may be far above. */
static bool recall_failure(const struct kt_failure *failure, struct kt_sentence_sink sink)
{
    return !failure->kind ||
           kt_tell(sink, "", "ktrace: the GPU %s; the report names the launches in flight",
                   failure->kind == KT_FAILURE_HANG ? "made no progress" : "failed");
}

static bool put_notes(const struct kt_profile *profile, bool with_messages,
                      struct kt_sentence_sink sink)
{
    struct kt_sentence codes = {0};
    bool said = true;

    for (size_t i = 0; said && i < profile->note_count; i++) {
        const struct kt_note *note = &profile->notes[i];
        if (with_messages)
            said = kt_tell(sink, "Note", "%s [%s]", note->message, note->code);
        else
            kt_sentence_add(&codes, "%s%s", i ? ", " : "", note->code);
    }
    return said && (!codes.text[0] || kt_tell(sink, "Notes", "in the report: %s", codes.text));
}

static bool put_screen(const struct kt_view *view, const struct kt_overview *overview,
                       struct limits limits, FILE *out)
{
    struct kt_text_page page = {out, view->options.columns};
    struct kt_headline_limits headlines = {page.columns, limits.findings};

    bool written = recall_failure(&view->profile->failure, kt_sink_to(&page)) &&
                   kt_say_headlines(view, overview, headlines, kt_sink_to(&page));
    kt_put_absence(view, &page);
    return written && kt_put_plain_rows(&overview->lines, limits.lines, "", &page) &&
           kt_put_gpu_rows(view, limits.kernels, "", &page) &&
           kt_put_cpu_rows(view, limits.kernels, &page) &&
           put_notes(view->profile, limits.with_messages, kt_sink_to(&page));
}

/* The caller frees it. NULL when there is no memory. */
static char *screen_text(const struct kt_view *view, const struct kt_overview *overview,
                         struct limits limits)
{
    char *text = NULL;
    size_t bytes;
    FILE *out = open_memstream(&text, &bytes);
    bool written = out && put_screen(view, overview, limits, out) && !ferror(out);

    if (out && fclose(out) == 0 && written)
        return text;
    free(text);
    return NULL;
}

static size_t bytes_of_lines(const char *text, size_t lines)
{
    const char *end = text;
    for (; lines && *end; end++)
        lines -= *end == '\n';
    return (size_t)(end - text);
}

static bool put_fitted(const struct kt_view *view, const struct kt_overview *overview,
                       size_t most_lines, FILE *out)
{
    for (size_t i = 0;; i++) {
        char *text = screen_text(view, overview, attempts[i]);
        if (!text)
            return false;
        size_t bytes = bytes_of_lines(text, most_lines);
        bool is_last = !text[bytes] || i + 1 == KT_LENGTH(attempts);
        if (is_last)
            fwrite(text, 1, bytes, out);
        free(text);
        if (is_last)
            return true;
    }
}

bool kt_write_summary(const struct kt_view *view, size_t most_lines, FILE *out)
{
    struct kt_overview overview;
    bool written = kt_overview_make(&overview, view->profile) &&
                   (most_lines ? put_fitted(view, &overview, most_lines, out)
                               : put_screen(view, &overview, everything, out));
    kt_overview_free(&overview);
    return written;
}
