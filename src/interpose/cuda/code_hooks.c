/* The calls that load code, hand out handles to it, and unload it. */
#include "backend/cuda/code/image.h"
#include "backend/cuda/code/provenance.h"
#include "backend/cuda/function.h"
#include "interpose/cuda/hook.h"

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments bring their own. */
#define LOAD_HOOK(name, parameters, arguments, on_success) \
    KT_SLOW_HOOK(name, parameters, arguments, KT_THEN(real arguments, on_success))
#define SUCCESS_HOOK(name, parameters, arguments, on_success) \
    KT_HOOK(name, parameters, arguments, KT_THEN(real arguments, on_success))
/* NOLINTEND(bugprone-macro-parentheses) */

LOAD_HOOK(cuModuleLoad, (CUmodule * module, const char *path), (module, path),
          kt_provenance_module_loaded(*module, kt_image_file_hash(path)))
LOAD_HOOK(cuModuleLoadData, (CUmodule * module, const void *image), (module, image),
          kt_provenance_module_loaded(*module, kt_image_hash(image)))
LOAD_HOOK(cuModuleLoadFatBinary, (CUmodule * module, const void *image), (module, image),
          kt_provenance_module_loaded(*module, kt_image_hash(image)))
LOAD_HOOK(cuModuleLoadDataEx,
          (CUmodule * module, const void *image, unsigned count, void *options, void **values),
          (module, image, count, options, values),
          kt_provenance_module_loaded(*module, kt_image_hash(image)))

#define LIBRARY_HOOK(name, type, hash)                                                     \
    LOAD_HOOK(name,                                                                        \
              (CUlibrary * library, type code, void *jit_options, void **jit_values,       \
               unsigned jit_count, void *options, void **values, unsigned count),          \
              (library, code, jit_options, jit_values, jit_count, options, values, count), \
              kt_provenance_library_loaded(*library, hash(code)))
LIBRARY_HOOK(cuLibraryLoadData, const void *, kt_image_hash)
LIBRARY_HOOK(cuLibraryLoadFromFile, const char *, kt_image_file_hash)

LOAD_HOOK(cuModuleGetFunction, (CUfunction * function, CUmodule module, const char *name),
          (function, module, name), kt_provenance_function_found(*function, module, name))
SUCCESS_HOOK(cuModuleEnumerateFunctions, (CUfunction * functions, unsigned room, CUmodule module),
             (functions, room, module), kt_provenance_functions_listed(functions, room, module))
SUCCESS_HOOK(cuLibraryGetKernel, (CUkernel * kernel, CUlibrary library, const char *name),
             (kernel, library, name), kt_provenance_kernel_found(*kernel, library, name))
SUCCESS_HOOK(cuLibraryEnumerateKernels, (CUkernel * kernels, unsigned room, CUlibrary library),
             (kernels, room, library), kt_provenance_kernels_listed(kernels, room, library))
SUCCESS_HOOK(cuLibraryGetModule, (CUmodule * module, CUlibrary library), (module, library),
             kt_provenance_module_of_library(*module, library))
SUCCESS_HOOK(cuFuncGetModule, (CUmodule * module, CUfunction function), (module, function),
             kt_provenance_module_of_function(*module, function))
SUCCESS_HOOK(cuKernelGetFunction, (CUfunction * function, CUkernel kernel), (function, kernel),
             kt_provenance_function_of_kernel(*function, kernel, NULL))
SUCCESS_HOOK(cuGraphKernelNodeGetParams_v2, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *params),
             (node, params),
             kt_provenance_function_of_kernel(params->func, params->kern, params->ctx))

#define UNLOAD_HOOK(name, type)                                                \
    KT_HOOK(name, (type handle), (handle), __extension__({                     \
                uint64_t moment = kt_provenance_moment();                      \
                kt_functions_expire();                                         \
                KT_THEN(real(handle), kt_provenance_unloaded(handle, moment)); \
            }))
UNLOAD_HOOK(cuModuleUnload, CUmodule)
UNLOAD_HOOK(cuLibraryUnload, CUlibrary)
