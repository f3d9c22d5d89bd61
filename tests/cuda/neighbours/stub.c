/* Defines driver functions that open the driver on first use, so that its users need not link it.
 */
#include "api/api.h"
#include "neighbours/launch.h"

#include <dlfcn.h>
#include <stdio.h>

static unsigned launches;

static void *look_up(const char *symbol)
{
    return dlsym(dlopen("libcuda.so.1", RTLD_NOW), symbol);
}

CUresult cuLaunchKernel(LAUNCH_PARAMETERS)
{
    static __typeof__(cuLaunchKernel) *real;
    if (!real)
        real = look_up("cuLaunchKernel");
    launches++;
    return real(LAUNCH_ARGUMENTS);
}

__attribute__((destructor)) static void print_count(void)
{
    printf("fact stub_launches %u\n", launches);
}
