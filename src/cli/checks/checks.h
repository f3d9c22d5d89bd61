/* What `ktrace doctor` looks at. Each check prints its findings under a heading. */
#pragma once

#include "base/base.h"

enum kt_finding {
    KT_FOUND_FACT,
    KT_FOUND_WARNING, /* A report may lack something. */
    KT_FOUND_PROBLEM, /* There may be no report. */
    KT_FOUND_DEVICE,  /* One whose kernels can be counted. */
    KT_FINDING_COUNT,
};

/* Prints one line and counts it. It works in the child process of a driver's check too. */
void kt_found(enum kt_finding finding, const char *format, ...) KT_PRINTF(2, 3);

void kt_check_settings(void);
void kt_check_program(const char *name);

/* These load foreign code into the calling process, and release nothing. */
void kt_check_cuda(void);
/* With libktrace.so loaded, to see whether the loader runs its layer. */
void kt_check_vulkan(void);
