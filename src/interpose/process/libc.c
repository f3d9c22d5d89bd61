#include "interpose/process/libc.h"

#include <dlfcn.h>
#include <stdatomic.h>

/* Not pthread_once, which a sanitizer hooks. Threads that race here store the same values. */
KT_BEFORE_SANITIZER const struct kt_libc *kt_libc(void)
{
    static struct kt_libc next;
    static atomic_bool found;

    if (!found) {
#define LOOK_UP(name) next.name = dlsym(RTLD_NEXT, #name);
        KT_LIBC_FUNCTIONS(LOOK_UP)
        found = true;
    }
    return &next;
}

bool kt_set_variable(const char *name, const char *value)
{
    return kt_libc()->setenv(name, value, true) == 0;
}
