#pragma once

/* The constructor. Another library's may run first, so a request for a report calls it too. */
void kt_process_set_up(void);

/* Gives call stacks their symbols. Each API calls it on the way in, maybe before any constructor.
 */
void kt_process_enable_stacks(void);
