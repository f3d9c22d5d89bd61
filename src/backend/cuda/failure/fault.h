/* Keeps the first error by which the GPU has ended a context, with the launches then in flight.
 * Any thread. */
#pragma once

#include "backend/cuda/context.h"
#include "core/model/failure.h"

/* Whether the error ends its context. The call that gives it may have started the work at fault. */
bool kt_is_fault(CUresult result);

/* After a call of the program's has failed. True if that was for a fault, which a report then
 * holds. Keeps errno. */
bool kt_fault_noticed(CUresult result);

/* Asks the driver, without waiting for the GPU. Needs the context's `lifetime_lock`. */
bool kt_fault_probe(struct kt_cuda_context *context);

/* Async-signal-safe. */
bool kt_fault_is_known(void);

/* False when there was none. On a large stack. */
bool kt_fault_describe(struct kt_failure *failure);

/* For a forked child. */
void kt_fault_forget(void);
