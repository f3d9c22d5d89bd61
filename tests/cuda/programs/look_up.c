/* The routes of a program that opens the driver itself. */
#include "programs/program.h"

#include <dlfcn.h>

static void *library;

static void open_by_dlsym(bool per_thread)
{
#define FUNCTION(name, revision, version, parameters) \
    driver.name##revision = dlsym(library, #name #revision);
#define STREAMED(name, revision, version, suffix, parameters) \
    driver.name##revision = dlsym(library, per_thread ? #name #revision #suffix : #name #revision);
#include "api/functions.inc"
}

static void *ask(const char *name, int version, bool per_thread)
{
    void *function = NULL;
    cuuint64_t flags = per_thread ? CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM : 0;
    /* Per-thread streams came with 7.0. */
    version = per_thread && version < 7000 ? 7000 : version;
    CUresult result = driver.cuGetProcAddress_v2
                          ? driver.cuGetProcAddress_v2(name, &function, version, flags, NULL)
                          : driver.cuGetProcAddress(name, &function, version, flags);
    return result == CUDA_SUCCESS ? function : NULL;
}

/* As the CUDA runtime does, it first asks cuGetProcAddress for itself. */
static void open_by_asking(bool five_arguments, bool per_thread)
{
    if (five_arguments) {
        driver.cuGetProcAddress_v2 = dlsym(library, "cuGetProcAddress_v2");
        driver.cuGetProcAddress_v2 = ask("cuGetProcAddress", 12000, false);
    } else {
        driver.cuGetProcAddress = dlsym(library, "cuGetProcAddress");
        driver.cuGetProcAddress = ask("cuGetProcAddress", 11030, false);
    }
    struct driver found;
#define FUNCTION(name, revision, version, parameters) \
    found.name##revision = ask(#name, version, false);
#define STREAMED(name, revision, version, suffix, parameters) \
    found.name##revision = ask(#name, version, per_thread);
#include "api/functions.inc"
    driver = found;
}

bool driver_open(const char *route, bool per_thread)
{
    library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library)
        fail("%s", dlerror());
    if (strcmp(route, "dlsym") == 0)
        open_by_dlsym(per_thread);
    else if (strcmp(route, "proc") == 0 || strcmp(route, "proc4") == 0)
        open_by_asking(strcmp(route, "proc") == 0, per_thread);
    return driver.cuInit;
}
