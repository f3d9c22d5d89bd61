/* Another tool that exports cuLaunchKernel, for programs that link the driver. */
#include "api/api.h"

#include <dlfcn.h>
#include <stdio.h>

static unsigned launches;

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void **arguments, void **extra)
{
    __typeof__(cuLaunchKernel) *next = dlsym(RTLD_NEXT, "cuLaunchKernel");
    launches++;
    return next(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, stream,
                arguments, extra);
}

__attribute__((destructor)) static void print_count(void)
{
    printf("fact hooked_launches %u\n", launches);
}
