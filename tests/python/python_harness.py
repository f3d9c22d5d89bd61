"""Runs the programs in programs/ on the fake driver or, with TEST_REAL_GPU=1, on a GPU."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

import conda
import harness
import pytest

PROGRAMS = Path(__file__).parent / "programs"
BUILT = harness.BUILD / "tests" / "python"
CUDA = harness.BUILD / "tests" / "cuda"
VERSIONS = ["3.9", "3.10", "3.11", "3.12", "3.13", "3.13t", "3.14", "3.14t"]


def interpreter(version):
    """The command for "system", or for conda-forge's build, which may end in "-shared"."""
    if version == "system":
        return [sys.executable]
    if harness.RUNTIME:
        pytest.skip("under a sanitizer, only the system's Python is tried")
    number = version.removesuffix("-shared")
    package = "python-freethreading" if number.endswith("t") else "python"
    folder = conda.environment(f"python-{number}", f"{package}={number.rstrip('t')}")
    python = folder / "bin" / "python"
    if number == version:
        return [python]
    return [BUILT / "embed", folder / "lib" / f"libpython{number}.so", python]


def environment(virtual_clock=True):
    variables = {
        "PYTHONPATH": PROGRAMS / "site-packages",
        "TORCH_LIBRARY": BUILT / "libtorch_cpu.so",
        "KTRACE_BUDGET": "all",
    }
    if not harness.REAL_GPU:
        variables["LD_LIBRARY_PATH"] = CUDA / "driver"
    if virtual_clock and not harness.REAL_GPU:
        clock = CUDA / "clock" / "libvirtual_clock.so"
        variables["LD_PRELOAD"] = f"{clock}:{harness.preload(harness.LIBRARY)}"
    return variables


def run(program, folder, version="system", virtual_clock=True, **variables):
    name, *arguments = program.split()
    command = [*interpreter(version), PROGRAMS / name, *arguments]
    return harness.run(command, folder, **environment(virtual_clock) | variables)


def unchecked_report(done):
    """Checking the schema would take longer than the run, and other tests do it."""
    [path] = done.folder.glob("ktrace-*.json")
    return json.loads(path.read_text(encoding="utf-8"))


def marked_lines(name):
    """Each word that a line of the program ends in, as a comment, with that line."""
    lines = enumerate((PROGRAMS / name).read_text(encoding="utf-8").splitlines(), 1)
    marks = ((re.search(r"\S  # (\w+)$", text), number) for number, text in lines)
    return {mark[1]: f"{name}:{number}" for mark, number in marks if mark}


def owners(report, kernel, *fields):
    """The kernel's time in microseconds, by that field of its origins, or by those."""
    totals = Counter()
    for row in report["kernels"] + report["operations"]:
        for part in row.get("origins", []) if row["name"] == kernel else []:
            values = tuple(report["origins"][part["origin"]][field] for field in fields)
            totals[values if len(values) > 1 else values[0]] += (part["total_ns"] or 0) / 1000
    return dict(totals)
