/* Adds up ranks or runs one at a time, so that memory follows the result and not the inputs. */
#pragma once

#include "core/model/profile.h"
#include "report/error.h"

struct kt_merge;

/* NULL when there is no memory. */
struct kt_merge *kt_merge_new(void);

/* The input may itself be a merge, and stays the caller's. After a failure, only free the merge. */
bool kt_merge_add(struct kt_merge *merge, const struct kt_profile *input, struct kt_error *error);

/* Hands the sum to the caller, who frees it with kt_profile_free() and may then only free the
 * merge. False when there is no memory. */
bool kt_merge_finish(struct kt_merge *merge, struct kt_profile *result);

/* Accepts NULL. */
void kt_merge_free(struct kt_merge *merge);
