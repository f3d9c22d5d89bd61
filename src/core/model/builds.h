/* Builds of one kernel: code that differs under one symbol, as a tuner or a JIT compiler makes it.
 * Where a device ran several, each one's name and id end in a tag such as " #1a2b3c4d". */
#pragma once

#include "core/model/profile.h"

enum { KT_BUILD_DIGITS = 8, KT_BUILD_TAG_BYTES = sizeof " #" - 1 + KT_BUILD_DIGITS };

/* The length of the row's name or id without the tag of its build. */
size_t kt_untagged_bytes(const struct kt_kernel_row *row, const char *text);

/* Of the row's API, kind and untagged id: what its namesakes share. */
uint64_t kt_namesake_hash(const struct kt_kernel_row *row);

/* Tags the rows that have a namesake, and are not tagged yet. False when there is no memory. */
bool kt_profile_tag_builds(struct kt_profile *profile);
