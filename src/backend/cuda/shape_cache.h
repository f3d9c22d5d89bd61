/* Caches the shape, or its variant, for a launch and the thread's last few launches before it. */
#pragma once

#include "backend/cuda/context.h"
#include "core/live/kernels.h"

/* Any thread, once for each launch. One look-up, with no lock, for a sequence seen before.
 * *is_new tells whether this is the first sight of the function. */
struct kt_shape *kt_shape_cache_get(struct kt_cuda_context *context, CUfunction function,
                                    const struct kt_dims *dims, bool *is_new);
