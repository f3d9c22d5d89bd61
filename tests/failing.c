/* A whole process is controlled through its environment.
 *
 * FAIL_ALLOCATION=N picks the Nth, FAIL_FROM=N it and all that follow, and FAIL_THREADS=1 every
 * thread. At exit, the number that were made goes to the file named by ALLOCATIONS_FILE. */
#include "failing.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static atomic_long made;
static long only, from, threads;

static long setting(const char *name)
{
    const char *text = getenv(name);
    return text ? strtol(text, NULL, 10) : 0;
}

void fail_allocation(long nth)
{
    only = made + nth;
}

bool stop_failing(void)
{
    bool failed = only && made >= only;
    only = from = 0;
    return failed;
}

static bool fails(void)
{
    long number = ++made;
    if (number != only && !(from && number >= from))
        return false;
    errno = ENOMEM;
    return true;
}

#define WRAP(type, name, failure, parameters, arguments)      \
    type __real_##name parameters;                            \
    type __wrap_##name parameters                             \
    {                                                         \
        return fails() ? (failure) : __real_##name arguments; \
    }

WRAP(void *, malloc, NULL, (size_t bytes), (bytes))
WRAP(void *, calloc, NULL, (size_t count, size_t bytes), (count, bytes))
WRAP(void *, realloc, NULL, (void *old, size_t bytes), (old, bytes))
WRAP(void *, reallocarray, NULL, (void *old, size_t count, size_t bytes), (old, count, bytes))
WRAP(void *, aligned_alloc, NULL, (size_t alignment, size_t bytes), (alignment, bytes))
WRAP(char *, strdup, NULL, (const char *text), (text))
WRAP(char *, strndup, NULL, (const char *text, size_t bytes), (text, bytes))
WRAP(int, vasprintf, -1, (char **text, const char *format, va_list rest), (text, format, rest))
WRAP(FILE *, open_memstream, NULL, (char **text, size_t *bytes), (text, bytes))
WRAP(FILE *, fopencookie, NULL, (void *data, const char *mode, cookie_io_functions_t calls),
     (data, mode, calls))
WRAP(void *, mmap64, MAP_FAILED,
     (void *at, size_t bytes, int use, int flags, int file, off_t from_byte),
     (at, bytes, use, flags, file, from_byte))

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list rest;
    va_start(rest, format);
    int bytes = __wrap_vasprintf(text, format, rest);
    va_end(rest);
    return bytes;
}

__typeof__(pthread_create) __real_pthread_create;

int __wrap_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                          void *argument)
{
    return threads || fails() ? EAGAIN : __real_pthread_create(thread, attributes, run, argument);
}

static void save_count(int status, void *path)
{
    FILE *out = fopen(path, "w");
    (void)status;
    if (out) {
        fprintf(out, "%ld", (long)made);
        fclose(out);
    }
}

__attribute__((constructor(101))) static void read_settings(void)
{
    only = setting("FAIL_ALLOCATION");
    from = setting("FAIL_FROM");
    threads = setting("FAIL_THREADS");
    if (getenv("ALLOCATIONS_FILE"))
        on_exit(save_count, getenv("ALLOCATIONS_FILE"));
}
