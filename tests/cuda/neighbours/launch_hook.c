/* Another tool that exports cuLaunchKernel, for programs that link the driver. */
#include "api/api.h"
#include "neighbours/launch.h"

#include <dlfcn.h>
#include <stdio.h>

static unsigned launches;

CUresult cuLaunchKernel(LAUNCH_PARAMETERS)
{
    __typeof__(cuLaunchKernel) *next = dlsym(RTLD_NEXT, "cuLaunchKernel");
    launches++;
    return next(LAUNCH_ARGUMENTS);
}

__attribute__((destructor)) static void print_count(void)
{
    printf("fact hooked_launches %u\n", launches);
}
