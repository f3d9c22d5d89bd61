#!/usr/bin/env python3
"""Counts the false alarms and the misses of `ktrace diff --fail-above 10%` on a real GPU.

Each trial is three runs of bench/mix: one, the same again, and one in which a single kernel does
enough extra work to take 20% longer. The slow kernel changes from trial to trial.
"""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

# As in mix/mix.h. Each name ends in the time that its kernel is tuned to take.
KERNELS = ["compute_5us", "memory_20us", "compute_50us", "memory_150us", "memory_500us",
           "compute_1000us"]
SLOWDOWN = 0.2
ROUNDS = 40
PILOT_RUNS = 3
# Past a cache's size, time grows much faster than work, and full corrections would overshoot.
DAMPING = 0.7
# Opening a device takes longer than a run, so this many processes do it together.
BATCH = 12

Work = dict[str, float]


def nominal_ns(kernel: str) -> float:
    return 1000 * float(kernel.split("_")[1].removesuffix("us"))


@dataclass
class Trial:
    build: Path
    api: str
    folder: Path
    budget: str

    def start(self, name: str, work: Work) -> "subprocess.Popen[str]":
        # Small kernels run more often, so that each has a share that matters.
        sizes = [f"{max(1, round(work[kernel]))}:{max(1, round(150e3 / nominal_ns(kernel)))}"
                 for kernel in KERNELS]
        return subprocess.Popen(
            [str(self.build / "ktrace"), "run", "--quiet", "--budget", self.budget,
             "-o", f"{name}.json", "--", str(self.build / f"bench/mix/mix-{self.api}"),
             str(ROUNDS), *sizes],
            cwd=self.folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def run(self, runs: list[tuple[str, Work]]) -> None:
        """Each run has the GPU to itself."""
        for name, _ in runs:
            (self.folder / f"{name}.json").unlink(missing_ok=True)
        for first in range(0, len(runs), BATCH):
            batch = [self.start(name, work) for name, work in runs[first:first + BATCH]]
            for process in batch:
                assert process.stdout
                process.stdout.readline()
            for process in batch:
                process.communicate()
            if any(process.returncode for process in batch):
                sys.exit(f"mix-{self.api} failed")

    def median_ns(self, work: Work, runs: int = 1) -> dict[str, float]:
        names = [f"pilot-{run}" for run in range(runs)]
        self.run([(name, work) for name in names])
        rows = [row for name in names
                for row in json.loads((self.folder / f"{name}.json").read_text())["kernels"]]
        return {kernel: statistics.median(row["p50_ns"] for row in rows if row["name"] == kernel)
                for kernel in KERNELS}

    def tune(self, scale: float) -> tuple[Work, Work]:
        """Each kernel's work for its nominal time, and for 20% more."""
        work = {kernel: nominal_ns(kernel) / 10 if "compute" in kernel else nominal_ns(kernel) * 100
                for kernel in KERNELS}
        for _ in range(2):
            ns = self.median_ns(work)
            work = {k: max(4, work[k] * scale * nominal_ns(k) / max(ns[k], 1)) for k in KERNELS}

        # Launches have a fixed cost and caches a size, so time is not in proportion to work.
        ns = self.median_ns(work, PILOT_RUNS)
        extra = dict.fromkeys(KERNELS, SLOWDOWN)
        for _ in range(3):
            more_ns = self.median_ns({k: work[k] * (1 + extra[k]) for k in KERNELS}, PILOT_RUNS)
            growth = {k: max(more_ns[k] / ns[k] - 1, SLOWDOWN / 2) for k in KERNELS}
            extra = {k: extra[k] * (SLOWDOWN / growth[k]) ** DAMPING for k in KERNELS}
        return work, {k: work[k] * (1 + extra[k]) for k in KERNELS}

    def diff(self, before: str, after: str) -> dict[str, Any]:
        done = subprocess.run(
            [str(self.build / "ktrace"), "diff", f"{before}.json", f"{after}.json",
             "--fail-above", "10%", "--format", "json", "-o", f"{after}.diff.txt"],
            cwd=self.folder, stdout=subprocess.PIPE, text=True)
        if done.returncode not in (0, 1):
            sys.exit("ktrace diff failed")
        return {row["name"]: row for row in json.loads(done.stdout)["kernels"]}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--api", choices=["cuda", "vulkan"], default="cuda")
    parser.add_argument("--build", type=Path, default=Path(__file__).parent.parent / "build",
                        help="a build folder set up with -Dtests=true")
    parser.add_argument("--keep", type=Path, help="where the reports go (BUILD/diff-trial)")
    parser.add_argument("--pairs", type=int, default=20, help="of each kind (20)")
    parser.add_argument("--budget", default="100ms+1%", help="as KTRACE_BUDGET")
    parser.add_argument("--scale", type=float, default=1, help="of the kernels' times (1)")
    return parser.parse_args()


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.keep or arguments.build / "diff-trial"
    folder.mkdir(parents=True, exist_ok=True)
    trial = Trial(arguments.build.resolve(), arguments.api, folder, arguments.budget)
    victims = [KERNELS[i % len(KERNELS)] for i in range(arguments.pairs)]

    work, more_work = trial.tune(arguments.scale)
    trial.run([run for i, victim in enumerate(victims)
               for run in [(f"{i}-before", work), (f"{i}-same", work),
                           (f"{i}-slower", work | {victim: more_work[victim]})]])

    false_alarms = misses = 0
    print("Identical runs: largest change        One kernel slower: time, change and noise")
    for i, victim in enumerate(victims):
        same = trial.diff(f"{i}-before", f"{i}-same").values()
        slowed = trial.diff(f"{i}-before", f"{i}-slower")[victim]
        worst = max(same, key=lambda row: abs(float(row["change"])))
        alarm = any(row["fails"] for row in same)
        false_alarms += alarm
        misses += not slowed["fails"]
        print(f"{worst['name']:15} {worst['change']:+7.1%} {'FALSE ALARM' if alarm else 'pass':13} "
              f"{victim:15} {slowed['before']['call_ns'] / 1000:7.1f} us {slowed['change']:+7.1%} "
              f"{slowed['noise']:6.1%} {'caught' if slowed['fails'] else 'MISSED'}")
    print(f"False alarms: {false_alarms} of {len(victims)}. Misses: {misses} of {len(victims)}. "
          f"The reports are in {folder}.")
    return int(false_alarms > 1 or misses > 0)


if __name__ == "__main__":
    sys.exit(main())
