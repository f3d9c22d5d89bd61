"""Counts the false alarms and the misses of both gates of `ktrace diff`, each at 10%.

A trial is three runs of bench/mix: 50 steps, 80 of the same, and 80 in which every kernel does
enough extra work to take 20% longer.
"""

import contextlib
import json
import select
import statistics
import subprocess
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from . import tools
from .programs import Program
from .session import Session, Table, shown
from .worker import Failure

WORKLOADS = ("mix-cuda", "mix-vulkan", "mix-fake")
# As in mix/mix.h. Each name ends in the time that its kernel is tuned to take.
KERNELS = ["compute_5us", "memory_20us", "compute_50us", "memory_150us", "memory_500us",
           "compute_1000us"]
SLOWDOWN = 0.2
TRIALS = 20
STEPS_BEFORE, STEPS_AFTER, PILOT_STEPS = 50, 80, 20
PILOT_RUNS = 3
# Past a cache's size, time grows much faster than work, and full corrections would overshoot.
DAMPING = 0.7
# Opening a device takes longer than a run, so this many processes do it together.
AT_ONCE = 12

Work = dict[str, float]
Run = tuple[str, int, Work]  # Its name, its steps, and each kernel's work.


def nominal_ns(kernel: str) -> float:
    return 1000 * float(kernel.split("_")[1].removesuffix("us"))


@dataclass
class Mix:
    session: Session
    program: Program
    tool: tools.Tool

    def start(self, stem: Path, steps: int, work: Work) -> "subprocess.Popen[bytes]":
        # Small kernels run more often, so that each has a share that matters.
        sizes = [f"{max(1, round(work[kernel]))}:{max(1, round(150e3 / nominal_ns(kernel)))}"
                 for kernel in KERNELS]
        program = replace(self.program, arguments=(*self.program.arguments, str(steps), *sizes))
        return subprocess.Popen(program.command(self.tool, stem), stdin=subprocess.PIPE,
                                stdout=subprocess.PIPE)

    def run_batch(self, runs: list[Run]) -> list[Path]:
        stems = [self.session.stem(self.program, self.tool, f"-{name}") for name, _, _ in runs]
        with contextlib.ExitStack() as stack:
            batch = []
            for stem, (_, steps, work) in zip(stems, runs):
                batch.append(stack.enter_context(self.start(stem, steps, work)))
                stack.callback(batch[-1].kill)
            # Each says when it has opened the device, and starts when its input ends.
            for process in batch:
                select.select([process.stdout], [], [], self.session.limit_s)
            for stem, process in zip(stems, batch):
                with contextlib.suppress(subprocess.TimeoutExpired):
                    process.communicate(timeout=self.session.limit_s)
                if process.returncode != 0:
                    raise Failure(f"{stem.name} failed, or did not end in time")
        return [stem.with_name(f"{stem.name}.json") for stem in stems]

    def run(self, runs: list[Run]) -> list[Path]:
        """Their reports. Each run has the GPU to itself."""
        size = self.session.at_once or AT_ONCE
        return [report for first in range(0, len(runs), size)
                for report in self.run_batch(runs[first:first + size])]

    def median_ns(self, work: Work, runs: int = 1) -> dict[str, float]:
        reports = self.run([(f"pilot-{run}", PILOT_STEPS, work) for run in range(runs)])
        rows = [row for report in reports for row in tools.read_report(report)["kernels"]]
        return {kernel: statistics.median(row["p50_ns"] for row in rows if row["name"] == kernel)
                for kernel in KERNELS}

    def tune(self) -> tuple[Work, Work]:
        """Each kernel's work for its nominal time, and for 20% more."""
        work = {kernel: nominal_ns(kernel) / 10 if "compute" in kernel else nominal_ns(kernel) * 100
                for kernel in KERNELS}
        for _ in range(2):
            ns = self.median_ns(work)
            work = {k: max(4, work[k] * nominal_ns(k) / max(ns[k], 1)) for k in KERNELS}

        # Launches have a fixed cost and caches a size, so time is not in proportion to work.
        ns = self.median_ns(work, PILOT_RUNS)
        extra = dict.fromkeys(KERNELS, SLOWDOWN)
        for _ in range(3):
            more_ns = self.median_ns({k: work[k] * (1 + extra[k]) for k in KERNELS}, PILOT_RUNS)
            growth = {k: max(more_ns[k] / ns[k] - 1, SLOWDOWN / 2) for k in KERNELS}
            extra = {k: extra[k] * (SLOWDOWN / growth[k]) ** DAMPING for k in KERNELS}
        return work, {k: work[k] * (1 + extra[k]) for k in KERNELS}

    def diff(self, before: Path, after: Path) -> Any:
        done = subprocess.run(
            [self.session.build / "ktrace", "diff", before, after, "--fail-above", "10%",
             "--fail-total-above", "10%", "--format", "json", "-o", after.with_suffix(".diff.txt")],
            capture_output=True, text=True)
        if not done.stdout:
            raise Failure(done.stderr)
        return json.loads(done.stdout)


def verdict(diff: Any, gate: str) -> str:
    return str(next(each["verdict"] for each in diff["gates"] if each["gate"] == gate))


def judge(same: Any, slower: Any, kernel: str) -> dict[str, Any]:
    """A gate that cannot decide is wrong too. One kernel in turn stands for the gate on each."""
    row = next(row for row in slower["kernels"] if row["name"] == kernel)
    return {
        "steps": [same["before"]["steps"], same["after"]["steps"]],
        "same_change": same["total"]["change"],
        "slower_change": slower["total"]["change"],
        "noise": slower["total"]["noise"],
        "kernel": kernel,
        "kernel_change": row["change"],
        "wrong": [name for name, is_wrong in [
            ("total: false alarm", verdict(same, "fail_total_above") != "pass"),
            ("total: miss", verdict(slower, "fail_total_above") != "fail"),
            ("kernel: false alarm", verdict(same, "fail_above") != "pass"),
            ("kernel: miss", not row["fails"]),
        ] if is_wrong],
    }


def run_trials(mix: Mix, trials: int) -> None:
    work, more_work = mix.tune()
    reports = mix.run([run for i in range(trials) for run in [
        (f"{i}-before", STEPS_BEFORE, work), (f"{i}-same", STEPS_AFTER, work),
        (f"{i}-slower", STEPS_AFTER, more_work)]])
    table = Table(f"{mix.program.name} at the budget {mix.tool.name}: changes per step",
                  "Steps   ", " Identical", " Slower", " Noise", "Kernel        ", " Slower",
                  "Wrong")
    wrong = []
    for i in range(trials):
        before, same, slower = reports[3 * i:3 * i + 3]
        found = judge(mix.diff(before, same), mix.diff(before, slower), KERNELS[i % len(KERNELS)])
        mix.session.record("gates", workload=mix.program.name, tool=mix.tool.name, **found)
        table.row(", ".join(shown(steps, "g") for steps in found["steps"]),
                  shown(found["same_change"], "+.1%"), shown(found["slower_change"], "+.1%"),
                  shown(found["noise"], ".1%"), found["kernel"],
                  shown(found["kernel_change"], "+.1%"), ", ".join(found["wrong"]))
        wrong += found["wrong"]
    for gate, flag in ("total", "--fail-total-above"), ("kernel", "--fail-above"):
        print(f"{flag} 10%: {wrong.count(f'{gate}: false alarm')} false alarms in {trials}, "
              f"and {wrong.count(f'{gate}: miss')} misses in {trials}.")
    if wrong:
        mix.session.fail(f"{mix.program.name}: wrong verdicts: {len(wrong)}")


def run(session: Session, trials: int = TRIALS) -> None:
    fake = {"LD_LIBRARY_PATH": str(session.build / "tests/cuda/driver")}
    clock = (session.build / "tests/cuda/clock/libvirtual_clock.so",)
    for name in [name for name in session.workloads or WORKLOADS[:1] if name in WORKLOADS]:
        path = tools.built(session.build / "bench/mix" / name)
        program = Program(name, "vulkan" if name == "mix-vulkan" else "cuda", (str(path),))
        if name == "mix-fake":
            program = replace(program, variables=fake, preload=clock)
        for tool in session.budgets()[:1]:
            with session.attempt():
                run_trials(Mix(session, program, tool), trials)
