/* A diff as text, Markdown or JSON. Each expects the C locale, and returns false, with errno set,
 * when memory ran out. The caller checks the stream for errors. */
#pragma once

#include "report/diff/diff.h"

#include <stdio.h>

struct kt_diff_style {
    size_t top; /* The most rows of each verdict, failures aside; 0 is all. */
    bool colour;
    size_t columns; /* Of the text; 0 is the usual. */
};

bool kt_diff_write_text(const struct kt_diff *diff, const struct kt_diff_style *style, FILE *out);
bool kt_diff_write_markdown(const struct kt_diff *diff, const struct kt_diff_style *style,
                            FILE *out);
bool kt_diff_write_json(const struct kt_diff *diff, FILE *out);
