/* The Python stacks of threads, as a tree that lives until exit. A stack is the number of its
 * innermost call, and 0 is none. Any thread. These may change errno. */
#pragma once

#include "backend/attribution/origins/python/places.h"

struct kt_python_call {
    uint32_t parent;
    const struct kt_python_place *place;
    /* These hold for the whole stack, and are NULL where it has none. */
    const struct kt_python_place *line;
    const char *module, *outermost_module, *node;
};

/* Call 0 is all zero. */
const struct kt_python_call *kt_python_call_at(uint32_t stack);

/* The calling thread's. On the autograd thread it continues the stack that called backward(), and
 * *is_in_backward is set. */
uint32_t kt_python_stack_here(const struct kt_python *python, bool *is_in_backward);

/* Of another thread, by its PyThreadState, which may have been freed. It has no modules. */
uint32_t kt_python_stack_of(const struct kt_python *python, uintptr_t thread);
