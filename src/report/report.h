/* A profile in, bytes out. The result does not depend on the process's locale. */
#pragma once

#include "core/model/profile.h"
#include "report/destination.h"
#include "report/view.h"

#include <stdio.h>

/* Call the writer through kt_report_write(). It returns false, with errno set, when memory ran out.
 * The caller checks the stream for errors. */
struct kt_format {
    const char *extension; /* With its dot. */
    bool (*write)(const struct kt_view *view, FILE *out);
    bool is_table; /* Any other format gets a view of every kernel, by total. */
};

/* By the path's extension, in any letter case; NULL when it names no format. */
const struct kt_format *kt_format_of(const char *path);

/* The same, but a FIFO or a device such as /dev/stdout needs no extension, and then gets text. */
const struct kt_format *kt_format_of_output(const char *path);

/* The extensions as a list for messages: ".txt, .json, …". */
const char *kt_format_list(void);

/* The options may be NULL. Every format but JSON, which stays whole, folds scopes by them. All take
 * the filters, and only tables the rest. */
bool kt_report_write(const struct kt_format *format, const struct kt_profile *profile,
                     const struct kt_view_options *options, FILE *out);

/* As kt_file_save(), in the path's format. Returns 0, or the errno of what failed. */
int kt_report_save(const struct kt_profile *profile, const struct kt_view_options *options,
                   const char *path);

/* As kt_destination_save(). */
int kt_report_save_to(const struct kt_format *format, const struct kt_profile *profile,
                      const struct kt_destination *destination, int patience_ms);

/* The first screen and the notes, for stderr. With 0 for `most_lines` it lists every kernel. */
bool kt_report_summary(const struct kt_profile *profile, size_t most_lines, size_t columns,
                       FILE *out);
