/* Finds the place in the program that a thread is at, as a live origin (core/live/origins/where.h).
 * Any thread. None of it takes the GIL or changes errno. After first sight of a place it takes no
 * lock and allocates nothing. Each returns 0 when it finds nothing. */
#pragma once

#include "core/live/rows.h"

/* For a launch or a copy of this shape that is to be timed or marked, or is its first. It also has
 * the operator, and becomes the shape's `last_origin`. Call it before the gate is shut, put it in
 * the ticket, and charge the budget for the time. */
uint32_t kt_origin_of_launch(struct kt_shape *shape);

/* The same for a launch into a capture, by hashes of it and of those before it. 0 with no Python.
 */
uint32_t kt_origin_of_capture(uint64_t launch, uint64_t history);

/* Only the Python stack, for all the commands of a submit. It charges the budget. */
uint32_t kt_origin_of_submit(void);

/* For a wait, or any other call: the thread's Python line, else its scope, else its native stack.
 */
uint32_t kt_origin_here(void);

/* What lets another thread look at this one. Plain data, and harmless once the thread has ended. */
struct kt_origin_thread {
    uintptr_t python; /* 0 in a thread that has no Python. */
};

/* Some nanoseconds. */
struct kt_origin_thread kt_origin_this_thread(void);

/* The Python line that the thread is at, which may be running. It makes some system calls for each
 * frame, so keep it off the program's threads. */
uint32_t kt_origin_of_thread(struct kt_origin_thread thread);
