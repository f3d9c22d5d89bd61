"""One run of the benchmark: its settings, its children and its results."""

import contextlib
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from . import tools
from .programs import Program
from .tools import BARE, Tool
from .worker import Block, Child, Failure, Worker

WARM_UP_STEPS = 5
MEASURING_CORES = 4
PROCESSES = 4

# A program's workers, by their tools' names.
Crew = dict[str, tuple[Tool, Worker]]


@dataclass
class Session:
    build: Path
    out: Path
    scratch: Path
    workloads: Sequence[str] = ()  # Empty for each part's own choice.
    tools: Sequence[str] = tools.USUAL
    seconds: float | None = None
    limit_s: float = 300
    nsys: str | None = None
    same_process: bool = False
    processes: int = PROCESSES  # For each tool, in overhead.
    at_once: int | None = None  # In place of each program's own.
    worst: int = 0  # How many kernels accuracy prints under each row.
    drivers: Sequence[str] = ("system",)  # For graphics.
    part: str = "bench"
    results: list[dict[str, Any]] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    children: list[Child] = field(default_factory=list)

    def wants(self, workload: str) -> bool:
        return not self.workloads or workload in self.workloads

    def budgets(self) -> list[Tool]:
        return [tools.ktrace(self.build, name) for name in tools.BUDGETS if name in self.tools]

    def stem(self, program: Program, tool: Tool, suffix: str = "") -> Path:
        """Where that run's files go. Those of an earlier benchmark are removed."""
        stem = self.out / self.part / f"{program.name}-{tool.name.replace('%', 'pct')}{suffix}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        for old in stem.parent.glob(f"{stem.name}.*"):
            old.unlink()
        return stem

    def start(self, program: Program, tool: Tool) -> Child:
        stem = self.stem(program, tool)
        self.children.append(Child(program.command(tool, stem), stem, self.limit_s))
        return self.children[-1]

    def start_worker(self, program: Program, tool: Tool, suffix: str = "") -> Worker:
        stem = self.stem(program, tool, suffix)
        worker = Worker(program.command(tool, stem), stem, self.limit_s)
        self.children.append(worker)
        return worker

    def hire(self, program: Program, kit: Sequence[Tool]) -> Crew:
        """Starts a bare worker, and one under each tool."""
        return {tool.name: (tool, self.start_worker(program, tool)) for tool in (BARE, *kit)}

    def retire(self, workers: Sequence[Worker]) -> None:
        """Lets the workers end, side by side, and checks that they end well."""
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            if worker.channel and not worker.failure:
                with self.attempt():
                    worker.wait()
            worker.kill()

    def wind_up(self) -> None:
        self.retire([child for child in self.children if isinstance(child, Worker)])
        self.kill_children()

    def kill_children(self) -> None:
        while self.children:
            self.children.pop().kill()

    @contextlib.contextmanager
    def attempt(self) -> Iterator[None]:
        try:
            yield
        except (Failure, OSError) as failure:
            self.fail(str(failure))

    def fail(self, message: str) -> None:
        if message not in self.failures:
            self.failures.append(message)
            print(f"FAILED: {message}")
            self.save()

    def record(self, measure: str, **figures: Any) -> None:
        self.results.append({"measure": measure, **figures})
        self.save()

    def save(self) -> None:
        saved = {"results": self.results, "failures": self.failures}
        (self.out / f"{self.part}.json").write_text(json.dumps(saved, indent=1) + "\n")


def await_ready(workers: Iterable[Worker]) -> None:
    """Waits for their imports. A worker that fails here says so when it is next used."""
    for worker in workers:
        with contextlib.suppress(Failure):
            worker.connect()


def side_by_side(workers: Sequence[Worker], *script: str | int) -> list[list[Block]]:
    """Each worker's answer. One that fails has an empty answer, and says so when next used."""
    for worker in workers:
        with contextlib.suppress(Failure):
            worker.send(*script)
    answers: list[list[Block]] = [[] for _ in workers]
    for worker, answer in zip(workers, answers):
        with contextlib.suppress(Failure):
            answer += worker.receive()
    return answers


@contextlib.contextmanager
def turn(worker: Worker) -> Iterator[None]:
    """Every worker is measured on the same few cores, and waits on the others."""
    cores = sorted(os.sched_getaffinity(0))
    worker.pin(cores[-MEASURING_CORES:])
    yield
    worker.pin(cores[:-MEASURING_CORES] or cores)


class Table:
    """Prints each row as it comes. A heading's length is its column's width, and one that starts
    with a space is aligned to the right."""

    def __init__(self, title: str, *headings: str) -> None:
        self.headings = headings
        print(f"\n{title}")
        self.row(*headings)

    def row(self, *cells: object) -> None:
        padded = (
            str(cell).rjust(len(heading)) if heading[0] == " " else str(cell).ljust(len(heading))
            for heading, cell in zip(self.headings, cells)
        )
        print("  ".join(padded).rstrip())


def shown(value: float | None, style: str) -> str:
    return "-" if value is None else format(value, style)
