/* Programs whose contexts and kernel handles are easy to mistake. */
#include "disturbed.h"

extern "C" __global__ void in_primary()
{
}

extern "C" __global__ void in_green()
{
}

cudaStream_t new_green_stream(CUgreenCtx *context)
{
    CUdevResource whole, part;
    CUdevResourceDesc description;
    CUstream stream;
    unsigned parts = 1;
    CHECK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&part, &parts, &whole, nullptr, 0, 16));
    CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
    CHECK(cuGreenCtxCreate(context, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuGreenCtxStreamCreate(&stream, *context, CU_STREAM_NON_BLOCKING, 0));
    return stream;
}

/* No call here fails, so the driver has nothing to log. */
void plain()
{
    for (int i = 0; i < 10; i++)
        in_primary<<<1, 32>>>();
    CHECK(cudaDeviceSynchronize());
    cudaFuncAttributes attributes;
    CHECK(cudaFuncGetAttributes(&attributes, in_primary));
    std::printf("registers %d\n", attributes.numRegs);
}

/* A green context's stream runs a graph that was captured there, and one of the primary context. */
void green_graph()
{
    CUgreenCtx context;
    cudaStream_t primary = new_stream(), green = new_green_stream(&context);
    cudaGraphExec_t graphs[] = {
        capture(green, [&] { in_green<<<1, 32, 0, green>>>(); }),
        capture(primary, [&] { in_primary<<<1, 32, 0, primary>>>(); }),
    };
    for (int round = 0; round < 50; round++) {
        for (cudaGraphExec_t graph : graphs) {
            CHECK(cudaGraphLaunch(graph, green));
            CHECK(cudaStreamSynchronize(green));
        }
    }
}

static CUfunction run_variant(const std::string &folder, int variant, CUstream stream, int launches)
{
    std::string path = folder + "/variant" + std::to_string(variant) + ".fatbin";
    CUmodule module;
    CUfunction function;
    CUdeviceptr values;
    void *arguments[] = {&values};
    CHECK(cuMemAlloc(&values, 4096));
    CHECK(cuModuleLoad(&module, path.c_str()));
    CHECK(cuModuleGetFunction(&function, module, "generated"));
    for (int i = 0; i < launches; i++)
        CHECK(cuLaunchKernel(function, 1, 1, 1, 128, 1, 1, 0, stream, arguments, nullptr));
    CHECK(cuStreamSynchronize(stream));
    return function;
}

/* The runtime is never started, so the green context holds the primary one's only reference. */
void green_destroy(const std::string &folder)
{
    CUgreenCtx green;
    CUcontext context;
    CHECK(cuInit(0));
    CUstream stream = new_green_stream(&green);
    CHECK(cuCtxFromGreenCtx(&context, green));
    CHECK(cuCtxSetCurrent(context));
    run_variant(folder, 0, stream, 10);
    CHECK(cuStreamDestroy(stream));
    CHECK(cuCtxSetCurrent(nullptr));
    CHECK(cuGreenCtxDestroy(green));
}

/* Two builds of one generated kernel, with one name and one launch shape. */
void namesakes(const std::string &folder)
{
    CHECK(cudaFree(nullptr));
    for (int variant = 0; variant < 2; variant++) {
        int launches = variant ? 500 : 5, registers, shared_bytes;
        CUfunction function = run_variant(folder, variant, nullptr, launches);
        CHECK(cuFuncGetAttribute(&registers, CU_FUNC_ATTRIBUTE_NUM_REGS, function));
        CHECK(cuFuncGetAttribute(&shared_bytes, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, function));
        std::printf("build%d %d/%d/%d\n", variant, launches, registers, shared_bytes);
    }
}
