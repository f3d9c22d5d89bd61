"""One kernel from several lines, of which one traps: directly, or in a graph."""

import ctypes
import sys

import cuda

TRAP = (ctypes.POINTER(ctypes.c_uint64) * 1)((ctypes.c_uint64 * 9)(0, 0, 10_000_000, 1))


def work(stream=None):
    for _ in range(20):
        cuda.launch("gather", stream=stream)
    cuda.call("cuLaunchKernel", kernel, 1, 1, 1, 1, 1, 1, 0, stream, TRAP, None)  # culprit
    for _ in range(20):
        cuda.launch("gather", stream=stream)


kernel = cuda.kernel("gather")
if sys.argv[1] == "graph":
    cuda.capture(work)()
else:
    work()
cuda.wait()
