"""A process's first launch, apart from its set-up.

ktrace measures its timers at the first launch, and needs the GPU to itself for that. So workers
open CUDA side by side, launch once in turn, and only then warm up side by side.
"""

import ctypes
from ctypes import byref, c_int, c_void_p

KERNEL = b""".version 6.0
.target sm_50
.address_size 64
.visible .entry bench_first_launch()
{
    ret;
}
"""

function = c_void_p()


def call(name: str, *arguments: object) -> None:
    if status := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise RuntimeError(f"{name} gave CUDA error {status}")


def open_cuda() -> None:
    """Makes the primary context current: it is the one that the frameworks will use."""
    device, context, module = c_int(), c_void_p(), c_void_p()
    call("cuInit", 0)
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)
    call("cuModuleLoadData", byref(module), KERNEL)
    call("cuModuleGetFunction", byref(function), module, b"bench_first_launch")


def launch_once() -> None:
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    call("cuCtxSynchronize")


FUNCTIONS = {"open_cuda": open_cuda, "launch_once": launch_once}
