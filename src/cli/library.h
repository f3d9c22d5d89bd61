/* Where libktrace.so is. */
#pragma once

#define KT_LIBRARY_NAME "libktrace.so"

/* The library that was built or installed with this command, as an absolute path that the caller
 * frees. NULL after a message that says where it looked. */
char *kt_find_library(void);
