/* The other ways to load PTX and to list its kernels, in terms of those in module.c. */
#include "driver/kernel.h"

#include <errno.h>
#include <stdio.h>

/* The caller frees it. */
static char *read_text(const char *path)
{
    int saved_errno = errno;
    FILE *file = fopen(path, "re");
    char *text = NULL;

    if (file && getdelim(&text, &(size_t){0}, '\0', file) < 0) {
        free(text);
        text = NULL;
    }
    if (file)
        fclose(file);
    errno = saved_errno;
    return text;
}

CUresult cuModuleLoad(CUmodule *module, const char *path)
{
    char *text = read_text(path);
    CUresult result = text ? cuModuleLoadData(module, text) : CUDA_ERROR_INVALID_VALUE;
    free(text);
    return result;
}

CUresult cuModuleLoadDataEx(CUmodule *module, const void *image, unsigned count,
                            CUjit_option *options, void **values)
{
    (void)count, (void)options, (void)values;
    return cuModuleLoadData(module, image);
}

CUresult cuLibraryLoadFromFile(CUlibrary *library, const char *path, CUjit_option *jit_options,
                               void **jit_values, unsigned jit_count, CUlibraryOption *options,
                               void **values, unsigned count)
{
    char *text = read_text(path);
    CUresult result = text ? cuLibraryLoadData(library, text, jit_options, jit_values, jit_count,
                                               options, values, count)
                           : CUDA_ERROR_INVALID_VALUE;
    free(text);
    return result;
}

CUresult cuModuleGetFunctionCount(unsigned *count, CUmodule module)
{
    ENTER();
    TRY(object_check(module, MODULE));
    *count = (unsigned)module->functions.count;
    return CUDA_SUCCESS;
}

CUresult cuLibraryGetKernelCount(unsigned *count, CUlibrary library)
{
    ENTER();
    TRY(object_check(library, MODULE));
    *count = (unsigned)((CUmodule)library)->functions.count;
    return CUDA_SUCCESS;
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned room, CUlibrary library)
{
    ENTER_FORWARDED();
    TRY(object_check(library, MODULE));
    for (size_t i = 0; i < room && i < ((CUmodule)library)->functions.count; i++)
        kernels[i] = (CUkernel)((CUmodule)library)->functions.items[i];
    return CUDA_SUCCESS;
}
