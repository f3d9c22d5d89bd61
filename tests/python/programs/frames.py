"""Launches each kernel from the line that ends in its name, in each kind of frame."""

import contextlib
import os
import sys
import threading

import cuda
from cuda import launch

SECRET = "the value of a variable"


def run(source, path):
    exec(compile(source, path, "exec"), {"launch": launch})  # in_string


def generator():
    yield
    launch("in_generator")  # in_generator


async def coroutine():
    launch("in_coroutine")  # in_coroutine


class Made:
    def __init__(self):
        launch("in_init")  # in_init


class Block:
    def forward(self, secret):
        launch("in_forward")  # in_forward


class Wide(Block):
    def __call__(self):
        launch("in_call")  # in_call
        self.forward(SECRET)


class Captured:
    def forward(self):
        launch("in_cell")  # in_cell
        return lambda: self


def forward(context):
    launch("in_function")  # in_function


def größe_名前():
    launch("in_unicode")  # in_unicode


def compiled():
    def torch_dynamo_resume_in_step_at_7():
        launch("in_resumed")  # in_resumed

    torch_dynamo_resume_in_step_at_7()


def recurse(depth):
    return recurse(depth - 1) if depth else launch("in_recursion")  # in_recursion


def jumps():
    for count in range(3):
        try:
            if count == 1:
                raise ValueError(
                    count,
                )
        except ValueError:
            launch("in_handler")  # in_handler
        finally:
            with contextlib.nullcontext():
                launch("in_finally")  # in_finally


def threaded():
    cuda.enter()
    for _ in range(20):
        launch("in_thread")  # in_thread
    Wide()()


def captured(stream):
    launch("in_graph", 10, stream)  # in_graph
    launch("in_graph_too", 10, stream)  # in_graph_too


launch("in_module")  # in_module
cuda.upload(1)  # in_copy
list(generator())
with contextlib.suppress(StopIteration):
    coroutine().send(None)
# Often enough for the interpreter to specialize the call.
for _ in range(100):
    Made()
    cuda.wait()
Wide()()
Captured().forward()
forward(Wide())
größe_名前()
compiled()
recurse(400)
jumps()
thread = threading.Thread(target=threaded)
thread.start()
thread.join()

cuda.kernel("in_graph"), cuda.kernel("in_graph_too")
replay = cuda.capture(captured)
for _ in range(3):
    replay()
    cuda.wait()

run("launch('in_string')", "<string>")
run("launch('in_fx')", "<eval_with_key>.3")
run("launch('in_inductor')", "/cache/ab/c" + "a2" * 25 + "b.py")
run("launch('in_stdlib')", os.__file__)
run("launch('in_package')", "/usr/lib/python3/dist-packages/a/b.py")
run("\n" * 700 + "launch('far_down')", "/my/encoder/model.py")
run("launch('namesake')", "/my/decoder/model.py")
# Each of these is likely to get the addresses of the one before.
for number in range(20):
    run("\n" * (number % 2) + "launch('reused')", f"/my/made{number // 2:02}.py")
cuda.wait()
print("gil", getattr(sys, "_is_gil_enabled", lambda: True)())
