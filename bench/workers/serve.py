"""Makes a Python workload a worker, as serve.h describes: `serve.py FILE NAME [MODULE...]`.

FILE has APPS[NAME], which sets the workload up and returns its step. At once, the modules are
imported and PREPARE[NAME] is called if there is one. Set-up waits for the first count of steps,
which may be 0, so that the GPU is left alone until then. Scripts may also call the functions of
cuda_start.py.
"""

import ctypes
import functools
import importlib
import os
import runpy
import socket
import sys
import time
from collections.abc import Callable

import cuda_start


def run_steps(step: Callable[[], float], count: int) -> str:
    result = 0.0
    cpu, wall = time.thread_time(), time.perf_counter()
    for _ in range(count):
        result = step()
    return f"{time.perf_counter() - wall} {time.thread_time() - cpu} {result}\n"


def main(file: str, name: str, *modules: str) -> None:
    for module in modules:
        importlib.import_module(module)
    workloads = runpy.run_path(file)
    if prepare := workloads.get("PREPARE", {}).get(name):
        prepare()
    get_step = functools.cache(workloads["APPS"][name])
    process = ctypes.CDLL(None)

    with socket.socket(socket.AF_UNIX) as channel:
        channel.connect(os.environ["BENCH_SOCKET"])
        for script in channel.makefile(encoding="utf-8"):
            answer = ""
            for word in script.rstrip("\n").split("\t"):
                if word.isdigit():
                    answer += run_steps(get_step(), int(word))
                elif word in cuda_start.FUNCTIONS:
                    cuda_start.FUNCTIONS[word]()
                else:
                    function, *text = word.split("=", 1)
                    getattr(process, function)(*map(os.fsencode, text))
            channel.sendall(f"{answer}done\n".encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
