/* A heap profiler of the usual kind, which calls dlsym from inside the first malloc. */
#include <dlfcn.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static atomic_bool called;

void *malloc(size_t bytes)
{
    static void *(*next)(size_t);
    if (!next)
        next = dlsym(RTLD_NEXT, "malloc");
    called = 1;
    return next(bytes);
}

__attribute__((destructor)) static void print_whether_called(void)
{
    printf("fact hooked_malloc %d\n", called);
}
