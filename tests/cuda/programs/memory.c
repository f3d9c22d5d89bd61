/* Programs that keep many graphs and use all of the GPU's memory. */
#include "programs/program.h"

enum { MAX_GRAPHS = 400, MARGIN_BYTES = 256 * MIB, PIECE_BYTES = 2 * MIB };

static CUgraphExec executables[MAX_GRAPHS];
static long executable_count;

static long free_bytes(void)
{
    size_t left, total;
    CU(cuMemGetInfo_v2, &left, &total);
    return (long)left;
}

static void take_all_but_the_margin(void)
{
    CU(cuMemAlloc_v2, &(CUdeviceptr){0}, (size_t)(free_bytes() - MARGIN_BYTES));
}

static void build(const struct kernel *kernel, CUstream stream, long graphs, long kernels)
{
    CHECK(graphs <= MAX_GRAPHS);
    CUgraph graph = new_chain(kernel, (struct job){0}, kernels);
    for (; executable_count < graphs; executable_count++) {
        executables[executable_count] = instantiate(graph);
        CU(cuGraphUpload, executables[executable_count], stream);
    }
    CU(cuGraphDestroy, graph);
    CU(cuCtxSynchronize);
}

static void serve(struct kernel *kernel, CUstream stream, long graphs, long kernels)
{
    for (long i = 0; i < 3 * graphs; i++)
        replay(executables[i % graphs], stream);
    expect_runs(kernel, 3 * graphs * kernels);
}

/* A server builds GRAPHS graphs of KERNELS kernels, gives its cache all memory but a margin,
 * serves, and then needs most of the margin. */
SCENARIO(server)
{
    struct kernel *kernel = KERNEL("served");
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    long start_bytes = free_bytes(), start_kib = resident_kib();
    build(kernel, stream, number(0), number(1));
    long built_bytes = start_bytes - free_bytes();
    take_all_but_the_margin();
    serve(kernel, stream, number(0), number(1));
    print_figure("device_bytes", built_bytes + MARGIN_BYTES - free_bytes());
    print_figure("host_bytes", 1024 * (resident_kib() - start_kib));
    print_fact("late_error", ATTEMPT(cuMemAlloc_v2, &(CUdeviceptr){0}, MARGIN_BYTES - 16 * MIB));
}

static CUresult allocate_piece(CUstream stream, CUgraph graph)
{
    enum { WIDTH = 1024, HEIGHT = PIECE_BYTES / WIDTH / sizeof(float) };
    static const CUDA_ARRAY3D_DESCRIPTOR shape = {WIDTH, HEIGHT, 0, CU_AD_FORMAT_FLOAT, 1};
    static const CUmemAllocationProp properties = {CU_MEM_ALLOCATION_TYPE_PINNED,
                                                   .location = {CU_MEM_LOCATION_TYPE_DEVICE}};
    CUdeviceptr address;
    CUmemoryPool pool;

    if (word_is(0, "plain"))
        return ATTEMPT(cuMemAlloc_v2, &address, PIECE_BYTES);
    if (word_is(0, "pitch"))
        return ATTEMPT(cuMemAllocPitch_v2, &address, &(size_t){0}, WIDTH * sizeof(float), HEIGHT,
                       4);
    if (word_is(0, "managed"))
        return ATTEMPT(cuMemAllocManaged, &address, PIECE_BYTES, CU_MEM_ATTACH_GLOBAL);
    if (word_is(0, "physical"))
        return ATTEMPT(cuMemCreate, &address, PIECE_BYTES, &properties, 0);
    if (word_is(0, "async"))
        return ATTEMPT(cuMemAllocAsync, &address, PIECE_BYTES, stream);
    if (word_is(0, "array"))
        return ATTEMPT(cuArrayCreate_v2, &(CUarray){0},
                       &(CUDA_ARRAY_DESCRIPTOR){WIDTH, HEIGHT, CU_AD_FORMAT_FLOAT, 1});
    if (word_is(0, "array3d"))
        return ATTEMPT(cuArray3DCreate_v2, &(CUarray){0}, &shape);
    if (word_is(0, "mipmap"))
        return ATTEMPT(cuMipmappedArrayCreate, &(CUmipmappedArray){0}, &shape, 1);
    if (word_is(0, "instantiate"))
        return ATTEMPT(cuGraphInstantiateWithFlags, &(CUgraphExec){0}, graph, 0);
    CHECK(word_is(0, "pool"));
    CU(cuDeviceGetDefaultMemPool, &pool, 0);
    return ATTEMPT(cuMemAllocFromPoolAsync, &address, PIECE_BYTES, pool, stream);
}

/* With graphs in use, it allocates in one WAY of allocate_piece until no memory is left. */
SCENARIO(exhaust)
{
    enum { GRAPHS = 3, KERNELS = 1000 };
    /* A real GPU pages managed memory, and so would take all of the host's. */
    CHECK(!word_is(0, "managed") || is_fake_driver());
    struct kernel *kernel = KERNEL("served");
    CUstream stream = new_stream(CU_STREAM_NON_BLOCKING);
    CUgraph graph = new_chain(kernel, (struct job){0}, KERNELS);
    take_all_but_the_margin();
    build(kernel, stream, GRAPHS, KERNELS);
    serve(kernel, stream, GRAPHS, KERNELS);

    long pieces = 0;
    CUresult result;
    while ((result = allocate_piece(stream, graph)) == CUDA_SUCCESS)
        pieces++;
    print_fact("error", result);
    print_figure("pieces", pieces);
    serve(kernel, stream, GRAPHS, KERNELS);
}
