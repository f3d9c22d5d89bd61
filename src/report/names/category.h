/* What kind of work a row does, told from its name alone. */
#pragma once

#include "core/model/profile.h"

enum kt_category {
    KT_CATEGORY_MATRIX,
    KT_CATEGORY_ATTENTION,
    KT_CATEGORY_CONVOLUTION,
    KT_CATEGORY_NORMALIZATION, /* With softmax. */
    KT_CATEGORY_REDUCTION,     /* With pooling, scans, sorts and losses. */
    KT_CATEGORY_ELEMENTWISE,
    KT_CATEGORY_OPTIMIZER,
    KT_CATEGORY_COMMUNICATION,
    KT_CATEGORY_COPY, /* With fills, casts, gathers and changes of layout. */
    KT_CATEGORY_OTHER,
    KT_CATEGORY_COUNT,
};

/* As tables show them and JSON stores them. */
extern const char *const kt_category_names[KT_CATEGORY_COUNT];

/* Of a kernel's demangled name. Takes some microseconds, so call it once for each row. */
enum kt_category kt_category_of_name(const char *name);

enum kt_category kt_category_of(const struct kt_kernel_row *row);
