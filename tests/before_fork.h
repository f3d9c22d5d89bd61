#pragma once

#include <unistd.h>

/* GCC's sanitizer runtimes leave their locks held in a child that is forked while another thread
 * starts or allocates, as ktrace's do just after the first launch. */
static inline void let_sanitizer_settle(void)
{
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
    usleep(300000);
#endif
}
