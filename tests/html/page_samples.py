"""Builds JSON reports for the page to show, from lists of durations."""

import random
import statistics
from collections import Counter
from typing import Any, Sequence

Json = dict[str, Any]

GPU = {"name": "Test GPU", "api": "cuda", "driver": "13.0", "method": "gated event pairs",
       "offset_ns": 2250, "multiprocessors": 132}
CPU = {"name": "CPU", "api": "cpu"}


def stats(readings: Sequence[int], calls: int = 0) -> Json:
    """With more calls than readings, each reading stands for an equal share of them."""
    calls = calls or len(readings)
    if not readings:
        return {"calls": calls, "timed": 0, "total_ns": 0}
    weight, variance = calls / len(readings), statistics.pvariance(readings)
    return {
        "calls": calls, "timed": len(readings), "total_ns": round(weight * sum(readings)),
        "min_ns": min(readings), "max_ns": max(readings),
        "first_ns": readings[0], "last_ns": readings[-1],
        "total_variance": calls * (weight - 1) * variance,
        "readings": [calls, statistics.fmean(readings), calls * variance],
        "histogram": [number for ns, times in sorted(Counter(readings).items())
                      for number in (ns, times * weight)],
    }


def shape(readings: Sequence[int], calls: int = 0, **fields: Any) -> Json:
    return {"grid": [256, 1, 1], "block": [128, 1, 1], **stats(readings, calls), **fields}


def kernel(name: str, *shapes: Json, **fields: Any) -> Json:
    sums = {key: sum(part[key] for part in shapes) for key in ("calls", "timed", "total_ns")}
    ends = {"first_ns": shapes[0].get("first_ns"), "last_ns": shapes[-1].get("last_ns")}
    return {"name": name, "api": "cuda", "device": 0, "shapes": shapes, **sums, **ends, **fields}


def steady(name: str, ns: int, calls: int = 10, **fields: Any) -> Json:
    """A kernel whose every call takes `ns`."""
    return kernel(name, shape([ns] * calls), **fields)


def from_sites(row: Json, *sites: Json) -> Json:
    """The kernel, with its calls and its total shared equally among the sites."""
    parts = [
        {**site, **{key: (row[key] + index) // len(sites) for key in ("calls", "total_ns")}}
        for index, site in enumerate(sites)
    ]
    return {**row, "sites": parts}


def tree(*nodes: tuple[str, int]) -> list[Json]:
    """Scopes or stack frames from (name, parent). The first has index 1, and 0 is the root."""
    return [{"name": name, "parent": parent, "entries": 5} for name, parent in [("", 0), *nodes]]


def report(*kernels: Json, **fields: Any) -> Json:
    gpu_ns = sum(row["total_ns"] for row in kernels)
    return {
        "format": 1,
        "process": {"program": "train", "host": "node1", "pid": 4242, "budget": "1s+1%",
                    "started_unix": 1_700_000_000, "elapsed_ns": 3 * gpu_ns},
        "host": {"wall_ns": 1.25 * gpu_ns, "wait_ns": gpu_ns / 2, "added_ns": gpu_ns / 100},
        "devices": [GPU],
        "steps": None,
        "kernels": list(kernels),
        **fields,
    }


def copy(name: str, ns: int, size: int, **fields: Any) -> Json:
    """Ten copies of `size` bytes."""
    sized = shape([ns] * 10, bytes=size, grid=[0, 0, 0], block=[0, 0, 0], flags=["sized"])
    return kernel(name, sized, kind="copy", bytes=10 * size, direction="host-to-device", **fields)


def from_origins(row: Json, *origins: int) -> Json:
    """The kernel, with its calls and its total shared equally among the origins."""
    parts = from_sites(row, *({"origin": origin} for origin in origins))["sites"]
    return {**row, "origins": parts}


def training() -> Json:
    """Ten steps of 10 ms: 4 ms of kernels, 1 of a pageable copy, and 5 idle, mostly in a loader."""
    idle = [("host", "train.py:9 load", 40e6), ("sync", "train.py:30 step", 10e6)]
    return report(
        from_origins(steady("sgemm", 1_500_000, calls=20), 1, 2),
        from_origins(steady("layer_norm", 800_000), 1),
        steady("mystery", 200_000),
        operations=[from_origins(copy("upload", 1_000_000, 2**22, pageable=True), 2)],
        steps={"count": 10, "source": "period", "wall_ns": 10e6, "gpu_ns": 5e6, "launches": 5},
        activity={"wall_ns": 100e6, "busy_ns": 50e6, "idle": [
            {"cause": cause, "where": where, "total_ns": ns} for cause, where, ns in idle]},
        python_stacks=tree(("step (train.py:21)", 0), ("forward (net.py:7)", 1),
                           ("linear (torch/nn.py:3)", 2)),
        origins=[
            {},
            {"line": "net.py:7", "function": "forward", "file": "/src/net.py", "module": "Block",
             "op": "aten::mm", "stack": 3},
            {"line": "train.py:21", "function": "step", "op": "aten::mm", "stack": 1},
        ],
    )


def large_report(kernel_count: int) -> Json:
    """Kernels with long template names, three shapes of 40 readings each, and 220 scopes."""
    chance = random.Random(1)
    layers = [(f"layer{index}", 0) for index in range(20)]
    scopes = tree(*layers, *((f"op{index}", 1 + index % 20) for index in range(200)))

    def row(index: int) -> Json:
        functor = f"at::native::(anonymous namespace)::Functor{index}<c10::BFloat16, float, true>"
        name = (f"void at::native::kernel_{index % 97}<4, {functor}, std::array<char*, 3ul> >"
                f"(int, {functor}, std::array<char*, 3ul>)")
        ns = chance.lognormvariate(10, 1.5)
        shapes = [
            shape([round(size * ns * chance.lognormvariate(0, 0.15)) for _ in range(40)], 4000,
                  grid=[64 * size, 1, 1])
            for size in (1, 2, 4)
        ]
        sites = [{"scope": scope} for scope in chance.sample(range(21, 221), 3)]
        return from_sites(kernel(name, *shapes), *sites)

    return report(*map(row, range(kernel_count)), scopes=scopes)


def full_report(name: str) -> Json:
    """A report that has every view but the ranks', with `name` wherever a program gives a text."""
    site = {"scope": 1, "stack": 1, "level": "macro", "work": {"flops": 1e9, "bytes": 1e8}}
    resources = {"registers": 32, "static_shared_bytes": 0, "local_bytes": 0}
    sampled = shape([90_000, 100_000, 110_000], 3_000_000_000, occupancy=0.5, grid=[2, 1, 1])
    row = kernel(name, sampled, symbol=f"_Z{name}", resources=resources)
    idle = {"cause": "driver", "where": name, "call": name, "total_ns": 3e14}
    origin = dict.fromkeys(["line", "function", "file", "module", "op"], name)
    base = report(
        from_origins(from_sites(row, site), 1),
        steady(name, 5000, api="cpu", device=1, backend=name),
        devices=[{**GPU, "name": name, "driver": name, "method": name, "peak_gbps": 900}, CPU],
        operations=[copy(name, 1000, 4096), steady(name, 1000, kind="pass", draws=20)],
        activity={"wall_ns": 6e14, "busy_ns": 3e14, "idle": [idle]},
        steps={"count": 10, "wall_ns": 6e13, "gpu_ns": 3e13, "launches": 3e8, "marker": name},
        failure={"kind": "fault", "error": name, "suspects": [{"name": name, "where": name}]},
        origins=[{}, {**origin, "stack": 1}],
        python_stacks=tree((name, 0)),
        scopes=tree((name, 0)),
        stacks=tree((name, 0)),
        frames=stats([1_000_000, 2_000_000]),
        notes=[{"code": name, "message": name}],
    )
    return {**base, "process": {**base["process"], "program": name, "host": name, "budget": name}}
