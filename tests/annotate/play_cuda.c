/* The command "launch": runs an empty CUDA kernel, and waits for it. */
#include "play.h"

#include <dlfcn.h>
#include <stdlib.h>

#define CALL(name, ...) ((int (*)())dlsym(driver, #name))(__VA_ARGS__)

static const char ptx[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                          ".visible .entry kernel()\n{\nret;\n}\n";

bool play_cuda(char **words)
{
    static void *driver, *context, *module, *kernel;
    if (!IS("launch"))
        return false;

    if (!driver && (!(driver = dlopen("libcuda.so.1", RTLD_NOW)) || CALL(cuInit, 0) ||
                    CALL(cuDevicePrimaryCtxRetain, &context, 0) || CALL(cuCtxSetCurrent, context) ||
                    CALL(cuModuleLoadData, &module, ptx) ||
                    CALL(cuModuleGetFunction, &kernel, module, "kernel")))
        exit(2);
    return !(CALL(cuCtxSetCurrent, context) ||
             CALL(cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL) ||
             CALL(cuCtxSynchronize, ));
}
