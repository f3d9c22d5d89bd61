"""The ways to run a program: bare, or under a profiler or referee."""

import json
import sys
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from .stats import Tallies, Tally, add_up
from .worker import Failure

BUDGETS = ("default", "1%", "all")
USUAL = (*BUDGETS, "cupti", "nsys")
# cupti2 is a second process under CUPTI, which accuracy judges as it does ktrace.
NAMES = (*USUAL, "cupti2")


def report_files(stem: Path) -> str:
    """STEM.txt and STEM.json, as KTRACE_OUTPUT would name them."""
    pattern = str(stem).replace("%", "%%")
    return f"{pattern}.txt,{pattern}.json"


@dataclass(frozen=True)
class Tool:
    name: str
    preload: tuple[Path, ...] = ()
    variables: dict[str, str] = field(default_factory=dict)
    wrapper: tuple[str, ...] = ()
    # The functions that a worker calls to switch it on and off.
    on: tuple[str, ...] = ()
    off: tuple[str, ...] = ()
    is_ktrace: bool = False

    @property
    def is_cupti(self) -> bool:
        return "CUDA_INJECTION64_PATH" in self.variables

    def beside(self, other: "Tool") -> "Tool":
        """Both in one process."""
        preload, variables = self.preload + other.preload, self.variables | other.variables
        return replace(self, preload=preload, variables=variables)

    def save(self, stem: Path) -> list[str]:
        """The script that writes what it has seen so far: ktrace's reports, and CUPTI's table."""
        script = [f"ktrace_write_report={report_files(stem)}"] if self.is_ktrace else []
        return script + ([f"referee_save={stem}.tsv"] if self.is_cupti else [])


BARE = Tool("bare")


def built(path: Path) -> Path:
    if not path.exists():
        raise Failure(f"{path} has not been built")
    return path


def ktrace(build: Path, budget: str) -> Tool:
    return Tool(
        budget,
        (built(build / "libktrace.so"),),
        {"KTRACE_QUIET": "1"} | ({} if budget == "default" else {"KTRACE_BUDGET": budget}),
        on=("ktrace_enable",),
        off=("ktrace_disable",),
        is_ktrace=True,
    )


def find_libcupti() -> list[Path]:
    """The copy in Python's packages comes first: PyTorch loads it, and a process can use one."""
    places = [(Path(folder), "nvidia/*/lib") for folder in sys.path]
    places += [(Path("/usr/local/cuda"), folder) for folder in ("lib64", "extras/CUPTI/lib64")]
    return [path for root, lib in places for path in root.glob(f"{lib}/libcupti.so.??")][:1]


def cupti(build: Path) -> Tool:
    referee = built(build / "bench/referee/libcupti_referee.so")
    return Tool(
        "cupti",
        (*find_libcupti(), referee),
        {"CUDA_INJECTION64_PATH": str(referee), "REFEREE_OUT": "/dev/null"},
        on=("referee_enable",),
        off=("referee_disable",),
    )


def nsys(program: str, api: str, output: Path) -> Tool:
    """Nsight Systems, tracing each kernel and nothing that it need not."""
    each_kernel = "--cuda-graph-trace=node" if api == "cuda" else "--vulkan-gpu-workload=individual"
    options = (f"--trace={api}", each_kernel, "--sample=none", "--cpuctxsw=none")
    return Tool("nsys", wrapper=(program, "profile", *options, f"--output={output}"))


def count_layer(build: Path, output: Path) -> Tool:
    folder = built(build / "bench/referee/libcount_layer.so").parent
    variables = {"VK_LAYER_PATH": str(folder), "VK_INSTANCE_LAYERS": "VK_LAYER_KTRACE_count"}
    return Tool("layer", variables=variables | {"COUNT_LAYER_OUT": str(output)})


def read_text(path: Path) -> str:
    if not path.exists():
        raise Failure(f"{path.name} was not written")
    return path.read_text(encoding="utf-8", errors="replace")


def read_report(path: Path) -> Any:
    return json.loads(read_text(path))


def kernel_rows(report: Any) -> list[Any]:
    """Without the rows of graphs and groups, whose kernels have rows of their own."""
    return [row for row in report["kernels"] if row["kind"] in ("kernel", "other")]


def work_rows(report: Any) -> list[Any]:
    """With the copies, fills, passes and rays."""
    return [*kernel_rows(report), *report.get("operations", ())]


def tallies_of_report(report: Any) -> Tallies:
    rows = kernel_rows(report)
    return add_up(
        (row["symbol"], Tally(row["calls"], row["total_ns"] or 0, row["timed"])) for row in rows
    )


def operations_of_report(report: Any) -> Tallies:
    """Named from their kind, direction and memory, as the referee names them."""

    def name(row: Any) -> str:
        direction = f" {row['direction'] or 'host-to-host'}" if row["kind"] == "copy" else ""
        return f"{row['kind']}{direction}{' (pageable)' if row.get('pageable') else ''}"

    return add_up(
        (name(row), Tally(row["calls"], row["total_ns"] or 0, row["timed"], row["bytes"]))
        for row in report["operations"]
    )


def cupti_lines(path: Path, kind: str) -> list[list[str]]:
    lines = (line.split("\t", 6) for line in read_text(path).splitlines())
    return [fields[1:] for fields in lines if fields[0] == kind]


def read_cupti(path: Path, kind: str = "kernel") -> Tallies:
    """Without ktrace's own kernels, such as ktrace_stamp, which are none of the program's."""
    return add_up(
        (name, Tally(int(calls), int(total_ns), int(calls), int(size)))
        for calls, _, total_ns, _, size, name in cupti_lines(path, kind)
        if not name.startswith("ktrace_")
    )


def read_busy_ns(path: Path) -> int:
    return sum(int(busy_ns) for busy_ns, _ in cupti_lines(path, "busy"))
