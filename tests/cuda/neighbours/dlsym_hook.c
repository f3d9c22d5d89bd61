/* Another tool that hooks dlsym, and through it cuLaunchKernel. At exit it prints what it saw. */
#include "api/api.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

typedef void *dlsym_function(void *library, const char *symbol);

static __typeof__(cuLaunchKernel) *next_launch;
static unsigned launches;

static CUresult launch(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                       unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                       CUstream stream, void **arguments, void **extra)
{
    /* The profiler's own kernels take no arguments. */
    launches += arguments || extra;
    return next_launch(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes,
                       stream, arguments, extra);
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
