/* Modules, libraries and their kernels. */
#pragma once

#include "driver/engine.h"

enum {
    WARP_THREADS = 32,
    MAX_BLOCK_THREADS = 1024,
    MAX_DYNAMIC_SHARED_BYTES = 48 * 1024,
    MULTIPROCESSORS = 132,
    MULTIPROCESSOR_THREADS = 2048,
    MULTIPROCESSOR_BLOCKS = 32,
    MULTIPROCESSOR_SHARED_BYTES = 228 * 1024,
};

/* A CUlibrary is one of these with no context. */
struct CUmod_st {
    struct object object;
    CUmodule library; /* The one that this is a context's copy of, or NULL. */
    LIST(CUfunction) functions;
};

/* A CUkernel is one of these with no context, so either may get the other's old handle. */
struct CUfunc_st {
    struct object object;
    CUmodule module;
    size_t index;
    char *name;
    enum step step;
    bool takes_job, triggers_early;
    unsigned shared_bytes, local_bytes;
    atomic_bool loaded;
};

/* The function that a CUfunction or a CUkernel stands for in this context, with its code loaded. */
CUresult function_resolve(CUfunction *function, CUcontext context);
int function_blocks_per_multiprocessor(CUfunction function, unsigned threads, size_t shared_bytes);
/* Checks a launch's dimensions and reads its arguments. Needs no lock. */
CUresult launch_read(const CUDA_KERNEL_NODE_PARAMS_v2 *launch, struct work *work);
