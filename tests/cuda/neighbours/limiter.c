/* Hooks dlsym as GPU limiters do: it exports wrappers, hands them out from dlsym and
 * cuGetProcAddress, and reaches the driver through the C library's own dlsym, past any other hook.
 * With LIMITER_EAGER it finds the driver in its constructor. At exit it prints what it saw. */
#include "api/api.h"
#include "neighbours/launch.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void *dlsym_function(void *library, const char *symbol);

static __typeof__(cuLaunchKernel) *real_launch;
static __typeof__(cuGetProcAddress_v2) *real_get_address;
static unsigned launches;

static dlsym_function *libc_dlsym(void)
{
    return dlvsym(RTLD_NEXT, "dlsym", "GLIBC_2.34");
}

static void find_driver(void)
{
    if (real_launch)
        return;
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    real_launch = libc_dlsym()(driver, "cuLaunchKernel");
    real_get_address = libc_dlsym()(driver, "cuGetProcAddress_v2");
}

static CUresult launch(LAUNCH_PARAMETERS)
{
    find_driver();
    launches++;
    return real_launch(LAUNCH_ARGUMENTS);
}

static CUresult get_address(const char *name, void **function, int version, cuuint64_t flags,
                            int *status)
{
    find_driver();
    CUresult result = real_get_address(name, function, version, flags, (void *)status);
    if (result == CUDA_SUCCESS && strcmp(name, "cuLaunchKernel") == 0)
        *function = launch;
    if (result == CUDA_SUCCESS && strcmp(name, "cuGetProcAddress") == 0 && version >= 12000)
        *function = get_address;
    return result;
}

__typeof__(cuLaunchKernel) cuLaunchKernel __attribute__((alias("launch")));

void *dlsym(void *restrict library, const char *restrict symbol)
{
    if (strcmp(symbol, "cuLaunchKernel") == 0)
        return launch;
    if (strcmp(symbol, "cuGetProcAddress_v2") == 0)
        return get_address;
    return libc_dlsym()(library, symbol);
}

__attribute__((constructor)) static void start(void)
{
    if (getenv("LIMITER_EAGER"))
        find_driver();
}

__attribute__((destructor)) static void print_count(void)
{
    printf("fact hooked_launches %u\n", launches);
}
