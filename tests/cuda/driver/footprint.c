/* How much memory is left on each device, and how much the profiler's graphs take. */
#include "driver/fake.h"

/* As measured on an H100. */
enum { EXECUTABLE_DEVICE_BYTES = 2500, EXECUTABLE_HOST_BYTES = 5400, NODE_HOST_BYTES = 1300 };

static const size_t total_bytes = (size_t)2 << 30;

static struct {
    size_t used_bytes, cached_bytes;
} devices[MAX_DEVICES];
static struct footprint profiler, peak;

CUresult footprint_take(CUdevice device, size_t bytes)
{
    if (bytes > total_bytes - devices[device].used_bytes)
        return CUDA_ERROR_OUT_OF_MEMORY;
    devices[device].used_bytes += bytes;
    if (devices[device].cached_bytes > total_bytes - devices[device].used_bytes)
        devices[device].cached_bytes = 0;
    return CUDA_SUCCESS;
}

void footprint_return(CUdevice device, size_t bytes)
{
    devices[device].used_bytes -= bytes;
}

static void count(long device_bytes, long host_bytes, bool profilers)
{
    if (!profilers)
        return;
    profiler.device_bytes += (size_t)device_bytes;
    profiler.host_bytes += (size_t)host_bytes;
    if (profiler.device_bytes > peak.device_bytes)
        peak.device_bytes = profiler.device_bytes;
    if (profiler.host_bytes > peak.host_bytes)
        peak.host_bytes = profiler.host_bytes;
}

void footprint_count_node(int change, bool profilers)
{
    count(0, (long)change * NODE_HOST_BYTES, profilers);
}

/* The nodes of an executable's own copy of its graph are counted as nodes already. */
static void count_executable(long nodes, bool profilers)
{
    count(nodes * EXECUTABLE_DEVICE_BYTES, nodes * (EXECUTABLE_HOST_BYTES - NODE_HOST_BYTES),
          profilers);
}

CUresult footprint_take_executable(CUdevice device, size_t nodes, bool profilers)
{
    size_t bytes = nodes * EXECUTABLE_DEVICE_BYTES, *cached = &devices[device].cached_bytes;
    TRY(footprint_take(device, bytes));
    *cached -= bytes < *cached ? bytes : *cached;
    count_executable((long)nodes, profilers);
    return CUDA_SUCCESS;
}

void footprint_return_executable(CUdevice device, size_t nodes, bool profilers)
{
    footprint_return(device, nodes * EXECUTABLE_DEVICE_BYTES);
    devices[device].cached_bytes += nodes * EXECUTABLE_DEVICE_BYTES;
    count_executable(-(long)nodes, profilers);
}

struct footprint footprint_peak(void)
{
    return peak;
}

CUresult cuMemGetInfo_v2(size_t *free_bytes, size_t *total)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    *total = total_bytes;
    *free_bytes =
        total_bytes - devices[context->device].used_bytes - devices[context->device].cached_bytes;
    return CUDA_SUCCESS;
}
