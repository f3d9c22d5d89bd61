/* Some searches reach the driver without passing ktrace: RTLD_NEXT, RTLD_DEEPBIND, and another
 * library's dlsym. Once a process shows one, the driver's own symbols are pointed at the hooks. */
#pragma once

#include "backend/cuda/bypass.h"

#include <link.h>
#include <stdatomic.h>
#include <stdbool.h>

/* Any thread. Does nothing while no driver is loaded. Overwrites dlerror. */
void kt_redirect_driver(void);
extern atomic_bool kt_redirect_is_done;

/* For a process in which another library hooks dlsym. It is in time if no code has run since the
 * last library was loaded. */
void kt_redirect_for_neighbour(bool in_time);

bool kt_redirect_is_driver(const struct link_map *library);

/* Says that launches may go uncounted, but only if the process turns out to use CUDA. */
void kt_redirect_missed(enum kt_bypass cause);
