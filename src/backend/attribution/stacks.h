/* The host call stacks of launches, when KTRACE_STACKS asks for them. Any thread. */
#pragma once

#include "base/base.h"

/* Turns return addresses into places, which outlast dlclose, and places into names. The functions
 * are described in backend/symbols. */
struct kt_symbolizer {
    int spare_frames;
    size_t (*places_of_calls)(void *const *returns, size_t count, uint64_t *places, size_t most);
    const char *(*load)(uint64_t *places, size_t count);
    char *(*name)(uint64_t place);
    const char *(*object)(uint64_t place);
};

/* Call it before a launch takes a stack. The symbolizer must live until exit. */
void kt_stacks_use(const struct kt_symbolizer *given);

/* NULL until then. */
const struct kt_symbolizer *kt_stacks_symbolizer(void);

/* The innermost frame of the program's stack, as an index into the stack tree; 0 for none. */
uint32_t kt_stacks_take(void);
