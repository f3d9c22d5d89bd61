#!/usr/bin/env python3
"""Checks that ktrace can be left on: memory and report time stay flat, counts stay exact, and every
report opens. The program runs on the fake CUDA driver, with numbered scopes, resets, forks,
short-lived threads and streams, and periodic reports. The exit status is 1 if a count is wrong or
a report does not open.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

CHECKS_PER_ROW = 6
INTERVAL_S = 2
HEADING = ("seconds    steps  threads  resident MiB  peak MiB  report KiB  report ms  its CPU ms"
           "  longest launch ms")

Json = dict[str, Any]


class Judge:
    """Opens reports, and keeps what was wrong with them."""

    def __init__(self, ktrace: Path) -> None:
        self.ktrace = ktrace
        self.opened: Counter[str] = Counter()
        self.faults: list[str] = []

    def open(self, kind: str, text: str) -> Json:
        done = subprocess.run([self.ktrace, "report", "/dev/stdin"], input=text, text=True,
                              capture_output=True)
        self.opened[kind] += 1
        if done.returncode:
            self.faults.append(f"a {kind} report does not open: {done.stderr.strip()}")
        report: Json = json.loads(text)
        return report

    def take(self, kind: str, path: Path) -> Json:
        report = self.open(kind, path.read_text())
        path.unlink()
        return report

    def compare(self, what: str, found: object, expected: object) -> None:
        if found != expected:
            self.faults.append(f"{what}: {found}, but the program has {expected}")

    def check_counts(self, report: Json, check: Json) -> None:
        rows = {row["name"]: row["calls"] for row in report["kernels"]}
        self.compare("tasks", rows.pop("request", 0), check["tasks"])
        by_number = {int(re.findall(r"\d+", name)[0]): calls for name, calls in rows.items()}
        self.compare("calls", by_number, dict(enumerate(check["calls"])))
        self.compare("frames", report["frames"]["calls"], check["frames"])
        for name in ("forward", "backward"):
            scopes = [scope for scope in report["scopes"] if scope["name"] == name]
            self.compare(f"entries of {name}", sum(scope["entries"] for scope in scopes),
                         check["frames"])
            self.compare(f"calls in {name}", sum(scope["calls"] for scope in scopes),
                         check["frames"] * len(check["calls"]) // 2)

    def watch(self, path: Path, stop: threading.Event) -> None:
        """Opens each periodic report, since it looks more often than they come."""
        last = ""
        while not stop.wait(INTERVAL_S / 4):
            if path.exists() and (text := path.read_text()) != last:
                self.open("periodic", last := text)


def memory_mib(pid: int) -> Json:
    status = Path(f"/proc/{pid}/status").read_text()
    return {key: int(kib) / 1024 for key, kib in re.findall(r"(VmRSS|VmHWM):\s*(\d+)", status)}


def print_row(seconds: float, checks: list[Json]) -> None:
    def middle(key: str) -> float:
        return float(median(check[key] for check in checks))

    last = checks[-1]
    print(f"{seconds:7.0f}  {last['steps']:7}  {last['requests']:7}  {middle('VmRSS'):12.1f}"
          f"  {last['VmHWM']:8.1f}  {middle('bytes') / 1024:10.0f}"
          f"  {middle('report_ns') / 1e6:9.1f}  {middle('report_cpu_ns') / 1e6:10.1f}"
          f"  {max(check['longest_launch_ns'] for check in checks) / 1e6:17.2f}", flush=True)


def follow(program: "subprocess.Popen[str]", folder: Path, judge: Judge, count: int,
           check_s: float) -> list[Json]:
    assert program.stdout
    checks: list[Json] = []
    print(HEADING, flush=True)
    while len(checks) < count and (line := program.stdout.readline()):
        path = folder / f"check-{len(checks) + 1}.json"
        checks.append(json.loads(line) | memory_mib(program.pid) | {"bytes": path.stat().st_size})
        judge.check_counts(judge.take("checked", path), checks[-1])
        if len(checks) % CHECKS_PER_ROW == 0:
            print_row(len(checks) * check_s, checks[-CHECKS_PER_ROW:])
    return checks


def soak(arguments: argparse.Namespace, folder: Path, judge: Judge) -> None:
    count = arguments.rows * CHECKS_PER_ROW
    check_s = arguments.seconds / count
    environment = os.environ | {
        "LD_PRELOAD": str(arguments.library or arguments.build / "libktrace.so"),
        "LD_LIBRARY_PATH": str(arguments.build / "tests/cuda/driver"),
        "KTRACE_OUTPUT": "process-%p.json", "KTRACE_INTERVAL": f"{INTERVAL_S}s",
        "KTRACE_QUIET": "1"}
    command = [arguments.build / "bench/workers/soak", str(count), str(round(1000 * check_s))]

    stop = threading.Event()
    with subprocess.Popen(command, cwd=folder, env=environment, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as program:
        own_report = folder / f"process-{program.pid}.json"
        watcher = threading.Thread(target=judge.watch, args=(own_report, stop), daemon=True)
        watcher.start()
        checks = follow(program, folder, judge, count, check_s)
    stop.set()
    watcher.join()
    if program.returncode:
        raise SystemExit(f"the program failed with status {program.returncode}")

    judge.check_counts(judge.take("last", own_report), checks[-1])
    for path in folder.glob("raced-*.json"):
        judge.take("raced", path)
    for path in folder.glob("process-*.json"):
        rows = {row["name"]: row["calls"] for row in judge.take("child", path)["kernels"]}
        judge.compare("a child's rows", rows, {"child": 1})
    judge.compare("reports of children", judge.opened["child"], checks[-1]["forks"])
    print(f"\nThe program used {checks[-1]['cpu_ns'] / 1e9 / arguments.seconds:.2f} of a core.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("-s", "--seconds", type=float, default=600, help="default: %(default)s")
    parser.add_argument("--rows", type=int, default=10, help="of the table (default: %(default)s)")
    parser.add_argument("--build", type=lambda text: Path(text).resolve(),
                        default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--library", help="what to preload, in place of the build's library")
    arguments = parser.parse_args()
    if not (0 < arguments.seconds < 1e7 and arguments.rows > 0):
        parser.error("the seconds and the rows must be above 0")
    if not (arguments.build / "bench/workers/soak").exists():
        parser.error(f"{arguments.build} was not built with -Dtests=true")

    judge = Judge(arguments.build / "ktrace")
    with tempfile.TemporaryDirectory() as name:
        soak(arguments, Path(name), judge)
    print("Reports opened:", ", ".join(f"{count} {kind}" for kind, count in judge.opened.items()))
    print("\n".join(judge.faults) or "Every count was exact, and every report opened.")
    return int(bool(judge.faults))


if __name__ == "__main__":
    sys.exit(main())
