/* The driver's functions that copy or fill memory. A test checks them against cuda.h. */
#pragma once

#include "backend/cuda/abi.h"

/* Each entry is X(symbol, suffix, stream, parameters, arguments, what it moves). The symbol with
 * the suffix is the form in which stream 0 is the thread's own, and the synchronous ones have
 * _ptds. interpose/cuda/copy_hooks.c defines the macros of the last column. */
/* clang-format off */
#define KT_COPY_COMMANDS(X)                                                                        \
    X(cuMemcpy, _ptds, 0, (CUdeviceptr to, CUdeviceptr from, size_t bytes), (to, from, bytes),     \
      COPY(KT_UNIFIED(to), KT_UNIFIED(from)))                                                      \
    X(cuMemcpyAsync, _ptsz, stream,                                                                \
      (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream), COPY(KT_UNIFIED(to), KT_UNIFIED(from)))                           \
    X(cuMemcpyHtoD_v2, _ptds, 0, (CUdeviceptr to, const void *from, size_t bytes),                 \
      (to, from, bytes), COPY(KT_DEVICE(to), KT_HOST(from)))                                       \
    X(cuMemcpyHtoDAsync_v2, _ptsz, stream,                                                         \
      (CUdeviceptr to, const void *from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream), COPY(KT_DEVICE(to), KT_HOST(from)))                               \
    X(cuMemcpyDtoH_v2, _ptds, 0, (void *to, CUdeviceptr from, size_t bytes), (to, from, bytes),    \
      COPY(KT_HOST(to), KT_DEVICE(from)))                                                          \
    X(cuMemcpyDtoHAsync_v2, _ptsz, stream,                                                         \
      (void *to, CUdeviceptr from, size_t bytes, CUstream stream), (to, from, bytes, stream),      \
      COPY(KT_HOST(to), KT_DEVICE(from)))                                                          \
    X(cuMemcpyDtoD_v2, _ptds, 0, (CUdeviceptr to, CUdeviceptr from, size_t bytes),                 \
      (to, from, bytes), COPY(KT_DEVICE(to), KT_DEVICE(from)))                                     \
    X(cuMemcpyDtoDAsync_v2, _ptsz, stream,                                                         \
      (CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream),                           \
      (to, from, bytes, stream), COPY(KT_DEVICE(to), KT_DEVICE(from)))                             \
    X(cuMemcpyPeer, _ptds, 0,                                                                      \
      (CUdeviceptr to, CUcontext in, CUdeviceptr from, CUcontext of, size_t bytes),                \
      (to, in, from, of, bytes), COPY(KT_DEVICE(to), KT_DEVICE(from)))                             \
    X(cuMemcpyPeerAsync, _ptsz, stream,                                                            \
      (CUdeviceptr to, CUcontext in, CUdeviceptr from, CUcontext of, size_t bytes,                 \
       CUstream stream), (to, in, from, of, bytes, stream), COPY(KT_DEVICE(to), KT_DEVICE(from)))  \
    X(cuMemcpyHtoA_v2, _ptds, 0, (void *to, size_t at, const void *from, size_t bytes),            \
      (to, at, from, bytes), COPY(KT_ARRAY, KT_HOST(from)))                                        \
    X(cuMemcpyHtoAAsync_v2, _ptsz, stream,                                                         \
      (void *to, size_t at, const void *from, size_t bytes, CUstream stream),                      \
      (to, at, from, bytes, stream), COPY(KT_ARRAY, KT_HOST(from)))                                \
    X(cuMemcpyAtoH_v2, _ptds, 0, (void *to, void *from, size_t at, size_t bytes),                  \
      (to, from, at, bytes), COPY(KT_HOST(to), KT_ARRAY))                                          \
    X(cuMemcpyAtoHAsync_v2, _ptsz, stream,                                                         \
      (void *to, void *from, size_t at, size_t bytes, CUstream stream),                            \
      (to, from, at, bytes, stream), COPY(KT_HOST(to), KT_ARRAY))                                  \
    X(cuMemcpyDtoA_v2, _ptds, 0, (void *to, size_t at, CUdeviceptr from, size_t bytes),            \
      (to, at, from, bytes), COPY(KT_ARRAY, KT_DEVICE(from)))                                      \
    X(cuMemcpyAtoD_v2, _ptds, 0, (CUdeviceptr to, void *from, size_t at, size_t bytes),            \
      (to, from, at, bytes), COPY(KT_DEVICE(to), KT_ARRAY))                                        \
    X(cuMemcpyAtoA_v2, _ptds, 0,                                                                   \
      (void *to, size_t to_at, void *from, size_t from_at, size_t bytes),                          \
      (to, to_at, from, from_at, bytes), COPY(KT_ARRAY, KT_ARRAY))                                 \
    X(cuMemcpy2D_v2, _ptds, 0, (const CUDA_MEMCPY2D *copy), (copy), ONE(kt_transfer_2d(copy)))     \
    X(cuMemcpy2DAsync_v2, _ptsz, stream, (const CUDA_MEMCPY2D *copy, CUstream stream),             \
      (copy, stream), ONE(kt_transfer_2d(copy)))                                                   \
    X(cuMemcpy2DUnaligned_v2, _ptds, 0, (const CUDA_MEMCPY2D *copy), (copy),                       \
      ONE(kt_transfer_2d(copy)))                                                                   \
    X(cuMemcpy3D_v2, _ptds, 0, (const CUDA_MEMCPY3D *copy), (copy), ONE(kt_transfer_3d(copy)))     \
    X(cuMemcpy3DAsync_v2, _ptsz, stream, (const CUDA_MEMCPY3D *copy, CUstream stream),             \
      (copy, stream), ONE(kt_transfer_3d(copy)))                                                   \
    X(cuMemcpy3DPeer, _ptds, 0, (const CUDA_MEMCPY3D_PEER *copy), (copy),                          \
      ONE(kt_transfer_3d_peer(copy)))                                                              \
    X(cuMemcpy3DPeerAsync, _ptsz, stream, (const CUDA_MEMCPY3D_PEER *copy, CUstream stream),       \
      (copy, stream), ONE(kt_transfer_3d_peer(copy)))                                              \
    X(cuMemcpyBatchAsync, _ptsz, stream,                                                           \
      (CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, void *hints,               \
       void *firsts, size_t hint_count, void *culprit, CUstream stream),                           \
      (to, from, sizes, count, hints, firsts, hint_count, culprit, stream),                        \
      BATCH(kt_batch_add_copies, to, from, sizes, count))                                          \
    X(cuMemcpyBatchAsync_v2, _ptsz, stream,                                                        \
      (CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, void *hints,               \
       void *firsts, size_t hint_count, CUstream stream),                                          \
      (to, from, sizes, count, hints, firsts, hint_count, stream),                                 \
      BATCH(kt_batch_add_copies, to, from, sizes, count))                                          \
    X(cuMemcpy3DBatchAsync, _ptsz, stream,                                                         \
      (size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, void *culprit, unsigned long long flags,      \
       CUstream stream), (count, copies, culprit, flags, stream),                                  \
      BATCH(kt_batch_add_3d, copies, count))                                                       \
    X(cuMemcpy3DBatchAsync_v2, _ptsz, stream,                                                      \
      (size_t count, CUDA_MEMCPY3D_BATCH_OP *copies, unsigned long long flags, CUstream stream),   \
      (count, copies, flags, stream), BATCH(kt_batch_add_3d, copies, count))                       \
    X(cuMemsetD8_v2, _ptds, 0, (CUdeviceptr to, uint8_t value, size_t count), (to, value, count),  \
      FILL(count))                                                                                 \
    X(cuMemsetD8Async, _ptsz, stream,                                                              \
      (CUdeviceptr to, uint8_t value, size_t count, CUstream stream), (to, value, count, stream),  \
      FILL(count))                                                                                 \
    X(cuMemsetD2D8_v2, _ptds, 0,                                                                   \
      (CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height),                  \
      (to, pitch, value, width, height), FILL(width * height))                                     \
    X(cuMemsetD2D8Async, _ptsz, stream,                                                            \
      (CUdeviceptr to, size_t pitch, uint8_t value, size_t width, size_t height, CUstream stream), \
      (to, pitch, value, width, height, stream), FILL(width * height))                             \
    X(cuMemsetD16_v2, _ptds, 0, (CUdeviceptr to, uint16_t value, size_t count),                    \
      (to, value, count), FILL(count))                                                             \
    X(cuMemsetD16Async, _ptsz, stream,                                                             \
      (CUdeviceptr to, uint16_t value, size_t count, CUstream stream), (to, value, count, stream), \
      FILL(count))                                                                                 \
    X(cuMemsetD2D16_v2, _ptds, 0,                                                                  \
      (CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t height),                 \
      (to, pitch, value, width, height), FILL(width * height))                                     \
    X(cuMemsetD2D16Async, _ptsz, stream,                                                           \
      (CUdeviceptr to, size_t pitch, uint16_t value, size_t width, size_t height,                  \
       CUstream stream), (to, pitch, value, width, height, stream), FILL(width * height))          \
    X(cuMemsetD32_v2, _ptds, 0, (CUdeviceptr to, uint32_t value, size_t count),                    \
      (to, value, count), FILL(count))                                                             \
    X(cuMemsetD32Async, _ptsz, stream,                                                             \
      (CUdeviceptr to, uint32_t value, size_t count, CUstream stream), (to, value, count, stream), \
      FILL(count))                                                                                 \
    X(cuMemsetD2D32_v2, _ptds, 0,                                                                  \
      (CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t height),                 \
      (to, pitch, value, width, height), FILL(width * height))                                     \
    X(cuMemsetD2D32Async, _ptsz, stream,                                                           \
      (CUdeviceptr to, size_t pitch, uint32_t value, size_t width, size_t height,                  \
       CUstream stream), (to, pitch, value, width, height, stream), FILL(width * height))
/* clang-format on */
