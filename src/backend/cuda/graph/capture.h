/* Remembers where each kernel, copy and fill of a graph was launched during its capture. Any
 * thread. */
#pragma once

#include "backend/cuda/function.h"

/* The driver has taken a launch that ran nothing, which means that its stream is being captured.
 * A copy or a fill has no function, and no dims. Keeps errno. */
void kt_capture_launched(CUstream stream, CUfunction function, const struct kt_dims *dims);

/* 0 for a node that was built, cloned, or captured long ago. */
uint32_t kt_capture_origin(CUgraphNode node, const struct kt_dims *dims);
