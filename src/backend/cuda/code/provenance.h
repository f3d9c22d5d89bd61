/* Where each handle to code came from, as the program's loads and look-ups show it. The driver can
 * tell a CUfunction from a CUkernel only by failing a call, which it logs. Any thread. */
#pragma once

#include "backend/cuda/context.h"

enum kt_handle_kind {
    KT_HANDLE_UNKNOWN,
    KT_HANDLE_MODULE,
    KT_HANDLE_LIBRARY,
    KT_HANDLE_FUNCTION,
    KT_HANDLE_KERNEL,
};

struct kt_provenance {
    enum kt_handle_kind kind;
    uint64_t image_hash; /* 0 when unknown. */
    char *name; /* The caller frees it. Kept only where the driver, before 12.3, gives no names. */
};

struct kt_provenance kt_provenance_of(const void *handle);

/* Each of these follows a call that succeeded, in the context of that call. */
void kt_provenance_module_loaded(CUmodule module, uint64_t image_hash);
void kt_provenance_library_loaded(CUlibrary library, uint64_t image_hash);
void kt_provenance_module_of_library(CUmodule module, CUlibrary library);
void kt_provenance_module_of_function(CUmodule module, CUfunction function);
void kt_provenance_function_found(CUfunction function, CUmodule module, const char *name);
void kt_provenance_kernel_found(CUkernel kernel, CUlibrary library, const char *name);
void kt_provenance_functions_listed(const CUfunction *functions, unsigned room, CUmodule module);
void kt_provenance_kernels_listed(const CUkernel *kernels, unsigned room, CUlibrary library);

/* The context is the current one if NULL. Either handle may be NULL, as in a graph's node. */
void kt_provenance_function_of_kernel(CUfunction function, CUkernel kernel, CUcontext context);

/* Take the moment before unloading: by the end, another thread may have been given the handle. */
uint64_t kt_provenance_moment(void);
void kt_provenance_unloaded(const void *module_or_library, uint64_t moment);

void kt_provenance_end_with(const struct kt_cuda_context *context);

/* For a forked child. */
void kt_provenance_forget(void);
