/* Makes ktrace's own allocations fail, in whatever is linked with failing_allocator. */
#pragma once

#include <stdbool.h>

/* The nth from now fails, counting from 1. */
void fail_allocation(long nth);

/* Returns whether the allocation that was picked has failed. */
bool stop_failing(void);
