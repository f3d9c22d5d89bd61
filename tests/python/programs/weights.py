"""Loads weights, and then a batch in each step, all from pageable memory."""

import ctypes

import cuda

HOST = ctypes.create_string_buffer(16 << 20)
DEVICE = cuda.make("cuMemAlloc_v2", ctypes.c_uint64(len(HOST)))

for layer in range(60):
    cuda.call("cuMemcpyHtoD_v2", DEVICE, HOST, ctypes.c_uint64((1 + layer % 3) << 20))  # weights
for _ in range(30):
    cuda.call("cuMemcpyHtoD_v2", DEVICE, HOST, ctypes.c_uint64(16 << 20))  # batch
    cuda.launch("forward", 3000)
    cuda.launch("backward", 5000)
    cuda.wait()
