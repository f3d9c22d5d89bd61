/* Launches through stub.c. On the route "cold", the first call of all is a launch. */
#include "api/api.h"
#include "neighbours/launch.h"
#include "programs/program.h"

#include <dlfcn.h>

static CUresult call(LAUNCH_PARAMETERS)
{
    /* volatile rules out a tail call, which would hide the caller. */
    volatile CUresult result = cuLaunchKernel(LAUNCH_ARGUMENTS);
    return result;
}

bool driver_open(const char *route, bool per_thread)
{
    (void)per_thread;
    if (strcmp(route, "cold") == 0)
        print_fact("cold_result", call(NULL, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    print_fact("has_driver", dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD) != NULL);
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
#define FUNCTION(name, revision, version, parameters) \
    driver.name##revision = dlsym(library, #name #revision);
#define STREAMED(name, revision, version, suffix, parameters) FUNCTION(name, revision, , )
#include "api/functions.inc"
    driver.cuLaunchKernel = call;
    return true;
}
