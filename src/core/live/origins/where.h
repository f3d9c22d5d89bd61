/* A live origin is a small integer that stands for a place in the program; 0 is none.
 * backend/attribution/origins/origin.h makes them. They outlast a reset. */
#pragma once

#include "base/base.h"

/* The origin's Python line, else its scope, else its native function. From malloc; NULL when it has
 * none, or with no memory. It may read symbols, so call it on a large stack, and without the core
 * lock. */
char *kt_origin_where(uint32_t origin);

/* For the backend, before it makes its first origin. */
void kt_origins_named_by(char *(*where)(uint32_t origin));
