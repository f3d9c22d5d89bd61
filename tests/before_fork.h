#pragma once

#include <stdlib.h>
#include <unistd.h>

/* GCC's sanitizer runtimes leave their locks held in a child that is forked while another thread
 * starts or allocates, as ktrace's do just after the first launch. */
static inline void let_sanitizer_settle(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    usleep(300000);
#endif
}

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
/* So do those of a periodic report, and the first ones come within seconds. */
__attribute__((constructor)) static void report_only_at_the_end(void)
{
    setenv("KTRACE_INTERVAL", "0", 0);
}
#endif
