/* The CUDA backend as a whole: its start, and the moments at which it reads its events. */
#pragma once

#include "backend/cuda/context.h"

/* Any thread, before any other call into the backend. Loads the driver's functions and joins the
 * session. False while the program has not loaded the driver. Keeps errno. */
bool kt_cuda_start(void *(*lookup)(void *library, const char *symbol));

/* The program looked up a function that has no hook: a newer driver may launch through it. */
void kt_cuda_saw_unhooked(const char *name);

/* After cuProfilerStart or cuProfilerStop. */
void kt_cuda_follow_profiler(bool started);

/* After a call in which the program waited for the GPU. Keeps errno. */
void kt_cuda_waited(uint64_t since_ns);

/* Reads the context's event pairs as they finish, until none is left or the deadline passes. */
void kt_cuda_drain(struct kt_cuda_context *context, uint64_t deadline_ns);
