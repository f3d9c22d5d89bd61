#include "cli/checks/checks.h"
#include "cli/checks/findings.h"
#include "cli/checks/symbols.h"

#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

enum { CUDA_SUCCESS, CUDA_ERROR_NO_DEVICE = 100 };
enum { MULTIPROCESSOR_COUNT = 16, COMPUTE_CAPABILITY_MAJOR = 75, COMPUTE_CAPABILITY_MINOR = 76 };

/* A result, a device and an attribute are each an int. */
static struct {
    int (*cuInit)(unsigned flags);
    int (*cuDriverGetVersion)(int *version);
    int (*cuDeviceGetCount)(int *count);
    int (*cuDeviceGet)(int *device, int ordinal);
    int (*cuDeviceGetName)(char *name, int bytes, int device);
    int (*cuDeviceGetAttribute)(int *value, int attribute, int device);
    int (*cuGetErrorString)(int result, const char **text);
} cuda;

#define LOAD(driver, name) (cuda.name = (__typeof__(cuda.name))dlsym(driver, #name))

static bool succeeded(int result, const char *call)
{
    const char *text = NULL;
    if (result == CUDA_SUCCESS)
        return true;
    if (cuda.cuGetErrorString)
        cuda.cuGetErrorString(result, &text);
    kt_found(result == CUDA_ERROR_NO_DEVICE ? KT_FOUND_WARNING : KT_FOUND_PROBLEM,
             "%s failed with error %d: %s", call, result, text ? text : "no description");
    return false;
}

static int attribute_of(int device, int attribute)
{
    int value = 0;
    cuda.cuDeviceGetAttribute(&value, attribute, device);
    return value;
}

static void check_device(int ordinal)
{
    char name[256] = "";
    int device;

    if (succeeded(cuda.cuDeviceGet(&device, ordinal), "cuDeviceGet") &&
        succeeded(cuda.cuDeviceGetName(name, sizeof name - 1, device), "cuDeviceGetName"))
        kt_found(KT_FOUND_DEVICE, "device %d: %s, compute capability %d.%d, %d multiprocessors",
                 ordinal, name, attribute_of(device, COMPUTE_CAPABILITY_MAJOR),
                 attribute_of(device, COMPUTE_CAPABILITY_MINOR),
                 attribute_of(device, MULTIPROCESSOR_COUNT));
}

static void check_timer(void)
{
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING"), *no_jit = getenv("CUDA_DISABLE_PTX_JIT");

    if (no_jit && no_jit[0] == '1')
        kt_found(KT_FOUND_WARNING, "CUDA_DISABLE_PTX_JIT=1 keeps ktrace's timing kernels from "
                                   "loading: launches are only counted");
    else
        kt_found(KT_FOUND_FACT, "timer: stamp kernels, which the driver compiles from PTX");
    if (blocking && blocking[0] == '1')
        kt_found(KT_FOUND_WARNING, "CUDA_LAUNCH_BLOCKING=1 defeats the gate: small kernels read "
                                   "high");
    if (getenv("NVTX_INJECTION64_PATH"))
        kt_found(KT_FOUND_WARNING, "NVTX_INJECTION64_PATH is set: NVTX ranges go to that tool, and "
                                   "do not become scopes");
}

/* The doctor has the same preloaded libraries as the program. */
static void check_neighbour(void *driver)
{
    const struct link_map *driver_map, *library;

    dlinfo(driver, RTLD_DI_LINKMAP, &driver_map);
    for (library = driver_map->l_prev; library; library = library->l_prev) {
        const char *path = library->l_name;
        /* The C library and ktrace define it too. */
        if (!kt_file_defines(path, "dlsym") || kt_file_defines(path, "gnu_get_libc_version") ||
            kt_file_defines(path, "ktrace_api_version"))
            continue;
        if (kt_file_imports(driver_map->l_name, "__gmon_start__"))
            kt_found(KT_FOUND_FACT, "%s hooks dlsym; ktrace counts the launches that it passes on",
                     path);
        else
            kt_found(KT_FOUND_WARNING,
                     "%s hooks dlsym, and may hide launches from ktrace, which is not told when "
                     "this driver loads",
                     path);
    }
}

void kt_check_cuda(void)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    int version = 0, count = 0;

    if (!driver) {
        kt_found(KT_FOUND_FACT, "no driver: %s", dlerror());
        return;
    }
    check_neighbour(driver);
    LOAD(driver, cuGetErrorString);
    if (!LOAD(driver, cuInit) || !LOAD(driver, cuDriverGetVersion) ||
        !LOAD(driver, cuDeviceGetCount) || !LOAD(driver, cuDeviceGet) ||
        !LOAD(driver, cuDeviceGetName) || !LOAD(driver, cuDeviceGetAttribute)) {
        kt_found(KT_FOUND_PROBLEM, "not a whole driver: %s", dlerror());
        return;
    }
    if (cuda.cuDriverGetVersion(&version) == CUDA_SUCCESS)
        kt_found(KT_FOUND_FACT, "driver for CUDA %d.%d", version / 1000, version % 1000 / 10);
    if (visible)
        kt_found(KT_FOUND_FACT, "CUDA_VISIBLE_DEVICES=%s", visible);
    if (!succeeded(cuda.cuInit(0), "cuInit") ||
        !succeeded(cuda.cuDeviceGetCount(&count), "cuDeviceGetCount"))
        return;
    for (int ordinal = 0; ordinal < count; ordinal++)
        check_device(ordinal);
    check_timer();
}
