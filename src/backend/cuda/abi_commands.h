/* The driver's functions that put a command in a stream, other than launches, events, copies
 * and fills. A test checks them against cuda.h. */
#pragma once

#include "backend/cuda/abi.h"

/* Each entry is X(symbol, suffix, stream, holds_queue, parameters, arguments). The symbol with the
 * suffix is the form in which stream 0 is the thread's own. `holds_queue` is true for a command
 * that is known to hold up its hardware queue until the kernel before it has ended. */
/* clang-format off */
#define KT_STREAM_COMMANDS(X)                                                                      \
    X(cuMemPrefetchAsync, _ptsz, stream, false,                                                    \
      (CUdeviceptr at, size_t bytes, CUdevice to, CUstream stream), (at, bytes, to, stream))       \
    X(cuMemPrefetchAsync_v2, _ptsz, stream, false,                                                 \
      (CUdeviceptr at, size_t bytes, uint64_t to, unsigned flags, CUstream stream),                \
      (at, bytes, to, flags, stream))                                                              \
    X(cuLaunchHostFunc, _ptsz, stream, true, (CUstream stream, void *function, void *data),        \
      (stream, function, data))                                                                    \
    X(cuStreamAddCallback, _ptsz, stream, true,                                                    \
      (CUstream stream, void *function, void *data, unsigned flags),                               \
      (stream, function, data, flags))                                                             \
    X(cuStreamWaitValue32, _ptsz, stream, false,                                                   \
      (CUstream stream, CUdeviceptr at, uint32_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWriteValue32, _ptsz, stream, true,                                                   \
      (CUstream stream, CUdeviceptr at, uint32_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWaitValue64, _ptsz, stream, false,                                                   \
      (CUstream stream, CUdeviceptr at, uint64_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWriteValue64, _ptsz, stream, true,                                                   \
      (CUstream stream, CUdeviceptr at, uint64_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamBatchMemOp, _ptsz, stream, false,                                                    \
      (CUstream stream, unsigned count, void *operations, unsigned flags),                         \
      (stream, count, operations, flags))                                                          \
    X(cuStreamWaitValue32_v2, _ptsz, stream, false,                                                \
      (CUstream stream, CUdeviceptr at, uint32_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWriteValue32_v2, _ptsz, stream, true,                                                \
      (CUstream stream, CUdeviceptr at, uint32_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWaitValue64_v2, _ptsz, stream, false,                                                \
      (CUstream stream, CUdeviceptr at, uint64_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamWriteValue64_v2, _ptsz, stream, true,                                                \
      (CUstream stream, CUdeviceptr at, uint64_t value, unsigned flags),                           \
      (stream, at, value, flags))                                                                  \
    X(cuStreamBatchMemOp_v2, _ptsz, stream, false,                                                 \
      (CUstream stream, unsigned count, void *operations, unsigned flags),                         \
      (stream, count, operations, flags))                                                          \
    X(cuWaitExternalSemaphoresAsync, _ptsz, stream, false,                                         \
      (const void *semaphores, const void *values, unsigned count, CUstream stream),               \
      (semaphores, values, count, stream))                                                         \
    X(cuSignalExternalSemaphoresAsync, _ptsz, stream, false,                                       \
      (const void *semaphores, const void *values, unsigned count, CUstream stream),               \
      (semaphores, values, count, stream))
/* clang-format on */
