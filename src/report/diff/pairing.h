/* Finds the same kernel in two runs, even when a hash in its id or its name changed. */
#pragma once

#include "core/model/profile.h"

enum { KT_IDENTITY_KEYS = 10 };

/* Hashes of what may identify a kernel, from the surest to the loosest. */
struct kt_identity {
    uint64_t keys[KT_IDENTITY_KEYS];
    uint64_t on_any_device; /* The same for one kernel on several devices of a run. */
    double total_ns;
};

struct kt_identity kt_identity_of(const struct kt_kernel_row *row);

#define KT_UNPAIRED SIZE_MAX

/* Sets partners[i] to the index in `known` of fresh[i], or to KT_UNPAIRED. No index is used twice.
 * False when there is no memory. */
bool kt_pair(const struct kt_identity *known, size_t known_count, const struct kt_identity *fresh,
             size_t fresh_count, size_t *partners);
