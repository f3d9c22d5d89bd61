/* What `ktrace doctor` looks at. Each check prints its findings under a heading. */
#pragma once

void kt_check_settings(void);
void kt_check_program(const char *name);

/* These load foreign code into the calling process, and release nothing. */
void kt_check_cuda(void);
/* With libktrace.so loaded, to see whether the loader runs its layer. */
void kt_check_vulkan(void);
