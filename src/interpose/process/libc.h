/* The functions that the hooks here stand in for: the C library's, or another preloaded one's. */
#pragma once

#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

/* ThreadSanitizer calls sigaction while it starts, before instrumented code can run. */
#define KT_BEFORE_SANITIZER __attribute__((no_sanitize("thread")))

/* Shells define their own getenv and setenv, which do not work before their main. */
#define KT_LIBC_FUNCTIONS(X) \
    X(_exit)                 \
    X(daemon)                \
    X(execve)                \
    X(execveat)              \
    X(execvpe)               \
    X(fexecve)               \
    X(sigaction)             \
    X(signal)                \
    X(__sysv_signal)         \
    X(getenv)                \
    X(setenv)

#define KT_LIBC_POINTER(name) __typeof__(name) *(name);
struct kt_libc {
    KT_LIBC_FUNCTIONS(KT_LIBC_POINTER)
};

/* Async-signal-safe after its first call, which ktrace's constructor makes. */
const struct kt_libc *kt_libc(void);

/* The one way for a constructor to set a variable. False when there is no memory. */
bool kt_set_variable(const char *name, const char *value);
