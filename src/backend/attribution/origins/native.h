/* The native stacks of origins, by numbers from 1. Any thread. */
#pragma once

#include "base/base.h"

struct kt_native_stack {
    size_t count;
    uint64_t places[]; /* Innermost first; see backend/symbols/objects.h. */
};

/* The calling thread's, which takes some microseconds. With `only_torch` it holds just the calls
 * that can name an operator, and may be empty. 0 when there is no room. */
uint32_t kt_native_stack_here(bool only_torch);

/* Stack 0 is empty. */
const struct kt_native_stack *kt_native_stack_at(uint32_t number);

/* The rest read symbols, and need a large stack. */

/* Reads the symbols of every stack so far in one pass over each library. */
void kt_native_stacks_load(void);

/* The function at a place of a stack that was loaded. From malloc; NULL with no memory. */
char *kt_native_name(uint64_t place);

/* The innermost function that is the program's own, and not CUDA's. From malloc, or NULL. */
char *kt_native_caller(uint32_t number);
