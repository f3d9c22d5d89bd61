/* The driver's functions that put a command in a stream, other than launches, events and
 * the copies in which programs wait. A test checks them against cuda.h. */
#pragma once

#include "backend/cuda/abi.h"

/* Each entry is X(symbol, suffix, stream, holds_queue, parameters, arguments). The symbol with the
 * suffix is the form in which stream 0 is the thread's own. `holds_queue` is true for a command
 * that is known to hold up its hardware queue until the kernel before it has ended. */
/* clang-format off */
#define KT_STREAM_COMMANDS(X)                                                                      \
    X(cuMemcpyAsync, _ptsz, stream, false,                                                         \
      (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream))                                                                   \
    X(cuMemcpyHtoD_v2, _ptds, 0, true, (CUdeviceptr to, const void *from, size_t bytes),           \
      (to, from, bytes))                                                                           \
    X(cuMemcpyHtoDAsync_v2, _ptsz, stream, true,                                                   \
      (CUdeviceptr to, const void *from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream))                                                                   \
    X(cuMemcpyDtoD_v2, _ptds, 0, true, (CUdeviceptr to, CUdeviceptr from, size_t bytes),           \
      (to, from, bytes))                                                                           \
    X(cuMemcpyDtoDAsync_v2, _ptsz, stream, true,                                                   \
      (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream))                                                                   \
    X(cuMemcpyPeer, _ptds, 0, false,                                                               \
      (CUdeviceptr to, CUcontext in, CUdeviceptr from, CUcontext of, size_t bytes),                \
      (to, in, from, of, bytes))                                                                   \
    X(cuMemcpyPeerAsync, _ptsz, stream, false,                                                     \
      (CUdeviceptr to, CUcontext in, CUdeviceptr from, CUcontext of, size_t bytes,                 \
       CUstream stream), (to, in, from, of, bytes, stream))                                        \
    X(cuMemcpyHtoA_v2, _ptds, 0, false, (void *to, size_t at, const void *from, size_t bytes),     \
      (to, at, from, bytes))                                                                       \
    X(cuMemcpyHtoAAsync_v2, _ptsz, stream, false,                                                  \
      (void *to, size_t at, const void *from, size_t bytes, CUstream stream),                      \
      (to, at, from, bytes, stream))                                                               \
    X(cuMemcpyAtoH_v2, _ptds, 0, false, (void *to, void *from, size_t at, size_t bytes),           \
      (to, from, at, bytes))                                                                       \
    X(cuMemcpyAtoHAsync_v2, _ptsz, stream, false,                                                  \
      (void *to, void *from, size_t at, size_t bytes, CUstream stream),                            \
      (to, from, at, bytes, stream))                                                               \
    X(cuMemcpyDtoA_v2, _ptds, 0, false, (void *to, size_t at, CUdeviceptr from, size_t bytes),     \
      (to, at, from, bytes))                                                                       \
    X(cuMemcpyAtoD_v2, _ptds, 0, false, (CUdeviceptr to, void *from, size_t at, size_t bytes),     \
      (to, from, at, bytes))                                                                       \
    X(cuMemcpyAtoA_v2, _ptds, 0, false,                                                            \
      (void *to, size_t to_at, void *from, size_t from_at, size_t bytes),                          \
      (to, to_at, from, from_at, bytes))                                                           \
    X(cuMemcpy2D_v2, _ptds, 0, false, (const void *copy), (copy))                                  \
    X(cuMemcpy2DAsync_v2, _ptsz, stream, false, (const void *copy, CUstream stream),               \
      (copy, stream))                                                                              \
    X(cuMemcpy2DUnaligned_v2, _ptds, 0, false, (const void *copy), (copy))                         \
    X(cuMemcpy3D_v2, _ptds, 0, false, (const void *copy), (copy))                                  \
    X(cuMemcpy3DAsync_v2, _ptsz, stream, false, (const void *copy, CUstream stream),               \
      (copy, stream))                                                                              \
    X(cuMemcpy3DPeer, _ptds, 0, false, (const void *copy), (copy))                                 \
    X(cuMemcpy3DPeerAsync, _ptsz, stream, false, (const void *copy, CUstream stream),              \
      (copy, stream))                                                                              \
    X(cuMemcpyBatchAsync, _ptsz, stream, false,                                                    \
      (void *to, void *from, void *sizes, size_t copies, void *hints, void *firsts,                \
       size_t hint_count, void *culprit, CUstream stream),                                         \
      (to, from, sizes, copies, hints, firsts, hint_count, culprit, stream))                       \
    X(cuMemcpyBatchAsync_v2, _ptsz, stream, false,                                                 \
      (void *to, void *from, void *sizes, size_t copies, void *hints, void *firsts,                \
       size_t hint_count, CUstream stream),                                                        \
      (to, from, sizes, copies, hints, firsts, hint_count, stream))                                \
    X(cuMemcpy3DBatchAsync, _ptsz, stream, false,                                                  \
      (size_t count, void *copies, void *culprit, unsigned long long flags, CUstream stream),      \
      (count, copies, culprit, flags, stream))                                                     \
    X(cuMemcpy3DBatchAsync_v2, _ptsz, stream, false,                                               \
      (size_t count, void *copies, unsigned long long flags, CUstream stream),                     \
      (count, copies, flags, stream))                                                              \
    X(cuMemsetD8_v2, _ptds, 0, true, (CUdeviceptr to, uint8_t value, size_t count),                \
      (to, value, count))                                                                          \
    X(cuMemsetD8Async, _ptsz, stream, true,                                                        \
      (CUdeviceptr to, uint8_t value, size_t count, CUstream stream), (to, value, count, stream))  \
    X(cuMemsetD2D8_v2, _ptds, 0, true,                                                             \
      (CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height),                  \
      (to, pitch, value, width, height))                                                           \
    X(cuMemsetD2D8Async, _ptsz, stream, true,                                                      \
      (CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height, CUstream stream), \
      (to, pitch, value, width, height, stream))                                                   \
    X(cuMemsetD16_v2, _ptds, 0, true, (CUdeviceptr to, uint16_t value, size_t count),              \
      (to, value, count))                                                                          \
    X(cuMemsetD16Async, _ptsz, stream, true,                                                       \
      (CUdeviceptr to, uint16_t value, size_t count, CUstream stream), (to, value, count, stream)) \
    X(cuMemsetD2D16_v2, _ptds, 0, true,                                                            \
      (CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t height),                 \
      (to, pitch, value, width, height))                                                           \
    X(cuMemsetD2D16Async, _ptsz, stream, true,                                                     \
      (CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t height,                  \
       CUstream stream), (to, pitch, value, width, height, stream))                                \
    X(cuMemsetD32_v2, _ptds, 0, true, (CUdeviceptr to, uint32_t value, size_t count),              \
      (to, value, count))                                                                          \
    X(cuMemsetD32Async, _ptsz, stream, true,                                                       \
      (CUdeviceptr to, uint32_t value, size_t count, CUstream stream), (to, value, count, stream)) \
    X(cuMemsetD2D32_v2, _ptds, 0, true,                                                            \
      (CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t height),                 \
      (to, pitch, value, width, height))                                                           \
    X(cuMemsetD2D32Async, _ptsz, stream, true,                                                     \
      (CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t height,                  \
       CUstream stream), (to, pitch, value, width, height, stream))                                \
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
