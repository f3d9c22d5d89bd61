#include "report/report.h"

#include "report/formats/formats.h"
#include "report/formats/html/html.h"
#include "report/save.h"
#include "report/units.h"

#include <errno.h>
#include <string.h>

/* Extension, writer of a profile, writer of a view. */
#define FORMATS(X)                        \
    X(".txt", NULL, kt_write_text)        \
    X(".html", kt_html_write, NULL)       \
    X(".json", kt_write_json, NULL)       \
    X(".csv", NULL, kt_write_csv)         \
    X(".md", NULL, kt_write_markdown)     \
    X(".prom", kt_write_prometheus, NULL) \
    X(".folded", kt_write_folded, NULL)   \
    X(".trace.json", kt_write_trace, NULL)

#define FORMAT_ROW(extension, write, write_view) {extension, write, write_view},
#define FORMAT_LISTED(extension, write, write_view) ", " extension

static const struct kt_format formats[] = {FORMATS(FORMAT_ROW)};

const struct kt_format *kt_format_of(const char *path)
{
    /* The longest match, so that .trace.json is not taken for .json. */
    for (const char *dot = strchr(path, '.'); dot; dot = strchr(dot + 1, '.'))
        for (size_t i = 0; i < KT_LENGTH(formats); i++)
            if (strcasecmp_l(dot, formats[i].extension, kt_c_locale()) == 0)
                return &formats[i];
    return NULL;
}

const char *kt_format_list(void)
{
    static const char list[] = FORMATS(FORMAT_LISTED);
    return list + strlen(", ");
}

bool kt_report_write(const struct kt_format *format, const struct kt_profile *profile,
                     const struct kt_view_options *options, FILE *out)
{
    locale_t previous = uselocale(kt_c_locale());
    struct kt_view view = {0};
    bool written = format->write
                       ? format->write(profile, out)
                       : kt_view_make(&view, profile, options) && format->write_view(&view, out);
    kt_view_free(&view);
    uselocale(previous);
    return written;
}

struct request {
    const struct kt_format *format;
    const struct kt_profile *profile;
    const struct kt_view_options *options;
};

static bool write_request(const void *context, FILE *out)
{
    const struct request *request = context;
    return kt_report_write(request->format, request->profile, request->options, out);
}

int kt_report_save_view(const struct kt_profile *profile, const struct kt_view_options *options,
                        const char *path)
{
    struct request request = {kt_format_of(path), profile, options};
    return request.format ? kt_file_save(path, write_request, &request) : EINVAL;
}

int kt_report_save(const struct kt_profile *profile, const char *path)
{
    return kt_report_save_view(profile, NULL, path);
}

bool kt_report_summary(const struct kt_profile *profile, size_t rows, FILE *out)
{
    static const struct kt_format summary = {.write_view = kt_write_summary};
    return kt_report_write(&summary, profile, &(struct kt_view_options){.top = rows}, out);
}
