"""The programs that a timer can disturb, and what each must show under ktrace."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from . import tools

# What a run printed as "key value" lines, and what its report says. Numbers are floats.
Figures = dict[str, Any]

TOLERANCE = 0.03


@dataclass(frozen=True)
class Rule:
    key: str
    right: str  # In words.
    holds: Callable[[Any, Sequence[Figures]], bool]  # Given the figure, and the bare runs.


def equals(key: str, expected: float) -> Rule:
    return Rule(key, str(expected), lambda value, _: bool(value == expected))


def at_least(key: str, least: float) -> Rule:
    return Rule(key, f">= {least}", lambda value, _: bool(value >= least))


def at_most_over_bare(key: str, most: float) -> Rule:
    return Rule(key, f"<= bare + {most}", lambda value, bares: bool(value <= bares[0][key] + most))


def at_most_under_bare(key: str, most: float) -> Rule:
    return Rule(key, f">= bare - {most}", lambda value, bares: bool(value >= bares[0][key] - most))


def near_bare(key: str) -> Rule:
    """Within the tolerance, or bare's own spread: its runs, and their KEY_low and KEY_high."""

    def holds(value: float, bares: Sequence[Figures]) -> bool:
        ends = [bare[key] * (1 + sign * TOLERANCE) for bare in bares for sign in (-1, 1)]
        ends += [bare.get(key + end, bare[key]) for bare in bares for end in ("_low", "_high")]
        return bool(min(ends) <= value <= max(ends))

    return Rule(key, f"bare +/- {TOLERANCE:.0%}", holds)


def as_bare(key: str) -> Rule:
    """Where the bare runs disagree among themselves, anything goes."""

    def holds(value: Any, bares: Sequence[Figures]) -> bool:
        return any(bare[key] != bares[0][key] for bare in bares) or value == bares[0][key]

    return Rule(key, "as bare", holds)


def only_shown(key: str) -> Rule:
    return Rule(key, "", lambda value, bares: True)


def report_figures(report: Any, printed: Figures) -> Figures:
    rows = tools.kernel_rows(report)
    builds = {
        f"{row['calls']}/{resources['registers']}/{resources['static_shared_bytes']}"
        for row in rows if (resources := row.get("resources"))
    }
    return {
        "calls": sum(row["calls"] for row in rows),
        "timed": sum(row["timed"] for row in rows),
        "rows_timed": sum(row["timed"] > 0 for row in rows),
        "copies": sum(row["calls"] for row in report["operations"]),
        "copies_timed": sum(row["timed"] for row in report["operations"]),
        # The rows that have the launches, registers and shared memory of a build that it printed.
        "builds_right": sum(printed[key] in builds for key in printed if key.startswith("build")),
        "claimed_ms": report["host"]["added_ns"] / 1e6,
        "notes": [note["code"] for note in report["notes"]],
    }


# A bare run has none of these.
REPORT_KEYS = (
    "calls", "timed", "rows_timed", "copies", "copies_timed", "builds_right", "claimed_ms",
)


@dataclass(frozen=True)
class Case:
    name: str
    arguments: str  # Of `disturbed`, where FOLDER is its own; or the name in torch_timers.py.
    rules: Sequence[Rule]
    variables: dict[str, str] = field(default_factory=dict)
    alone: bool = False  # It measures time or free memory.
    imports: tuple[str, ...] = ()  # Only a case of torch_timers.py has any.
    bare_runs: int = 1


ONE_QUEUE = {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
# Loading a kernel waits for the GPU, with no profiler too.
EAGER = {"CUDA_MODULE_LOADING": "EAGER"}


def overlap(name: str, streams: int, variables: dict[str, str], option: str = "") -> Case:
    rules = [near_bare("step_ms"), only_shown("claimed_ms"), equals("calls", 2 + 60 * streams)]
    return Case(name, f"overlap {streams} 60 {option}", rules, variables, alone=True)


def copying(name: str, way: str, timed: Rule) -> Case:
    rules = [near_bare("step_ms"), equals("copies", 60), timed]
    return Case(name, f"copying {way} 60", rules, ONE_QUEUE, alone=True)


def waiting(name: str, arguments: str, calls: int, variables: dict[str, str] = EAGER) -> Case:
    return Case(name, arguments, [equals("timeouts", 0), equals("calls", calls)], variables)


def tune(name: str, arguments: str) -> Case:
    rules = [as_bare("winner"), near_bare("fused_us"), near_bare("split_us"), equals("calls", 1519)]
    # The gap between small kernels differs by 8% from one process to the next.
    return Case(name, arguments, rules, alone=True, bare_runs=4)


CASES = (
    waiting("handshake", "handshake", 10, EAGER | ONE_QUEUE),
    waiting("meet-streams", "meet streams 16", 80),
    waiting("meet-branches", "meet branches 12", 60),
    waiting("held-same", "held same 700", 701),
    waiting("held-first", "held first 1", 1),
    waiting("held-host", "held host 1", 1),
    waiting("held-green", "held green 1", 2),
    waiting("held-graph", "held graph 500", 501),
    waiting("awaited", "awaited 500", 501),
    Case("upload", "upload", [equals("early", 0), equals("calls", 10)]),
    Case("log", "plain", [equals("log_lines", 0), equals("calls", 10)],
         {"CUDA_LOG_FILE": "stderr"}),
    Case("green-destroy", "green-destroy FOLDER", [equals("calls", 10), at_least("timed", 1)]),
    Case("green-graph", "green-graph", [equals("calls", 100), equals("rows_timed", 2)]),
    Case("namesakes", "namesakes FOLDER", [equals("builds_right", 2)]),
    overlap("overlap", 2, ONE_QUEUE),
    overlap("overlap-event", 2, ONE_QUEUE, "events"),
    overlap("overlap-16", 16, {}),
    copying("prefetch", "upload", at_least("copies_timed", 1)),
    copying("offload", "download", only_shown("copies_timed")),
    tune("tune", "tune 0"),
    tune("tune-graph", "tune 1"),
    Case(
        "pool", "pool 100 1000",
        [at_most_over_bare("gpu_mib", 32), at_most_over_bare("host_mib", 64),
         equals("refused", 0), equals("late_error", 0),
         # ktrace's own kernels stay on the GPU when it gives its twins up.
         at_most_under_bare("usable_mib", 8), equals("calls", 300_001)],
        alone=True,
    ),
    Case(
        "timers", "timers",
        [near_bare("do_bench_us"), near_bare("graph_bench_us"), as_bare("profiled"),
         equals("foreign", 0), equals("copy_right", 1), equals("inductor_works", 1)],
        imports=("torch._inductor.utils", "triton.testing"), bare_runs=4,
    ),
    Case(
        "cudnn", "cudnn",
        [as_bare(f"{key}{shape}") for shape in range(4) for key in ("winner", "checksum")],
        imports=("torch",), bare_runs=8,
    ),
)
