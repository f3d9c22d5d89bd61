/* A backend with no GPU behind it, whose locks and delays a test controls. */
#pragma once

#include <stdbool.h>

enum probe_lock { PROBE_DRIVER_LOCK, PROBE_CORE_LOCK };

/* Counts a call, whose reading of 1 us arrives only when the backend is collected. */
void probe_launch(const char *name, bool on_cuda);

/* As a driver's own exit handler does. Collecting after this aborts. */
void probe_tear_down(void);

/* From now on, work in flight never finishes. */
void probe_run_forever(void);

void probe_lock(enum probe_lock lock);
void probe_unlock(enum probe_lock lock);

/* Runs in the destructor of a library that the program links, so after ktrace's own. */
void late_call(void (*function)(void));
