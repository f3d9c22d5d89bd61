/* The routes of a plugin that links the driver: "address", "call", "next" and "default". */
#include "api/api.h"
#include "neighbours/launch.h"
#include "programs/program.h"

#include <dlfcn.h>

/* A function that is only called can be bound lazily, unlike one whose address is taken. */
#ifdef CALLS
static CUresult call(LAUNCH_PARAMETERS)
{
    return cuLaunchKernel(LAUNCH_ARGUMENTS);
}
#endif

bool driver_open(const char *route, bool per_thread)
{
    void *scope = strcmp(route, "next") == 0 ? RTLD_NEXT : RTLD_DEFAULT;
    (void)per_thread;
#define FUNCTION(name, revision, version, parameters) \
    driver.name##revision = dlsym(scope, #name #revision);
#define STREAMED(name, revision, version, suffix, parameters) FUNCTION(name, revision, , )
#include "api/functions.inc"
#ifdef CALLS
    if (strcmp(route, "call") == 0)
        driver.cuLaunchKernel = call;
#else
    if (strcmp(route, "address") == 0)
        driver.cuLaunchKernel = cuLaunchKernel;
#endif
    return driver.cuLaunchKernel;
}
