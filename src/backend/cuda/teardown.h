/* Saves the readings of a context that the program may be about to destroy. These keep errno. */
#pragma once

#include "backend/cuda/context.h"

/* Each begins a teardown, and returns what to give kt_teardown_end() after the driver's call. */
struct kt_cuda_context *kt_teardown_context(CUcontext handle);
struct kt_cuda_context *kt_teardown_green_context(CUgreenCtx handle);
struct kt_cuda_context *kt_teardown_reset(CUdevice device);
struct kt_cuda_context *kt_teardown_release(CUdevice device);

void kt_teardown_end(struct kt_cuda_context *context, bool destroyed);

void kt_primary_was_retained(CUdevice device);
bool kt_primary_is_gone(CUdevice device);
