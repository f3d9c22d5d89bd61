/* The rank of a merge that the others wait for. A collective ends when the last rank has joined it,
 * so that rank spends the least time in collectives, whatever its GPU time. */
#pragma once

#include "core/model/profile.h"

struct kt_straggler {
    bool found;         /* False with no collectives, and where no rank stands out. */
    bool per_step;      /* Or else the time is of the whole run. */
    uint32_t rank;      /* An index into the profile's ranks. */
    double wait_ns;     /* How much longer the median of the others spends in collectives. */
    char sentence[384]; /* Not yet safe text. */
};

struct kt_straggler kt_straggler_of(const struct kt_profile *profile);
