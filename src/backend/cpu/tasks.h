/* Work that the program timed itself, as rows of the CPU, and the peaks that it states. Any
 * thread. */
#pragma once

#include "backend/attribution/site.h"

struct kt_task {
    const char *name, *backend; /* Copied. Either may be NULL. */
    uint64_t start_ns;          /* On kt_now_ns()'s clock; 0 when unknown. */
    uint64_t duration_ns;
    const struct ktrace_work *work; /* May be NULL. */
};

void kt_task_record(const struct kt_task *task);

/* Records a task that ends now, and returns its duration; 0 for a start that cannot be real. */
uint64_t kt_task_stop(uint64_t start_ns, const char *name, const struct ktrace_work *work);

/* Tasks that started before now are not recorded. */
void kt_tasks_reset(void);

/* A peak of 0 is unknown. For GPUs, the user's settings come first and the device's own figures
 * last. */
void kt_peak_set(bool of_gpus, double gflops, double gbps);
