/* Device and page-locked memory. All of it is host memory, at the same address on both sides. */
#include "driver/graph.h"

#include <string.h>
#include <sys/mman.h>

enum origin { ON_DEVICE, ALLOCATED, REGISTERED };

struct range {
    uintptr_t start;
    size_t bytes;
    enum origin origin;
    CUcontext context;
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

/* Pages of its own, so that touching it after its context ended crashes, as it really does. */
static void *map(CUcontext context, size_t bytes, enum origin origin)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        misuse("cannot map %zu bytes", bytes);
    memset(memory, 0x5a, bytes);
    APPEND(ranges, ((struct range){(uintptr_t)memory, bytes, origin, context}));
    return memory;
}

CUdeviceptr memory_allocate(CUcontext context, size_t bytes)
{
    return (uintptr_t)map(context, bytes, ON_DEVICE);
}

static void forget(struct range *range)
{
    if (range->origin == ALLOCATED)
        mprotect(host_address(range->start), range->bytes, PROT_NONE);
    else if (range->origin == ON_DEVICE)
        munmap(host_address(range->start), range->bytes);
    *range = ranges.items[--ranges.count];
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

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes)
{
    ENTER();
    CUcontext context;
    TRY(prepare(&context, bytes));
    *address = memory_allocate(context, bytes);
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
    APPEND(ranges, ((struct range){(uintptr_t)memory, bytes, REGISTERED, context}));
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

static CUresult copy_to_host(void *to, CUdeviceptr from, size_t bytes, CUstream stream)
{
    TRY(stream_synchronize(stream));
    const void *memory = memory_at(from, bytes);
    if (!memory)
        return CUDA_ERROR_INVALID_VALUE;
    memcpy(to, memory, bytes);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoH_v2(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER_FORWARDED();
    return copy_to_host(to, from, bytes, CU_STREAM_LEGACY);
}

CUresult cuMemcpyDtoH_v2_ptds(void *to, CUdeviceptr from, size_t bytes)
{
    ENTER_FORWARDED();
    return copy_to_host(to, from, bytes, CU_STREAM_PER_THREAD);
}

static CUresult set_words(CUdeviceptr to, unsigned value, size_t count, CUstream stream)
{
    TRY(stream_open(&stream));
    struct content content = {
        .type = CU_GRAPH_NODE_TYPE_MEMSET,
        .work = {STEP_SET, .memory = {to, 0, value, count * sizeof(uint32_t)}},
    };
    if (!memory_at(to, content.work.memory.bytes))
        return CUDA_ERROR_INVALID_VALUE;
    if (stream->capture)
        return capture_add(stream, &content, false);
    engine_spend(HOST_LAUNCH_NS);
    stream_enqueue(stream, &content.work, NULL);
    return CUDA_SUCCESS;
}

WITH_TWIN(cuMemsetD32Async, _ptsz, (CUdeviceptr to, unsigned value, size_t count, CUstream stream),
          {
              ENTER();
              return set_words(to, value, count, stream);
          })
