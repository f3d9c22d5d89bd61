#include "report/report.h"

#include "core/model/filter.h"
#include "core/model/fold.h"
#include "report/formats/formats.h"
#include "report/formats/html/html.h"
#include "report/save.h"
#include "report/units.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* Extension, writer, whether it is a table. */
#define FORMATS(X)                         \
    X(".txt", kt_write_text, true)         \
    X(".html", kt_html_write, false)       \
    X(".json", kt_write_json, false)       \
    X(".csv", kt_write_csv, true)          \
    X(".md", kt_write_markdown, true)      \
    X(".prom", kt_write_prometheus, false) \
    X(".folded", kt_write_folded, false)   \
    X(".trace.json", kt_write_trace, false)

#define FORMAT_ROW(extension, write, is_table) {extension, write, is_table},
#define FORMAT_LISTED(extension, write, is_table) ", " extension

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

const struct kt_format *kt_format_of_output(const char *path)
{
    const struct kt_format *format = kt_format_of(path);
    struct stat status;

    if (format)
        return format;
    /* These may lead to a plain file, as they do after `>`. */
    bool is_descriptor = strcmp(path, "/dev/stdout") == 0 || strcmp(path, "/dev/stderr") == 0 ||
                         strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0;
    bool is_stream =
        stat(path, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISCHR(status.st_mode));
    return is_descriptor || is_stream ? kt_format_of(".txt") : NULL;
}

const char *kt_format_list(void)
{
    static const char list[] = FORMATS(FORMAT_LISTED);
    return list + strlen(", ");
}

static bool write_table(const struct kt_format *format, const struct kt_profile *profile,
                        struct kt_view_options options, FILE *out)
{
    struct kt_view view;
    bool is_csv = format->write == kt_write_csv;

    /* Scripts that read the CSV take each of its rows for a kernel. */
    if (is_csv && options.shown == KT_SHOW_USUAL && !kt_groupings[options.grouping].has_operations)
        options.shown = KT_SHOW_KERNELS;
    options.per_step = !is_csv;
    bool written = kt_view_make(&view, profile, &options) && format->write(&view, out);
    kt_view_free(&view);
    return written;
}

static bool write_kept_rows(const struct kt_format *format, const struct kt_profile *profile,
                            struct kt_filter filter, FILE *out)
{
    struct kt_profile kept = {0};
    struct kt_view view = {0};
    bool is_filtered = filter.include || filter.exclude;

    bool written = (!is_filtered || kt_filtered_copy_make(&kept, profile, filter)) &&
                   kt_view_make(&view, is_filtered ? &kept : profile, NULL);
    view.whole = profile;
    view.options.include = filter.include;
    view.options.exclude = filter.exclude;
    written = written && format->write(&view, out);
    kt_view_free(&view);
    kt_filtered_copy_free(&kept);
    return written;
}

static bool write_view(const struct kt_format *format, const struct kt_profile *profile,
                       const struct kt_view_options *options, FILE *out)
{
    struct kt_view_options taken = options ? *options : (struct kt_view_options){0};
    struct kt_filter filter = {taken.include, taken.exclude};

    locale_t previous = uselocale(kt_c_locale());
    bool written = format->is_table ? write_table(format, profile, taken, out)
                                    : write_kept_rows(format, profile, filter, out);
    uselocale(previous);
    return written;
}

bool kt_report_write(const struct kt_format *format, const struct kt_profile *profile,
                     const struct kt_view_options *options, FILE *out)
{
    if (!options || !options->fold_above || format->write == kt_write_json)
        return write_view(format, profile, options, out);

    struct kt_profile folded;
    bool written = kt_folded_copy_make(&folded, profile, options->fold_above) &&
                   write_view(format, &folded, options, out);
    kt_folded_copy_free(&folded);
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

int kt_report_save(const struct kt_profile *profile, const struct kt_view_options *options,
                   const char *path)
{
    struct request request = {kt_format_of_output(path), profile, options};
    return request.format ? kt_file_save(path, write_request, &request) : EINVAL;
}

int kt_report_save_to(const struct kt_format *format, const struct kt_profile *profile,
                      const struct kt_destination *destination, int patience_ms)
{
    return kt_destination_save(destination, patience_ms, write_request,
                               &(struct request){format, profile});
}

bool kt_report_summary(const struct kt_profile *profile, size_t most_lines, size_t columns,
                       FILE *out)
{
    struct kt_view_options options = {.per_step = true, .columns = columns};
    struct kt_view view;

    locale_t previous = uselocale(kt_c_locale());
    bool written =
        kt_view_make(&view, profile, &options) && kt_write_summary(&view, most_lines, out);
    kt_view_free(&view);
    uselocale(previous);
    return written;
}
