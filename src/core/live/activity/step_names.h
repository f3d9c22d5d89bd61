/* Which kernels and scopes mark steps by their name. Any thread. */
#pragma once

#include "base/base.h"

/* Whether KTRACE_STEP matches. */
bool kt_step_is_chosen(const char *name);

/* For a name such as "step 17" or "ProfilerStep#3", a hash of it without its numbers; else 0. */
uint64_t kt_step_series(const char *name);
