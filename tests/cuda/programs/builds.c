/* Kernels that share a name, and the many ways to get a handle to one. */
#include "programs/program.h"

#include <stdio.h>
#include <stdlib.h>

#define NAME "generated"

/* Builds with another number differ in one instruction, and in no resource. */
static char *ptx_of_build(long build, unsigned shared_bytes)
{
    static int loads;
    char *plain = ptx_of(&(struct source){NAME, .shared_bytes = shared_bytes}), *ptx;
    const char *rest = strstr(plain, "    mov.u32 %r0, %tid.x;");

    CHECK(asprintf(&ptx, "// Load %d\n%.*s    mov.u32 %%r1, %ld;\n%s", loads++, (int)(rest - plain),
                   plain, build, rest) > 0);
    free(plain);
    return ptx;
}

static const char *saved(const char *ptx)
{
    FILE *file = fopen("kernel.ptx", "w");
    CHECK(file && fputs(ptx, file) >= 0 && fclose(file) == 0);
    return "kernel.ptx";
}

enum way {
    MODULE_DATA,
    MODULE_OPTIONS,
    MODULE_FILE,
    MODULE_LIST,
    LIBRARY_DATA,
    LIBRARY_FILE,
    LIBRARY_LIST,
    LIBRARY_MODULE,
    KERNEL_FUNCTION,
    FUNCTION_MODULE,
    NODE_FUNCTION,
    WAY_COUNT,
};

static void from_module(struct kernel *kernel, const char *ptx, enum way way)
{
    const char *path = saved(ptx);

    if (way == MODULE_FILE)
        CU(cuModuleLoad, &kernel->module, path);
    else if (way == MODULE_OPTIONS)
        CU(cuModuleLoadDataEx, &kernel->module, ptx, 0, NULL, NULL);
    else
        CU(cuModuleLoadData, &kernel->module, ptx);
    if (way == MODULE_LIST)
        CU(cuModuleEnumerateFunctions, &kernel->handle, 1, kernel->module);
    else
        CU(cuModuleGetFunction, &kernel->handle, kernel->module, NAME);
}

static CUfunction function_in_node(struct kernel kernel)
{
    CUgraph graph = new_graph();
    CUDA_KERNEL_NODE_PARAMS_v2 params;
    CU(cuCtxGetCurrent, &kernel.context);
    CUgraphNode node = add_kernel(graph, NULL, NODE(&kernel, 0));
    CU(cuGraphKernelNodeGetParams_v2, node, &params);
    CU(cuGraphDestroy, graph);
    return params.func;
}

static void from_library(struct kernel *kernel, const char *ptx, enum way way)
{
    const char *path = saved(ptx);
    CUkernel handle;

    if (way == LIBRARY_FILE)
        CU(cuLibraryLoadFromFile, &kernel->library, path, NULL, NULL, 0, NULL, NULL, 0);
    else
        CU(cuLibraryLoadData, &kernel->library, ptx, NULL, NULL, 0, NULL, NULL, 0);
    if (way == LIBRARY_LIST)
        CU(cuLibraryEnumerateKernels, &handle, 1, kernel->library);
    else
        CU(cuLibraryGetKernel, &handle, kernel->library, NAME);
    kernel->handle = (CUfunction)handle;

    if (way == KERNEL_FUNCTION || way == FUNCTION_MODULE)
        CU(cuKernelGetFunction, &kernel->handle, handle);
    if (way == FUNCTION_MODULE)
        CU(cuFuncGetModule, &kernel->module, kernel->handle);
    if (way == LIBRARY_MODULE)
        CU(cuLibraryGetModule, &kernel->module, kernel->library);
    if (kernel->module)
        CU(cuModuleGetFunction, &kernel->handle, kernel->module, NAME);
    if (way == NODE_FUNCTION)
        kernel->handle = function_in_node(*kernel);
}

static struct kernel load_build(long build, unsigned shared_bytes, enum way way)
{
    struct kernel kernel = {NAME};
    char *ptx = ptx_of_build(build, shared_bytes);
    (way < LIBRARY_DATA ? from_module : from_library)(&kernel, ptx, way);
    free(ptx);
    return kernel;
}

static void unload(const struct kernel *kernel)
{
    if (kernel->library)
        CU(cuLibraryUnload, kernel->library);
    else
        CU(cuModuleUnload, kernel->module);
}

/* One direct launch, and one in a graph. */
static void run_twice(struct kernel loaded, enum way way)
{
    struct kernel *kernel = kernel_again(&loaded);
    if (way >= LIBRARY_MODULE)
        kernel->library = NULL; /* Its handle is a CUfunction. */
    LAUNCH(kernel);
    CUgraph graph = new_chain(kernel, (struct job){0}, 1);
    CUgraphExec executable = instantiate(graph);
    replay(executable, NULL);
    expect(kernel, 0);
    destroy(executable, graph);
    collect();
}

/* BUILDS builds, each loaded in every way and in two contexts. The code is then "kept", or
 * "unloaded" so that its handles come back. */
SCENARIO(every_way)
{
    for (int pass = 0; pass < 2; pass++) {
        if (pass)
            CU(cuCtxCreate_v2, &(CUcontext){NULL}, 0, 0);
        for (enum way way = 0; way < WAY_COUNT; way++) {
            for (long build = 0; build < number(0); build++) {
                struct kernel kernel = load_build(build, 0, way);
                run_twice(kernel, way);
                if (word_is(1, "unloaded"))
                    unload(&kernel);
            }
        }
    }
}

/* Each digit is a build N, which runs N times for 10 N us. From 3 on it has N KiB shared. */
SCENARIO(builds)
{
    for (const char *digit = word(0); *digit; digit++) {
        unsigned build = (unsigned)(*digit - '0');
        struct kernel loaded = load_build(build, build < 3 ? 0 : build * 1024, MODULE_FILE);
        struct kernel *kernel = kernel_again(&loaded);
        for (unsigned i = 0; i < build; i++)
            LAUNCH(kernel, .job.spin_ns = 10ULL * US * build);
    }
}
