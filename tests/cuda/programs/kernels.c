/* Loading and launching the test kernels, and checking what they counted. */
#include "programs/program.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static struct kernel kernels[256];
static size_t kernel_count;

CUcontext use_primary(CUdevice device)
{
    CUcontext context;
    CU(cuDevicePrimaryCtxRetain, &context, device);
    CU(cuCtxSetCurrent, context);
    return context;
}

CUstream new_stream(unsigned flags)
{
    CUstream stream;
    CU(cuStreamCreate, &stream, flags);
    return stream;
}

CUevent new_event(unsigned flags)
{
    CUevent event;
    CU(cuEventCreate, &event, flags);
    return event;
}

CUgreenCtx new_green_context(void)
{
    CUdevResource whole, part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CU(cuDeviceGetDevResource, 0, &whole, CU_DEV_RESOURCE_TYPE_SM);
    CU(cuDevSmResourceSplitByCount, &part, &(unsigned){1}, &whole, NULL, 0, 16);
    CU(cuDevResourceGenerateDesc, &description, &part, 1);
    CU(cuGreenCtxCreate, &green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM);
    return green;
}

CUstream new_green_stream(CUgreenCtx green)
{
    CUstream stream;
    CU(cuGreenCtxStreamCreate, &stream, green, CU_STREAM_NON_BLOCKING, 0);
    return stream;
}

CUdeviceptr new_memory(size_t bytes)
{
    CUdeviceptr address;
    CU(cuMemAlloc_v2, &address, bytes);
    CU(cuMemsetD32Async, address, 0, bytes / 4, NULL);
    CU(cuStreamSynchronize, NULL);
    return address;
}

uint32_t *new_host_words(CUdeviceptr *address)
{
    enum { BYTES = 64 };
    void *words;
    CU(cuMemHostAlloc, &words, BYTES, CU_MEMHOSTALLOC_DEVICEMAP);
    CU(cuMemHostGetDevicePointer_v2, address, words, 0);
    return memset(words, 0, BYTES);
}

struct kernel *kernel_again(const struct kernel *kernel)
{
    CHECK(kernel_count < LENGTH(kernels));
    struct kernel *copy = &kernels[kernel_count++];
    *copy = *kernel;
    copy->expected = (struct tally){0};
    copy->tally = new_memory(sizeof(struct tally));
    CU(cuCtxGetCurrent, &copy->context);
    CU(cuCtxGetDevice, &copy->device);
    return copy;
}

struct kernel *load(struct source source)
{
    struct kernel kernel = {source.name};
    char *ptx = ptx_of(&source);
    if (source.in_library) {
        CUkernel handle;
        CU(cuLibraryLoadData, &kernel.library, ptx, NULL, NULL, 0, NULL, NULL, 0);
        CU(cuLibraryGetKernel, &handle, kernel.library, source.name);
        kernel.handle = (CUfunction)handle;
    } else {
        CU(cuModuleLoadData, &kernel.module, ptx);
        CU(cuModuleGetFunction, &kernel.handle, kernel.module, source.name);
    }
    free(ptx);
    return kernel_again(&kernel);
}

void expect(struct kernel *kernel, uint64_t value)
{
    kernel->expected.runs++;
    kernel->expected.sum += value;
    kernel->expected.chain = kernel->expected.chain * CHAIN_FACTOR + value;
}

void expect_runs(struct kernel *kernel, long count)
{
    for (long i = 0; i < count; i++)
        expect(kernel, 0);
}

void collect(void)
{
    for (const struct kernel *kernel = kernels; kernel < kernels + kernel_count; kernel++) {
        const struct tally *expected = &kernel->expected;
        struct tally tally;
        CU(cuCtxPushCurrent_v2, kernel->context);
        CU(cuCtxSynchronize);
        CU(cuMemcpyDtoH_v2, &tally, kernel->tally, sizeof tally);
        CU(cuCtxPopCurrent_v2, &(CUcontext){NULL});

        if (tally.runs != expected->runs || tally.sum != expected->sum)
            fail("%s has %" PRIu64 " runs with the sum %" PRIu64 ", not %" PRIu64 " with %" PRIu64,
                 kernel->name, tally.runs, tally.sum, expected->runs, expected->sum);
        if (!kernel->unordered && tally.chain != expected->chain)
            fail("%s ran out of order", kernel->name);
        printf("kernel %s %" PRIu64 " %d\n", kernel->name, tally.runs, kernel->device);
    }
    kernel_count = 0;
}

static CUresult launch_extended(const struct launch *launch, void **arguments)
{
    CUlaunchAttribute attribute = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION};
    attribute.value.programmaticStreamSerializationAllowed = 1;
    if (launch->method == DEVICE_UPDATABLE) {
        attribute.id = CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE;
        attribute.value.deviceUpdatableKernelNode.deviceUpdatable = 1;
    }
    const unsigned *grid = launch->grid, *block = launch->block;
    CUlaunchConfig config = {grid[0],
                             grid[1],
                             grid[2],
                             block[0],
                             block[1],
                             block[2],
                             launch->shared_bytes,
                             launch->stream,
                             &attribute,
                             launch->method != EXTENDED};
    return ATTEMPT(cuLaunchKernelEx, &config, launch->kernel->handle, arguments, NULL);
}

CUresult try_launch(struct launch launch)
{
    unsigned *grid = launch.grid, *block = launch.block;
    for (int i = 0; i < 3; i++) {
        grid[i] += !grid[i];
        block[i] += !block[i];
    }
    launch.job.tally = launch.kernel->tally;
    size_t job_bytes = sizeof launch.job;
    void *arguments[] = {&launch.job};
    void *packed[] = {(void *)1, &launch.job, (void *)2, &job_bytes, NULL};

#define SHAPE grid[0], grid[1], grid[2], block[0], block[1], block[2], launch.shared_bytes
    CUfunction function = launch.kernel->handle;
    switch (launch.method) {
    case PLAIN:
        return ATTEMPT(cuLaunchKernel, function, SHAPE, launch.stream, arguments, NULL);
    case PACKED:
        return ATTEMPT(cuLaunchKernel, function, SHAPE, launch.stream, NULL, packed);
    case COOPERATIVE:
        return ATTEMPT(cuLaunchCooperativeKernel, function, SHAPE, launch.stream, arguments);
    default:
        return launch_extended(&launch, arguments);
    }
}

void launch_and_expect(struct launch launch)
{
    check_result(launch.kernel->name, try_launch(launch));
    expect(launch.kernel, launch.job.value);
}

struct node *describe_node(struct node *node, const struct kernel *kernel, struct job job)
{
    node->job = job;
    node->job.tally = kernel->tally;
    node->arguments[0] = &node->job;
    node->v2 = (CUDA_KERNEL_NODE_PARAMS_v2){NULL, 1, 1, 1, 1, 1, 1, 0, node->arguments};
    if (kernel->library) {
        node->v2.kern = (CUkernel)kernel->handle;
        node->v2.ctx = kernel->context;
    } else {
        node->v2.func = kernel->handle;
    }
    return node;
}

CUgraph new_graph(void)
{
    CUgraph graph;
    CU(cuGraphCreate, &graph, 0);
    return graph;
}

CUgraphNode add_kernel(CUgraph graph, CUgraphNode after, const struct node *node)
{
    CUgraphNode added;
    if (node->v2.kern)
        CU(cuGraphAddKernelNode_v2, &added, graph, after ? &after : NULL, after != NULL, &node->v2);
    else
        CU(cuGraphAddKernelNode, &added, graph, after ? &after : NULL, after != NULL, &node->v1);
    return added;
}

void begin_capture(CUstream stream)
{
    CU(cuStreamBeginCapture_v2, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
}

CUgraph end_capture(CUstream stream)
{
    CUgraph graph;
    CU(cuStreamEndCapture, stream, &graph);
    return graph;
}

CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable;
    CU(cuGraphInstantiateWithFlags, &executable, graph, 0);
    return executable;
}

void add_allocation(CUgraph graph, CUgraphNode after)
{
    CUDA_MEM_ALLOC_NODE_PARAMS allocation = {
        {CU_MEM_ALLOCATION_TYPE_PINNED, .location = {CU_MEM_LOCATION_TYPE_DEVICE}},
        .bytesize = 4096};
    CUgraphNode allocated, freed;
    CU(cuGraphAddMemAllocNode, &allocated, graph, &after, 1, &allocation);
    CU(cuGraphAddMemFreeNode, &freed, graph, &allocated, 1, allocation.dptr);
}

CUgraph new_chain(const struct kernel *kernel, struct job job, long count)
{
    CUgraph graph = new_graph();
    CUgraphNode last = NULL;
    for (long i = 0; i < count; i++)
        last = add_kernel(graph, last, describe_node(&(struct node){0}, kernel, job));
    return graph;
}

void replay(CUgraphExec executable, CUstream stream)
{
    CU(cuGraphLaunch, executable, stream);
    CU(cuStreamSynchronize, stream);
}

void destroy(CUgraphExec executable, CUgraph graph)
{
    CU(cuGraphExecDestroy, executable);
    CU(cuGraphDestroy, graph);
}
