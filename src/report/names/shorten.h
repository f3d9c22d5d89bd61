/* Long C++ names, made short enough for a table while they stay recognisable and distinct. */
#pragma once

#include "base/base.h"

enum { KT_SHORTEST_NAME = 16 };

/* Safe text for each name, at most `columns` wide (or KT_SHORTEST_NAME). Names that differ stay
 * different. NULL when there is no memory. Free the result with kt_names_free(). */
char **kt_shorten_names(const char *const *names, size_t stride_bytes, size_t count,
                        size_t columns);
void kt_names_free(char **names);

/* kt_shorten_names() for the member `name` of each struct in an array. */
#define KT_SHORTEN_ROWS(rows, count, columns)                                                    \
    kt_shorten_names((count) ? (const char *const *)&(rows)->name : NULL, sizeof *(rows), count, \
                     columns)

/* One name by itself, as safe text. The caller frees it. NULL when there is no memory. */
char *kt_shorten(const char *name, size_t columns);
