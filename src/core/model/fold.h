/* Folds a profile's scopes. Siblings whose names share a pattern (scope_name.h) are a series. A
 * series becomes one scope, named by the pattern, with the children of all its members. */
#pragma once

#include "core/model/profile.h"

/* Folds each series that has more than `above` members, or a member that is folded already, and
 * leaves each of PyTorch's operators one scope. 0 changes nothing. Calls, totals and entries add up
 * as before. False means no memory, and the profile is then fit only to be freed. */
bool kt_profile_fold(struct kt_profile *profile, size_t above);

/* The same in a copy, which borrows all that folding leaves alone. Free it with
 * kt_folded_copy_free(), after false too. */
bool kt_folded_copy_make(struct kt_profile *copy, const struct kt_profile *profile, size_t above);
void kt_folded_copy_free(struct kt_profile *copy);
