"""Counts and times of CUDA kernels over a whole run, against CUPTI's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from . import cuda_steps, stats, tools
from .programs import Program
from .session import (WARM_UP_STEPS, Crew, Session, Table, await_ready, shown, side_by_side,
                      turn)
from .stats import Tallies
from .tools import Tool
from .worker import Block, Failure, Worker

MISCOUNTS_SHOWN = 4
# Another process may be this much faster than the bare one, and must still run long enough.
LENGTH_MARGIN = 1.1


@dataclass(frozen=True)
class Plan:
    """What the bare process found."""

    steps: int
    check: float


@dataclass(frozen=True)
class Account:
    """What one tool saw in one process."""

    whole: Tallies
    warm: Tallies  # After the warm-up.
    names: dict[str, str] = field(default_factory=dict)  # By symbol.
    notes: Sequence[str] = ()
    offset_ns: float | None = None


def cuptis_account(worker: Worker) -> Account:
    early, warm = (tools.read_cupti(worker.file(f".{phase}.tsv")) for phase in ("warm-up", "end"))
    if not any(tally.total_ns for tally in warm.values()):
        raise Failure(f"CUPTI timed no kernel in {worker.stem.name}")
    return Account(stats.add_up([*early.items(), *warm.items()]), warm)


def ktraces_account(worker: Worker) -> Account:
    early = tools.tallies_of_report(tools.read_report(worker.file(".warm-up.json")))
    report = tools.read_report(worker.file(".end.json"))
    whole = tools.tallies_of_report(report)
    return Account(
        whole, stats.since(early, whole),
        {row["symbol"]: row["name"] for row in report["kernels"]},
        [note["code"] for note in report["notes"]],
        report["devices"][0]["offset_ns"] if report["devices"] else None,
    )


def kernel_figures(rows: Sequence[stats.Difference], names: dict[str, str]) -> list[dict[str, Any]]:
    whole_ns = sum(row.truth.total_ns for row in rows)
    return [
        {
            "name": names.get(row.kernel, row.kernel), "symbol": row.kernel,
            "calls": row.ours.calls, "cupti_calls": row.truth.calls, "timed": row.ours.timed,
            "mean_ns": row.ours.mean_ns, "cupti_mean_ns": row.truth.mean_ns,
            "error": row.excess_ns / whole_ns,
        }
        for row in rows
    ]


def print_kernel(kernel: dict[str, Any]) -> None:
    name = kernel["name"].removeprefix("void ").replace("at::native::", "")
    print(
        f"    {kernel['error']:+7.2%} {shown(kernel['cupti_mean_ns'], '.0f'):>8}"
        f" {shown(kernel['mean_ns'], '.0f'):>8}  {kernel['timed']}/{kernel['calls']}  {name[:64]}"
    )


def judge(session: Session, table: Table, label: tuple[str, str], truth: Account, ours: Account,
          checks: tuple[float, float], tolerance: float) -> None:
    rows = stats.differences(truth.whole, ours.whole)
    warm_rows = stats.differences(truth.warm, ours.warm)
    miscounts = stats.miscounted(rows)
    same_check = (f"{checks[0]:.4g}" == f"{checks[1]:.4g}"
                  or math.isclose(*checks, rel_tol=tolerance))
    calls = sum(row.truth.calls for row in rows)
    timed = sum(row.ours.timed for row in rows)
    kernels = kernel_figures(rows, ours.names)
    # ktrace times nothing while CUPTI records in its process.
    error, warm_error, bias_ns = (None, None, None) if session.same_process else (
        stats.error(rows), stats.error(warm_rows), stats.bias_ns(rows)
    )

    table.row(
        *label, shown(error, ".2%"), shown(warm_error, ".2%"), shown(bias_ns, "+.0f"),
        f"{sum(row.truth.total_ns for row in rows) / calls / 1e3:.1f}", calls,
        f"{timed / calls:.1%}", f"{len(miscounts)} differ" if miscounts else "equal",
        "same" if same_check else "CHANGED", shown(ours.offset_ns, ".0f"), " ".join(ours.notes),
    )
    for kernel in kernels[:session.worst] if error is not None else ():
        print_kernel(kernel)
    for row in miscounts[:MISCOUNTS_SHOWN]:
        print(f"    {row.ours.calls} calls, CUPTI {row.truth.calls}: {row.kernel[:80]}")
    session.record(
        "cuda-accuracy", workload=label[0], tool=label[1], same_process=session.same_process,
        error=error, warm_error=warm_error, bias_ns=bias_ns, calls=calls, timed=timed,
        offset_ns=ours.offset_ns, notes=ours.notes, bare_check=checks[0], check=checks[1],
        kernels=kernels, warm_kernels=kernel_figures(warm_rows, ours.names),
    )
    if miscounts or not same_check:
        session.fail(f"{'-'.join(label)}: {'counts' if miscounts else 'check'} differed")


def run_whole(tool: Tool, worker: Worker, steps: int) -> list[Block]:
    """One script from the context on, so that the budget earns nothing by waiting."""
    saves = [tool.save(worker.file(phase)) for phase in (".warm-up", ".end")]
    if tool.is_ktrace:
        # Paused, or the writing would be idle time of the program's.
        saves[0] = [*tool.off, *saves[0], *tool.on]
    with turn(worker):
        return worker.run(WARM_UP_STEPS, *saves[0], steps, *saves[1])


def measure(session: Session, table: Table, program: Program, crew: Crew,
            plan: Plan) -> list[cuda_steps.Pair]:
    """Returns each run under ktrace with CUPTI's, for the tables that follow."""

    def run_one(tool: Tool, worker: Worker) -> tuple[float, cuda_steps.Run]:
        warm_up, steps = run_whole(tool, worker, plan.steps)
        if (session.at_once or program.at_once) < len(crew):
            session.retire([worker])
        return warm_up.result, cuda_steps.Run(worker, plan.steps, steps.wall_s * 1e9)

    pairs, truth, cuptis_run = [], None, None
    if "cupti" in crew:
        _, cuptis_run = run_one(*crew["cupti"])
        truth = cuptis_account(crew["cupti"][1])
    for tool, worker in crew.values():
        if tool.name not in ("bare", "cupti"):
            with session.attempt():
                check, our_run = run_one(tool, worker)
                ours = ktraces_account(worker) if tool.is_ktrace else cuptis_account(worker)
                label = program.name, tool.name
                judge(session, table, label, truth or cuptis_account(worker), ours,
                      (plan.check, check), program.check_tolerance)
                if tool.is_ktrace:
                    pairs.append(cuda_steps.Pair(*label, cuptis_run or our_run, our_run))
    return pairs


def make_plans(session: Session, crews: Sequence[tuple[Program, Crew]]) -> dict[str, Plan]:
    """The bare processes warm up while the others import, and so fill the autotuners' caches."""
    bares = [crew["bare"][1] for _, crew in crews]
    warm_ups = side_by_side(bares, WARM_UP_STEPS)
    await_ready(worker for _, crew in crews for _, worker in crew.values())
    plans = {}
    for (program, _), bare, warm_up in zip(crews, bares, warm_ups):
        with session.attempt(), turn(bare):
            seconds = LENGTH_MARGIN * (session.seconds or program.accuracy_s)
            plans[program.name] = Plan(math.ceil(seconds / bare.step_seconds()), warm_up[0].result)
    session.retire(bares)
    return plans


def run(session: Session, programs: Sequence[Program]) -> None:
    cupti = tools.cupti(session.build)
    cupti = replace(cupti, variables=cupti.variables | {"REFEREE_BUSY": "1"})
    if session.same_process:
        kit = [tool.beside(cupti) for tool in session.budgets()]
    else:
        kit = [cupti, *session.budgets()]
        kit += [replace(cupti, name="cupti2")] if "cupti2" in session.tools else []
    crews = [(program, session.hire(program, kit)) for program in programs]
    plans = make_plans(session, crews)

    title = "CUDA against CUPTI: error over the whole run, and once warm."
    if session.worst:
        title += "\nUnder each row: a kernel's error, CUPTI's mean ns, ktrace's, and timed/calls."
    table = Table(
        title, "workload   ", "tool   ", "  error", "   warm", " bias ns", " mean us", "   calls",
        "  timed", "counts  ", "check  ", " offset ns", "notes",
    )
    pairs = []
    for program, crew in crews:
        if program.name in plans:
            with session.attempt():
                pairs += measure(session, table, program, crew, plans[program.name])
        session.retire([worker for _, worker in crew.values()])
    session.wind_up()
    cuda_steps.judge(session, pairs)
