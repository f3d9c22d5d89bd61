#!/usr/bin/env python3
"""Measures the time and memory of `ktrace merge` as the number of ranks doubles.

The ranks are made up: 200 kernels with template names, one to three launch shapes each, and
sampled readings spread as a real kernel's are. ktrace itself rewrites each one, so that the merge
reads the bytes that the library would have written. `jq`, which only parses them, is the peer.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

KERNELS = 200
DISTINCT_RANKS = 16
READINGS = 60
WEIGHT = 17.123456954956055

Json = dict[str, Any]


def bucket_floor(ns: int) -> int:
    shift = max(0, ns.bit_length() - 8)
    return ns >> shift << shift


def make_shape(rng: random.Random, blocks: int, typical_ns: int) -> Json:
    readings = [round(rng.lognormvariate(0, 0.04) * typical_ns) for _ in range(READINGS)]
    buckets = sorted(Counter(map(bucket_floor, readings)).items())
    mean = sum(readings) / READINGS
    calls = round(READINGS * WEIGHT)
    return {
        "grid": [blocks, 1, 1], "block": [128, 1, 1], "occupancy": 0.75,
        "calls": calls, "timed": READINGS, "total_ns": round(mean * calls),
        "min_ns": min(readings), "max_ns": max(readings),
        "first_ns": readings[0], "last_ns": readings[-1], "total_variance": (mean * 5.3) ** 2,
        "readings": [READINGS * WEIGHT, mean, WEIGHT * sum((ns - mean) ** 2 for ns in readings)],
        "histogram": [number for ns, count in buckets for number in (ns, count * WEIGHT)],
    }


def make_kernel(rng: random.Random, index: int) -> Json:
    functor = f"at::native::BinaryFunctor<float, float, float, at::native::Functor{index}<float> >"
    shapes = [make_shape(rng, 256 << size, (3000 + 200 * index) << size)
              for size in range(1 + index % 3)]
    sums = {key: sum(shape[key] for shape in shapes) for key in ("calls", "timed", "total_ns")}
    return {
        "name": f"void at::native::vectorized_elementwise_kernel<4, {functor} >(int, {functor})",
        "symbol": f"_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_13BinaryFunctorIfffNS0_"
                  f"10Functor{index}IfEEEESt5arrayIPcLm3EEEEviT0_T1_",
        "api": "cuda", "device": 0, "resources": {"registers": 32}, "shapes": shapes, **sums,
    }


def write_ranks(ktrace: Path, folder: Path, count: int) -> list[Path]:
    """A few different profiles, repeated under each rank's own number."""
    texts = []
    for seed in range(DISTINCT_RANKS):
        rng = random.Random(seed)
        draft = folder / "draft.json"
        draft.write_text(json.dumps({
            "format": 1, "process": {"rank": 0}, "devices": [{"name": "GPU", "api": "cuda"}],
            "kernels": [make_kernel(rng, index) for index in range(KERNELS)]}))
        subprocess.run([ktrace, "report", draft, "-o", folder / "whole.json"], check=True,
                       capture_output=True)
        texts.append((folder / "whole.json").read_text())

    paths = [folder / f"rank{rank}.json" for rank in range(count)]
    for rank, path in enumerate(paths):
        path.write_text(texts[rank % DISTINCT_RANKS].replace('"rank":0', f'"rank":{rank}', 1))
    return paths


def measure(command: list[str | Path]) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak MiB. The peak starts at this script's own size."""
    start = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as child:
        _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{command[0]} failed with status {os.waitstatus_to_exitcode(status)}")
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def check_sum(result: Path, inputs: list[Path]) -> None:
    def total_ns(path: Path) -> int:
        return sum(kernel["total_ns"] for kernel in json.loads(path.read_text())["kernels"])

    totals = [total_ns(path) for path in inputs[:DISTINCT_RANKS]]
    if total_ns(result) != sum(totals[rank % DISTINCT_RANKS] for rank in range(len(inputs))):
        raise SystemExit("the merge is not the sum of its inputs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[1] / "build")
    parser.add_argument("--ranks", type=int, default=1024)
    arguments = parser.parse_args()
    ktrace = arguments.build / "ktrace"

    with tempfile.TemporaryDirectory() as name:
        paths = write_ranks(ktrace, Path(name), arguments.ranks)
        result = Path(name) / "merged.json"
        print("ranks  input MiB  wall s  CPU s  CPU ms/rank  peak MiB  CPU against jq")
        for count in (max(1, arguments.ranks // part) for part in (8, 4, 2, 1)):
            inputs = paths[:count]
            wall, cpu, peak = measure([ktrace, "merge", *inputs, "-o", result])
            check_sum(result, inputs)
            peer = measure(["jq", "empty", *inputs])[1] if shutil.which("jq") else float("nan")
            size = sum(path.stat().st_size for path in inputs) / 2**20
            print(f"{count:5}  {size:9.0f}  {wall:6.2f}  {cpu:5.2f}  {1000 * cpu / count:11.2f}"
                  f"  {peak:8.1f}  {cpu / peer:13.2f}x")


if __name__ == "__main__":
    main()
