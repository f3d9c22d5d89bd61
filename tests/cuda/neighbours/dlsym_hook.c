/* Another tool that hooks dlsym, and through it cuLaunchKernel. At exit it prints what it saw. */
#include "api/api.h"
#include "neighbours/launch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef void *dlsym_function(void *library, const char *symbol);

static __typeof__(cuLaunchKernel) *next_launch;
static unsigned launches;

static CUresult launch(LAUNCH_PARAMETERS)
{
    launches++;
    return next_launch(LAUNCH_ARGUMENTS);
}

void *dlsym(void *restrict library, const char *restrict symbol)
{
    dlsym_function *of_libc = dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
    dlsym_function *next = of_libc(RTLD_NEXT, "dlsym");
    void *found = next(library, symbol);
    if (!found || strcmp(symbol, "cuLaunchKernel") != 0)
        return found;
    next_launch = found;
    return launch;
}

__attribute__((destructor)) static void print_count(void)
{
    printf("fact hooked_launches %u\n", launches);
}
