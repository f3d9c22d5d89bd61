#include "interpose/process/libc.h"

#include <dlfcn.h>
#include <pthread.h>

static struct kt_libc next;

static void look_up(void)
{
#define LOOK_UP(name) next.name = dlsym(RTLD_NEXT, #name);
    KT_LIBC_FUNCTIONS(LOOK_UP)
}

const struct kt_libc *kt_libc(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, look_up);
    return &next;
}
