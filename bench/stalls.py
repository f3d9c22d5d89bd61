#!/usr/bin/env python3
"""Measures how long a launch can wait while a report is made of large tables, or they are reset.

Every launch is timed, so each changes a row that the report reads. A thread that only spins for as
long shows what the machine and the fake driver alone do to a launch.
"""

import argparse
import os
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    sizes = {"threads": 64, "kernels": 5000, "shapes": 8, "scopes": 6, "rounds": 5}
    for name, default in sizes.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    parser.add_argument("--build", type=lambda text: Path(text).resolve(),
                        default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--library", help="what to preload, in place of the build's library")
    arguments = parser.parse_args()
    numbers = [getattr(arguments, name) for name in sizes]
    if min(numbers) < 1:
        parser.error("every number must be above 0")
    if not (arguments.build / "bench/workers/stalls").exists():
        parser.error(f"{arguments.build} was not built with -Dtests=true")

    environment = os.environ | {
        "LD_PRELOAD": str(arguments.library or arguments.build / "libktrace.so"),
        "LD_LIBRARY_PATH": str(arguments.build / "tests/cuda/driver"),
        "KTRACE_OUTPUT": "report.json", "KTRACE_BUDGET": "all", "KTRACE_INTERVAL": "0",
        "KTRACE_QUIET": "1"}
    with tempfile.TemporaryDirectory() as folder:
        lines = subprocess.check_output(
            [arguments.build / "bench/workers/stalls", *map(str, numbers)], cwd=folder,
            env=environment, text=True).splitlines()

    rounds = defaultdict(list)
    for name, took_ns, longest_ns in map(str.split, lines):
        rounds[name].append((int(took_ns) / 1e6, int(longest_ns) / 1e6))
    print("during   takes ms  longest launch of each round, ms")
    for name, figures in rounds.items():
        longest = "  ".join(f"{ms:.2f}" for _, ms in figures)
        print(f"{name:6}  {median(ms for ms, _ in figures):9.0f}  {longest}")


if __name__ == "__main__":
    main()
