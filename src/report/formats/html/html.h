/* One web page that works offline: the page's own sources with the JSON report inside them.
 * Any thread. Each returns false, with errno set, when memory ran out. The caller checks the stream
 * for errors. */
#pragma once

#include "report/diff/diff.h"
#include "report/view.h"

#include <stdio.h>

bool kt_html_write(const struct kt_view *view, FILE *out);
bool kt_html_write_diff(const struct kt_diff *diff, FILE *out);
