/* Another preloaded library, which hooks malloc and some of the functions that ktrace does. */
#include <dlfcn.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);

static atomic_bool saw_malloc, saw_signal;

void *malloc(size_t size)
{
    saw_malloc = true;
    return __libc_malloc(size);
}

sighandler_t signal(int sig, sighandler_t handler)
{
    __typeof__(signal) *next = dlsym(RTLD_NEXT, "signal");
    saw_signal = true;
    return next(sig, handler);
}

void _exit(int status)
{
    __typeof__(_exit) *next = dlsym(RTLD_NEXT, "_exit");
    dprintf(STDOUT_FILENO, "neighbour saw malloc %d, signal %d\n", saw_malloc, saw_signal);
    next(status);
    abort();
}
