/* What a CUfunction or CUkernel handle stands for in one context. Any thread. */
#pragma once

#include "backend/cuda/context.h"
#include "core/live/kernels.h"

#define KT_UNNAMED_KERNEL "<unnamed>"

/* For the driver's several structs that give a launch the same seven fields. */
#define KT_DIMS_OF(launch)                                                             \
    ((struct kt_dims){{(launch)->gridDimX, (launch)->gridDimY, (launch)->gridDimZ},    \
                      {(launch)->blockDimX, (launch)->blockDimY, (launch)->blockDimZ}, \
                      (launch)->sharedMemBytes})

struct kt_function {
    struct kt_kernel *kernel;
    CUfunction loaded; /* The handle as a CUfunction; NULL when the driver would not say. */
    bool is_new;       /* This is the first sight of the handle. */
};

/* Goes up whenever what a handle stands for may have changed. Never 0. */
extern _Atomic uint64_t kt_function_generation;

static inline uint64_t kt_function_key(const struct kt_cuda_context *context, CUfunction handle)
{
    return (uintptr_t)handle + (uintptr_t)context * UINT64_C(0x9e3779b97f4a7c15);
}

/* Takes no lock after the first sight. That also loads the code, so that no gate waits for it. */
struct kt_function kt_function_get(struct kt_cuda_context *context, CUfunction handle);

/* The function's shape, with its residency worked out at first sight. */
struct kt_shape *kt_function_shape(struct kt_cuda_context *context, struct kt_function function,
                                   const struct kt_dims *dims);

/* Call it before code is unloaded: the driver may then give its handles to other kernels. */
void kt_functions_expire(void);

/* For a forked child. */
void kt_functions_forget(void);
