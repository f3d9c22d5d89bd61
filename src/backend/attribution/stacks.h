/* The host call stacks of launches, when KTRACE_STACKS asks for them. Any thread. */
#pragma once

#include "base/base.h"

/* The innermost frame of the program's stack, as an index into the stack tree; 0 for none. */
uint32_t kt_stacks_take(void);
