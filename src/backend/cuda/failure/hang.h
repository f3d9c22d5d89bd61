/* Tells when the GPU has work and finishes none of it. It never waits for the GPU. */
#pragma once

#include "core/model/failure.h"

/* Judges anew. It asks the driver only about a context that is overdue, and may block there, so
 * call it from a source's `collect`. */
void kt_hang_watch(void);

/* Leaves the failure as it is unless the last judgement found a hang. On a large stack. */
void kt_hang_describe(struct kt_failure *failure);

/* For a forked child. */
void kt_hang_forget(void);
