/* The CUDA backend as a whole: its start, and its part in a report. */
#pragma once

#include "base/base.h"

/* Any thread, before any other call into the backend. Loads the driver's functions and joins the
 * session. False while the program has not loaded the driver. Keeps errno. */
bool kt_cuda_start(void *(*lookup)(void *library, const char *symbol));

/* The program looked up a function that has no hook: a newer driver may launch through it. */
void kt_cuda_saw_unhooked(const char *name);

/* After cuProfilerStart or cuProfilerStop. */
void kt_cuda_follow_profiler(bool started);
