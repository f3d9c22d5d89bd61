/* Small definitions that every part of ktrace uses. */
#pragma once

#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#define KT_EXPORT __attribute__((visibility("default")))
/* Keeps a rare path out of its caller, which then saves no registers for it. */
#define KT_RARE __attribute__((noinline, cold))
/* Keeps a path out of its caller, but optimised for speed: it is usual in some programs. */
#define KT_APART __attribute__((noinline))
/* Inlines all that the function calls, except what is KT_RARE or KT_APART. */
#define KT_HOT __attribute__((flatten))
#define KT_PRINTF(text, first) __attribute__((format(printf, text, first)))
/* The default TLS model calls into the dynamic linker, which may allocate, on every access. */
#define KT_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))
#define KT_LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define KT_QUOTE(text) #text
#define KT_TEXT_OF(macro) KT_QUOTE(macro)

#define KT_MICROSECOND UINT64_C(1000)
#define KT_MILLISECOND UINT64_C(1000000)
#define KT_SECOND UINT64_C(1000000000)

/* Every host time in ktrace is on this clock. */
static inline uint64_t kt_now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * KT_SECOND + (uint64_t)now.tv_nsec;
}

static inline bool kt_starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline void kt_restore_errno(const int *saved)
{
    errno = *saved;
}

/* Puts errno back when the enclosing block ends. */
#define KT_KEEP_ERRNO \
    const int kept_errno __attribute__((cleanup(kt_restore_errno), unused)) = errno
