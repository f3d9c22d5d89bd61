"""Counts and times of CUDA kernels, against CUPTI's."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from . import stats, tools
from .programs import Program
from .session import WARM_UP_STEPS, Crew, Session, Table, turn, warm_up
from .tools import Tool
from .worker import Block, Failure, Worker

WORST_SHOWN = 4
# Another process may be this much faster than the bare one, and must still run long enough.
LENGTH_MARGIN = 1.1


@dataclass(frozen=True)
class Run:
    """Files are STEM.steps.* for what is judged, and STEM.warm-up.* for what came before."""

    worker: Worker
    block: Block

    def path(self, phase: str, extension: str) -> Path:
        return self.worker.file(f".{phase}.{extension}")


def run_steps(session: Session, tool: Tool, worker: Worker, steps: int) -> Run:
    if session.whole_run:
        before: list[str | int] = [WARM_UP_STEPS]
    else:
        before = [*tool.save(worker.file(".warm-up"))]
        before += ["ktrace_reset"] if tool.is_ktrace else []
    with turn(worker):
        return Run(worker, worker.run(*before, steps, *tool.save(worker.file(".steps")))[-1])


def compare(truth: Run, ours: Run, phase: str) -> tuple[Any, list[stats.Difference]]:
    report = tools.read_report(ours.path(phase, "json"))
    expected = tools.read_cupti(truth.path(phase, "tsv"))
    if not any(tally.total_ns for tally in expected.values()):
        raise Failure(f"CUPTI timed no kernel in {truth.worker.stem.name}")
    return report, stats.differences(expected, tools.tallies_of_report(report))


def short_names(report: Any) -> dict[str, str]:
    def short(name: str) -> str:
        name = name.removeprefix("void ").replace("at::native::", "")
        return name if len(name) <= 64 else name[:63] + "~"

    return {row["symbol"]: short(row["name"]) for row in report["kernels"]}


def print_worst(report: Any, rows: Sequence[stats.Difference]) -> None:
    names = short_names(report)
    whole_ns = sum(row.truth.total_ns for row in rows)
    for row in rows[:WORST_SHOWN]:
        calls = row.truth.calls or row.ours.calls
        print(
            f"    {row.excess_ns / whole_ns:+7.2%}  {row.truth.total_ns / calls / 1e3:8.2f} us"
            f" {row.excess_ns / calls / 1e3:+7.2f}  x{calls:<7}"
            f" {names.get(row.kernel, row.kernel[:64])}"
        )


def judge(session: Session, table: Table, label: tuple[str, str], bare: Block, truth: Run,
          ours: Run) -> None:
    report, rows = compare(truth, ours, "steps")
    wrong = {"steps": stats.miscounted(rows)}
    if not session.whole_run:
        wrong["warm-up"] = stats.miscounted(compare(truth, ours, "warm-up")[1])
    miscounts = [(phase, row) for phase, found in wrong.items() for row in found]
    same_check = f"{ours.block.result:.4g}" == f"{bare.result:.4g}"
    calls = sum(row.truth.calls for row in rows)
    timed = sum(row["timed"] for row in tools.kernel_rows(report))
    offset_ns = report["devices"][0]["offset_ns"] if report["devices"] else 0
    notes = [note["code"] for note in report["notes"]]

    table.row(
        *label, f"{ours.block.wall_s:.1f}", len(rows), calls, f"{timed / calls:.1%}",
        f"{len(miscounts)} differ" if miscounts else "equal", "same" if same_check else "CHANGED",
        f"{stats.error(rows):.2%}", f"{stats.bias_ns(rows):+.0f}", f"{offset_ns:.0f}",
        " ".join(notes),
    )
    print_worst(report, rows)
    for phase, row in miscounts[:WORST_SHOWN]:
        print(f"    {phase}: {row.ours.calls} calls, CUPTI {row.truth.calls}: {row.kernel[:80]}")
    session.record(
        "cuda-accuracy", workload=label[0], budget=label[1], seconds=ours.block.wall_s,
        same_process=session.same_process, whole_run=session.whole_run, calls=calls, timed=timed,
        error=stats.error(rows), bias_ns=stats.bias_ns(rows), offset_ns=offset_ns, notes=notes,
        check=ours.block.result, bare_check=bare.result, kernels=[asdict(row) for row in rows],
        miscounted=[{"phase": phase, **asdict(row)} for phase, row in miscounts],
    )
    if miscounts or not same_check:
        session.fail(f"{ours.worker.stem.name}: {'counts' if miscounts else 'check'} differed")


def measure(session: Session, table: Table, program: Program, crew: Crew) -> None:
    _, bare = crew["bare"]
    with turn(bare):
        check = bare.run(WARM_UP_STEPS)[0]
        seconds = session.seconds or program.accuracy_s
        steps = math.ceil(LENGTH_MARGIN * seconds / bare.step_seconds())

    truth = run_steps(session, *crew["cupti"], steps) if "cupti" in crew else None
    for tool, worker in crew.values():
        if tool.is_ktrace:
            with session.attempt():
                ours = run_steps(session, tool, worker, steps)
                judge(session, table, (program.name, tool.name), check, truth or ours, ours)


def run(session: Session, programs: Sequence[Program]) -> None:
    cupti = tools.cupti(session.build)
    if session.same_process:
        kit = [tool.beside(cupti) for tool in session.budgets()]
    else:
        kit = [cupti, *session.budgets()]
    crews = [(program, session.hire(program, kit)) for program in programs]
    if not session.whole_run:
        warm_up(crews)

    table = Table(
        "CUDA against CUPTI. Under each row, the kernels with most error: their part of it,\n"
        "CUPTI's mean, ktrace's difference from that, and calls.",
        "workload", "budget", "   s", " kernels", "    calls", "  timed", "counts   ", "check  ",
        "  error", " bias ns", " offset ns", "notes",
    )
    for program, crew in crews:
        with session.attempt():
            measure(session, table, program, crew)
    session.wind_up()
