"""Makes reports from lists of durations, and runs the ktrace command on them."""

import json
import os
import re
import select
import subprocess
import time
from collections import Counter

import harness

COMMANDS = ["run", "report", "diff", "merge", "top", "doctor"]
EDGES = harness.BUILD / "examples/vulkan/edges"
EDGES_SHADERS = {"grayscale", "median", "blur", "sobel", "threshold"}


def statistics(durations, weight=1):
    """Each reading stands for `weight` calls."""
    readings = [round(duration) for duration in durations]
    count, mean = len(readings), sum(readings) / len(readings)
    squares = sum((reading - mean) ** 2 for reading in readings)
    return {
        "calls": count * weight,
        "timed": count,
        "total_ns": sum(readings) * weight,
        "total_variance": squares * weight * (weight - 1),
        "min_ns": min(readings),
        "max_ns": max(readings),
        "first_ns": readings[0],
        "last_ns": readings[-1],
        "readings": [count * weight, mean, squares * weight],
        "histogram": [x for ns, n in sorted(Counter(readings).items()) for x in (ns, n * weight)],
    }


def kernel(name, durations, weight=1, **fields):
    """`durations` is a list, or a dictionary from a grid's width to a list."""
    shapes = durations if isinstance(durations, dict) else {1: durations}
    return {
        "name": name,
        "api": "cuda",
        "device": 0,
        **statistics([duration for shape in shapes.values() for duration in shape], weight),
        "shapes": [
            {"grid": [width, 1, 1], "block": [64, 1, 1], **statistics(shape, weight)}
            for width, shape in shapes.items()
        ],
        **fields,
    }


def untimed(name, calls):
    return {"name": name, "api": "cuda", "device": 0, "calls": calls, "timed": 0}


def save(path, kernels, devices=("Test GPU",), offset_ns=0, members=None, **process):
    report = {
        "format": 1,
        "process": {"program": "app", "host": "node", "pid": 7, "elapsed_ns": 1e9} | process,
        "devices": [{"api": "cuda", "name": name, "offset_ns": offset_ns} for name in devices],
        "kernels": kernels,
        "notes": [],
    } | (members or {})
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(".draft")
    draft.write_text(json.dumps(report))
    draft.replace(path)
    return path


def ktrace(folder, *words, status=0, **environment):
    return harness.run([harness.KTRACE, *words], folder, profiled=False, status=status,
                       **environment)


def profile(folder, *words, command=harness.KTRACE, status=0, **environment):
    """`ktrace run`, with a sanitizer's runtime first if the build has one."""
    environment = {"LD_PRELOAD": harness.preload() or None} | environment
    return harness.run([command, "run", *words], folder, profiled=False, status=status,
                       **environment)


def flags_in_help(folder, command):
    options = ktrace(folder, command, "--help").stdout.split("Options:")[1].split("Examples:")[0]
    return re.findall(r"^  (?:-\w, |    )(--[\w-]+)", options, re.MULTILINE)


def blocks_in(page, language="sh"):
    text = (harness.ROOT / "docs" / page).read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def wait_for(condition, seconds=120):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return result


class Terminal:
    """A process on a pseudo-terminal."""

    def __init__(self, command, folder, **environment):
        self.master, self.slave = os.openpty()
        self.output = ""
        self.process = subprocess.Popen(
            [str(word) for word in command], cwd=folder, stdin=self.slave, stdout=self.slave,
            stderr=self.slave,
            env=harness.clean_environment(**{"TERM": "xterm", "NO_COLOR": None} | environment))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.output += os.read(self.master, 1 << 16).decode(errors="replace")
        return self.output

    def type(self, keys):
        os.write(self.master, keys.encode())

    def expect(self, pattern):
        return wait_for(lambda: re.search(pattern, self.read()))

    def finish(self):
        wait_for(lambda: (self.read(), self.process.poll())[1] is not None)
        self.read()
        return self.process.returncode
