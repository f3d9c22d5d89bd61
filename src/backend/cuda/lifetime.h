/* Follows contexts from their making to their end. Any thread. These keep errno. */
#pragma once

#include "backend/cuda/context.h"

/* After the program has made or retained it. While a context is new, nothing is in flight for the
 * loading of ktrace's kernels to wait for. */
void kt_lifetime_context_made(CUcontext handle);
void kt_lifetime_green_context_made(CUgreenCtx handle, CUdevice device);

/* A call that may destroy a context, on the hook's stack. */
struct kt_teardown {
    struct kt_cuda_context *context; /* NULL when ktrace knows nothing of it. */
    CUcontext green;                 /* When the call destroys a green context of that one. */
    bool is_certain;                 /* Or else the context may have other references. */
};

/* One of these comes before the driver's call, and kt_teardown_end() after it. */
struct kt_teardown kt_teardown_context(CUcontext handle);
struct kt_teardown kt_teardown_green_context(CUgreenCtx handle);
struct kt_teardown kt_teardown_reset(CUdevice device);
struct kt_teardown kt_teardown_release(CUdevice device);

void kt_teardown_end(const struct kt_teardown *teardown, CUresult result);
