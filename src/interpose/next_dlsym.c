#include "interpose/next_dlsym.h"

#include <dlfcn.h>

kt_dlsym_function *kt_next_dlsym(void)
{
    static _Atomic(kt_dlsym_function *) next;

    if (!next) {
        kt_dlsym_function *of_libc = (kt_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
        /* Another preloaded library may hook it too. */
        next = (kt_dlsym_function *)of_libc(RTLD_NEXT, "dlsym");
    }
    return next;
}
