/* What stays the same in the names of scopes that count steps, requests or operators. */
#pragma once

#include "base/base.h"
#include "core/model/bounds.h"

struct kt_scope_name {
    char text[KT_MAX_SCOPE_NAME_BYTES + 1];
};

/* The length of a name without what PyTorch's emit_nvtx adds to an operator's: 8 for
 * "aten::mm, seq = 7, op_id = 12, sizes = [[4, 4], [4, 4]]". Any other name's is its own. */
size_t kt_scope_name_bytes(const char *name);

/* The first `bytes` of the name with N for each number and id: "step N" for "step 17". What is past
 * the limit on names is left out. Returns false if the name has no number or id. */
bool kt_scope_pattern(struct kt_scope_name *pattern, const char *name, size_t bytes);
