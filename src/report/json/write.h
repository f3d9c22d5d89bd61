/* kt_write_json() itself is with the other formats, in formats.h. */
#pragma once

#include "report/view.h"

/* Copies of a view's rows as JSON stores them: the kernels, whose shares are of kernel time alone,
 * and then the operations. The caller frees the array. NULL when there is no memory. */
struct kt_row *kt_json_rows(const struct kt_view *view);
