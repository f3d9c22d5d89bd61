/* What the driver says of itself and its devices, which resemble an H100. */
#include "driver/kernel.h"

#include <stdio.h>

CUresult device_check(CUdevice device)
{
    return device >= 0 && device < settings.devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDriverGetVersion(int *version)
{
    if (!version)
        return CUDA_ERROR_INVALID_VALUE;
    *version = driver_version;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    *count = settings.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    TRY(device_check(ordinal));
    *device = ordinal;
    return CUDA_SUCCESS;
}

/* All have one name, as the cards of one machine do. */
CUresult cuDeviceGetName(char *name, int bytes, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    snprintf(name, (size_t)bytes, "Fake GPU");
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice device)
{
    ENTER();
    TRY(device_check(device));
    *uuid = (CUuuid){{'f', 'a', 'k', 'e', [15] = (char)device}};
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    const int values[] = {
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = MAX_BLOCK_THREADS,
        [CU_DEVICE_ATTRIBUTE_WARP_SIZE] = WARP_THREADS,
        [CU_DEVICE_ATTRIBUTE_CLOCK_RATE] = 1980000,
        [CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT] = MULTIPROCESSORS,
        [CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY] = 1,
        [CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE] = 2619000,
        [CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH] = 5120,
        [CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR] = MULTIPROCESSOR_THREADS,
        [CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING] = 1,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR] = (int)settings.capability / 10,
        [CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR] = (int)settings.capability % 10,
        [CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED] = 1,
    };

    ENTER();
    TRY(device_check(device));
    *value = attribute < sizeof values / sizeof *values ? values[attribute] : 0;
    return CUDA_SUCCESS;
}

CUresult cuProfilerStart(void)
{
    ENTER_FORWARDED();
    CUcontext context;
    return context_current(&context);
}

CUresult cuProfilerStop(void)
{
    ENTER_FORWARDED();
    CUcontext context;
    return context_current(&context);
}
