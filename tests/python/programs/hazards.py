"""hazards.py NAME: something that a reader of frames could trip on."""

import atexit
import gc
import importlib
import os
import sys
import threading
import time

import cuda


def nested(depth):
    return nested(depth - 1) if depth else cuda.launch("daemon", 1)


def ending():
    """Daemon threads launch until the interpreter ends, and so does the main one."""
    def spin(started):
        cuda.enter()
        nested(100)
        started.set()
        while True:
            nested(100)

    tasks = []

    class Late:
        def __del__(self, launch=cuda.driver.cuLaunchKernel, kernel=cuda.kernel("late"),
                    parameters=cuda.parameters(1), exists=os.access):
            launch(kernel, 1, 1, 1, 1, 1, 1, 0, None, parameters, None)
            # CPython itself can crash if a daemon still waits for the GIL when the interpreter is
            # freed. Their frames are gone by now, so waiting for them hides nothing.
            for task in tasks:
                while exists(task, 0):
                    pass

    # 3.9 hangs by itself if a daemon asks for the GIL and then exits (CPython's issue 96387).
    sys.setswitchinterval(1000)
    # The daemons' frames keep this module's globals alive for good, but those of sys are cleared.
    sys.late = Late()
    atexit.register(cuda.launch, "at_exit")
    cuda.kernel("at_exit"), cuda.kernel("daemon")
    for _ in range(2):
        started = threading.Event()
        daemon = threading.Thread(target=spin, args=[started], daemon=True)
        daemon.start()
        started.wait()
        # Later versions leave such a thread asleep.
        if sys.version_info < (3, 13):
            tasks.append(f"/proc/self/task/{daemon.native_id}")


def subinterpreter():
    module = importlib.import_module(
        "_interpreters" if sys.version_info >= (3, 13) else "_xxsubinterpreters"
    )
    if sys.version_info >= (3, 13):
        interpreter = module.create("legacy")
    else:
        interpreter = module.create(isolated=False)
    failure = module.run_string(interpreter, "import cuda; cuda.launch('inside')")
    assert not failure, failure
    module.destroy(interpreter)
    cuda.launch("outside")  # outside


def alternating():
    """Each launch finds other frames than the last did, at the same addresses or at freed ones."""
    import torch
    import torch.autograd

    def deep(depth):
        return deep(depth - 1) if depth else cuda.launch("deep")  # deep

    def turns():
        cuda.enter()
        for _ in range(5):
            deep(200)
            cuda.launch("shallow")  # shallow
            torch.autograd.backward([("mm", "first", 1)] * 2)  # first
            torch.autograd.backward([("mm", "second", 1)] * 2)  # second

    thread = threading.Thread(target=turns)
    thread.start()
    thread.join()
    turns()

    for name in ("Early", "Later"):
        type(name, (torch.Dense,), {})()()
        gc.collect()


def generated():
    for number in range(5000):
        exec(compile("cuda.launch('generated', 1)", f"<eval_with_key>.{number}", "exec"))
        cuda.wait()
    cuda.launch("afterwards")  # afterwards


def loader():
    for _ in range(12):
        cuda.launch("step", 100)
        cuda.wait()
        time.sleep(0.04)  # sleep


def forked():
    cuda.launch("parent")  # parent
    cuda.wait()
    if not os.fork():
        os._exit(0)
    assert os.wait()[1] == 0
    cuda.launch("parent_again")  # parent_again


for name in sys.argv[1:]:
    globals()[name]()
