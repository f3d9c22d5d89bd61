/* Chooses each row's name: the first that tells its shader from the others. */
#pragma once

#include "base/base.h"

/* What a report says of a row. */
struct kt_row_name {
    char *name, *symbol; /* NULL when memory ran out. */
    char id[sizeof "0123456789abcdef-0123456789abcdef"];
    bool by_hash; /* Nothing better told it from the others. */
};

/* Names for the first *count rows, by index. They are made again only when a row or a debug name
 * has changed, and are valid while the caller holds kt_symbols_lock(). */
const struct kt_row_name *kt_shader_names(uint32_t *count);
