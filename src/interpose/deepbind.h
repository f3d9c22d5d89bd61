/* A plugin opened with RTLD_DEEPBIND, and each library that comes with it, binds to the driver and
 * the C library ahead of ktrace. This rebinds its driver calls, its dlsym and its dlopen. */
#pragma once

#include "base/base.h"
#include "interpose/next_dlsym.h"

/* This thread has asked for such a plugin, which has yet to be rebound. */
extern KT_THREAD_LOCAL bool kt_deepbind_is_awaited;

void kt_deepbind_before_dlopen(const char *file, int flags);

/* Inside dlopen, so no library comes or goes meanwhile. */
void kt_deepbind_before_constructors(void);

/* For a plugin that was loaded with no call of the function above. */
void kt_deepbind_catch_up(void);

/* ktrace's dlsym and dlopen for these libraries. They go on to the C library's. */
kt_dlsym_function kt_deepbind_dlsym;
kt_dlopen_function kt_deepbind_dlopen;
