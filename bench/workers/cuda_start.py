"""A process's context and first launch, apart from its set-up.

ktrace measures its timers then, and needs the GPU to itself for that. So workers start the driver
side by side, make their contexts in turn, and only then warm up side by side.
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


def call(name: str, *arguments: object) -> None:
    if status := getattr(ctypes.CDLL("libcuda.so.1"), name)(*arguments):
        raise RuntimeError(f"{name} gave CUDA error {status}")


def start_driver() -> None:
    call("cuInit", 0)


def open_cuda() -> None:
    """Makes the primary context current: it is the one that the frameworks will use."""
    device, context = c_int(), c_void_p()
    start_driver()
    call("cuDeviceGet", byref(device), 0)
    call("cuDevicePrimaryCtxRetain", byref(context), device)
    call("cuCtxSetCurrent", context)


def launch_once() -> None:
    module, function = c_void_p(), c_void_p()
    call("cuModuleLoadData", byref(module), KERNEL)
    call("cuModuleGetFunction", byref(function), module, b"bench_first_launch")
    call("cuLaunchKernel", function, 1, 1, 1, 1, 1, 1, 0, None, None, None)
    call("cuCtxSynchronize")


FUNCTIONS = {function.__name__: function for function in (start_driver, open_cuda, launch_once)}
