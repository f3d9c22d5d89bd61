"""Workloads for the fake CUDA driver, which tell the fake CUPTI what they launch."""

import ctypes
import os
import sys
from ctypes import byref, c_void_p

from cuda_start import call, open_cuda

KERNELS = {b"short_kernel": 10_000, b"long_kernel": 90_000}
HEAD = b".version 6.0\n.target sm_50\n.address_size 64\n"
ENTRY = b".visible .entry %b(.param .align 8 .b8 job[56]) { ret; }\n"

process = ctypes.CDLL(None)
if "CUDA_INJECTION64_PATH" in os.environ:
    process.InitializeInjection()


def make_step(extra_calls=0, result=1.0, slow_start_ns=0):
    open_cuda()
    module, functions = c_void_p(), {name: c_void_p() for name in KERNELS}
    call("cuModuleLoadData", byref(module), HEAD + b"".join(ENTRY % name for name in KERNELS))
    for name, function in functions.items():
        call("cuModuleGetFunction", byref(function), module, name)

    unseen_ns = [slow_start_ns]  # Only CUPTI sees this, in the first launch.

    def step():
        for name, duration_ns in KERNELS.items():
            job = (ctypes.c_uint64 * 7)(0, 0, duration_ns)
            arguments = (c_void_p * 1)(ctypes.addressof(job))
            call("cuLaunchKernel", functions[name], 1, 1, 1, 1, 1, 1, 0, None, arguments, None)
            for _ in range(1 + extra_calls if hasattr(process, "fake_cupti_saw") else 0):
                process.fake_cupti_saw(name, duration_ns + unseen_ns[0])
                unseen_ns[0] = 0
        call("cuCtxSynchronize")
        return result

    return step


def copying(cuptis_bytes=4096):
    """For CUPTI, the copy runs beside the kernels, and a gap of 5 us comes before the fill."""
    launch = make_step()
    memory, host = ctypes.c_uint64(), ctypes.create_string_buffer(4096)
    call("cuMemAlloc_v2", byref(memory), ctypes.c_size_t(4096))

    def step():
        call("cuMemsetD32Async", memory, 0, ctypes.c_size_t(256), None)
        process.fake_cupti_saw_fill(1024, 5000)
        call("cuMemcpyDtoH_v2", host, memory, ctypes.c_size_t(4096))
        process.fake_cupti_saw_copy(cuptis_bytes, 20_000)
        return launch()

    return step


def tuner():
    """Prints as the programs of bench/disturbance do. Only the budget "all" disturbs it."""
    step = make_step()
    disturbed = os.environ.get("KTRACE_BUDGET") == "all"
    print("winner", "fused" if disturbed else "split")
    print("step_ms", 4.2 if disturbed else 2.1, flush=True)
    return step


def crash():
    raise SystemExit("out of memory")


APPS = {
    "steady": make_step,
    "miscounted": lambda: make_step(extra_calls=1),
    "changed": lambda: make_step(result=float("KTRACE_BUDGET" in os.environ)),
    "slow_start": lambda: make_step(slow_start_ns=2_000_000_000),
    "copying": copying,
    "missized": lambda: copying(cuptis_bytes=4097),
    "tuner": tuner,
    "crash": crash,
}

if __name__ == "__main__":
    APPS[sys.argv[1]]()()
