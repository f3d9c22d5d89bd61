/* Puts live origins into words. These read symbols, and need a large stack. */
#pragma once

#include "core/model/profile.h"

/* Replaces the live origins in a snapshot's rows with the profile's own, and adds their Python
 * stacks. When memory runs out, the profile is left with none. */
void kt_origins_describe(struct kt_profile *profile);

/* For kt_origin_where(). */
char *kt_origin_describe_place(uint32_t number);
