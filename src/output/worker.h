/* Work that is done on a short-lived thread of its own, while the caller waits. */
#pragma once

#include "base/base.h"

/* Demangling recurses once for each level of a name. Only the pages that it touches are used. */
#define KT_LARGE_STACK_BYTES ((size_t)64 << 20)

/* Runs the job on a large stack, with every signal blocked. It shares only the standard
 * descriptors with the program, which may therefore close and reuse any other meanwhile. It must
 * call no driver. False when no thread could be started, and the job did not run. */
bool kt_worker_run(void (*job)(void *), void *argument);

/* Collects, giving work in flight `wait_ns` to finish. False when a driver or a backend blocks for
 * much longer: the caller is then free to go on. One caller at a time. */
bool kt_worker_collect(uint64_t wait_ns);

/* For a forked child, in which no thread is collecting. */
void kt_worker_forked(void);
