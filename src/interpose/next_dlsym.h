/* The functions that ktrace's dlsym and dlopen stand in for. These work before any constructor. */
#pragma once

#include <stdbool.h>

typedef void *kt_dlsym_function(void *library, const char *symbol);
typedef void *kt_dlopen_function(const char *file, int flags);

/* What the program would call without ktrace: the C library's, or another preloaded one's. */
kt_dlsym_function *kt_next_dlsym(void);
kt_dlopen_function *kt_next_dlopen(void);

/* The C library's own, which answer as the dynamic linker would bind. */
kt_dlsym_function *kt_libc_dlsym(void);
kt_dlopen_function *kt_libc_dlopen(void);

/* Searches the global scope from its start. For ktrace, RTLD_DEFAULT would search itself first. */
void *kt_lookup_globally(const char *symbol);

/* Whether another library hooks dlsym, before or after ktrace. */
bool kt_dlsym_is_shared(void);
