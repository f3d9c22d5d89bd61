/* Device and page-locked memory. All of it is host memory, at the same address on both sides. */
#include "driver/stream.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { MOST_SCRIBBLED_BYTES = 1 << 20, NO_DEVICE = -2 };

enum origin { ON_DEVICE, ALLOCATED, REGISTERED };

struct range {
    uintptr_t start;
    size_t bytes;
    enum origin origin;
    CUcontext context;
    bool profilers, managed;
};

static LIST(struct range) ranges;

static struct range *overlapping(uintptr_t start, size_t bytes)
{
    for (size_t i = 0; i < ranges.count; i++) {
        struct range *range = &ranges.items[i];
        if (start < range->start + range->bytes && range->start < start + bytes)
            return range;
    }
    return NULL;
}

void *memory_at(CUdeviceptr address, size_t bytes)
{
    const struct range *range = overlapping(address, 1);
    return range && address + bytes <= range->start + range->bytes ? host_address(address) : NULL;
}

struct memory_kind memory_kind(CUdeviceptr address)
{
    const struct range *range = overlapping(address, 1);
    if (!range)
        return (struct memory_kind){.device = NO_DEVICE};
    return (struct memory_kind){range->origin == ON_DEVICE ? CU_MEMORYTYPE_DEVICE
                                                           : CU_MEMORYTYPE_HOST,
                                range->managed, range->context->device};
}

void memory_make_managed(CUdeviceptr address)
{
    overlapping(address, 1)->managed = true;
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **values,
                                CUdeviceptr address)
{
    ENTER();
    struct memory_kind kind = memory_kind(address);
    for (unsigned i = 0; i < count; i++) {
        if (attributes[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
            *(unsigned *)values[i] = kind.type;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_IS_MANAGED)
            *(unsigned *)values[i] = kind.managed;
        else if (attributes[i] == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL)
            *(int *)values[i] = kind.device;
        else
            return CUDA_ERROR_INVALID_VALUE;
    }
    return CUDA_SUCCESS;
}

/* Pages of its own, so that touching it after its context ended crashes, as it really does. */
static void *map(CUcontext context, size_t bytes, enum origin origin)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        misuse("cannot map %zu bytes", bytes);
    memset(memory, 0x5a, bytes < MOST_SCRIBBLED_BYTES ? bytes : MOST_SCRIBBLED_BYTES);
    APPEND(ranges, ((struct range){(uintptr_t)memory, bytes, origin, context}));
    return memory;
}

CUresult memory_allocate(CUdeviceptr *address, CUcontext context, size_t bytes)
{
    if (!bytes)
        return CUDA_ERROR_INVALID_VALUE;
    TRY(footprint_take(context->device, bytes));
    *address = (uintptr_t)map(context, bytes, ON_DEVICE);
    return CUDA_SUCCESS;
}

static void forget(struct range *range)
{
    if (range->origin == ALLOCATED) {
        mprotect(host_address(range->start), range->bytes, PROT_NONE);
    } else if (range->origin == ON_DEVICE) {
        munmap(host_address(range->start), range->bytes);
        footprint_return(range->context->device, range->bytes);
    }
    *range = ranges.items[--ranges.count];
}

/* The device keeps the physical page. If a fork shares that page, the parent's next write may move
 * the parent to a copy. */
void memory_check_fork(void)
{
    FILE *maps = fopen("/proc/self/smaps", "r");
    char line[512];
    bool profilers = false;
    while (maps && fgets(line, sizeof line, maps)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-') {
            const struct range *range = overlapping(start, strtoul(rest + 1, NULL, 16) - start);
            profilers = range && range->profilers;
        } else if (profilers && strstr(line, "VmFlags:") && !strstr(line, " dc") &&
                   !strstr(line, " sh")) {
            misuse("a child would share memory that the profiler registered");
        }
    }
    if (maps)
        fclose(maps);
}

void memory_end(CUcontext context)
{
    for (size_t i = ranges.count; i-- > 0;)
        if (ranges.items[i].context == context)
            forget(&ranges.items[i]);
}

static CUresult prepare(CUcontext *context, size_t bytes)
{
    TRY(context_current(context));
    TRY(capture_check_unsafe());
    return bytes ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

static CUresult release(uintptr_t start, enum origin origin)
{
    TRY(capture_check_unsafe());
    struct range *range = overlapping(start, 1);
    if (!range || range->start != start || range->origin != origin)
        return origin == REGISTERED ? CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED
                                    : CUDA_ERROR_INVALID_VALUE;
    context_wait_locked(range->context);
    TRY(context_fault(range->context));
    forget(range);
    return CUDA_SUCCESS;
}

CUresult cuMemFree_v2(CUdeviceptr address)
{
    ENTER_FORWARDED();
    return release(address, ON_DEVICE);
}

CUresult cuMemHostAlloc(void **memory, size_t bytes, unsigned flags)
{
    ENTER();
    (void)flags;
    CUcontext context;
    TRY(prepare(&context, bytes));
    *memory = map(context, bytes, ALLOCATED);
    return CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *memory)
{
    ENTER();
    return release((uintptr_t)memory, ALLOCATED);
}

CUresult cuMemHostRegister_v2(void *memory, size_t bytes, unsigned flags)
{
    ENTER();
    (void)flags;
    CUcontext context;
    TRY(prepare(&context, bytes));
    if (overlapping((uintptr_t)memory, bytes))
        return CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED;
    context_wait_locked(context);
    APPEND(ranges,
           ((struct range){(uintptr_t)memory, bytes, REGISTERED, context, thread.profiler}));
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *memory)
{
    ENTER();
    return release((uintptr_t)memory, REGISTERED);
}

CUresult cuMemHostGetDevicePointer_v2(CUdeviceptr *address, void *memory, unsigned flags)
{
    ENTER();
    CUcontext context;
    TRY(context_current(&context));
    const struct range *range = overlapping((uintptr_t)memory, 1);
    if (flags || !range || range->origin == ON_DEVICE)
        return CUDA_ERROR_INVALID_VALUE;
    *address = (uintptr_t)memory;
    return CUDA_SUCCESS;
}
