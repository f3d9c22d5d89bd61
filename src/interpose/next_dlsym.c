#include "interpose/next_dlsym.h"

#include <dlfcn.h>
#include <stddef.h>

/* A hook has no version, so asking for one passes over it. */
#define LIBC_VERSION "GLIBC_2.34"

kt_dlsym_function *kt_libc_dlsym(void)
{
    static _Atomic(kt_dlsym_function *) found;
    if (!found)
        found = (kt_dlsym_function *)dlvsym(RTLD_NEXT, "dlsym", LIBC_VERSION);
    return found;
}

kt_dlopen_function *kt_libc_dlopen(void)
{
    static _Atomic(kt_dlopen_function *) found;
    if (!found)
        found = (kt_dlopen_function *)dlvsym(RTLD_NEXT, "dlopen", LIBC_VERSION);
    return found;
}

kt_dlsym_function *kt_next_dlsym(void)
{
    static _Atomic(kt_dlsym_function *) found;
    if (!found)
        found = (kt_dlsym_function *)kt_libc_dlsym()(RTLD_NEXT, "dlsym");
    return found;
}

kt_dlopen_function *kt_next_dlopen(void)
{
    static _Atomic(kt_dlopen_function *) found;
    if (!found)
        found = (kt_dlopen_function *)kt_libc_dlsym()(RTLD_NEXT, "dlopen");
    return found;
}

void *kt_lookup_globally(const char *symbol)
{
    static _Atomic(void *) program;
    if (!program)
        program = kt_libc_dlopen()(NULL, RTLD_LAZY);
    return kt_libc_dlsym()(program, symbol);
}

bool kt_dlsym_is_shared(void)
{
    static _Atomic(kt_dlsym_function *) first;
    if (!first)
        first = (kt_dlsym_function *)kt_lookup_globally("dlsym");
    /* Inside ktrace, the name dlsym is its own. */
    return first != dlsym || kt_next_dlsym() != kt_libc_dlsym();
}
