"""Whether programs behave under ktrace as they do alone. disturbance_cases.py lists them."""

import contextlib
import time
from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from . import tools
from .disturbance_cases import REPORT_KEYS, Case, Figures, Rule, report_figures
from .programs import BENCH, Program, python_worker
from .session import Session, Table, await_ready, side_by_side
from .tools import BARE, Tool
from .worker import Child, Failure, Worker

# Of the runs that need not be alone. With many more, a wait could time out by itself.
AT_ONCE = 8
# No case takes more than a few seconds, so a longer one has hung.
LIMIT_S = 30

Runs = Sequence[tuple[Tool, Child]]


def program_for(session: Session, case: Case) -> Program:
    if case.imports:
        file = BENCH / "disturbance/torch_timers.py"
        command = python_worker(file, case.arguments, *case.imports)
    else:
        disturbed = tools.built(session.build / "bench/disturbance/disturbed")
        words = (str(disturbed.parent) if word == "FOLDER" else word
                 for word in case.arguments.split())
        command = (str(disturbed), *words)
    return Program(case.name, "cuda", command, case.variables)


def kit_for(session: Session, case: Case) -> list[Tool]:
    more_bare = [replace(BARE, name=f"bare{run + 1}") for run in range(1, case.bare_runs)]
    return [BARE, *more_bare, *session.budgets()]


def parse_figures(output: str) -> Figures:
    figures: Figures = {}
    for line in output.splitlines():
        key, _, text = line.partition(" ")
        try:
            figures[key] = float(text)
        except ValueError:
            figures[key] = text
    return figures


def read_figures(tool: Tool, child: Child) -> Figures:
    if child.failure:
        raise child.failure
    figures = parse_figures(child.wait())
    figures["log_lines"] = len(tools.read_text(child.file(".log")).splitlines())
    if tool.is_ktrace:
        figures |= report_figures(tools.read_report(child.file(".json")), figures)
    return figures


def holds(rule: Rule, tool: Tool, figures: Figures, bares: Sequence[Figures]) -> bool:
    """Bare runs are judged too: a rule that they break says nothing of ktrace."""
    if rule.key in REPORT_KEYS and not tool.is_ktrace:
        return True
    try:
        return rule.holds(figures[rule.key], bares)
    except KeyError:
        return False


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return "-" if value is None else str(value)


def judge(session: Session, table: Table, case: Case, runs: Runs) -> None:
    figures: dict[str, Figures] = {tool.name: {} for tool, _ in runs}
    for tool, child in runs:
        with session.attempt():
            figures[tool.name] = read_figures(tool, child)
    bares = [figures[tool.name] for tool, _ in runs if not tool.is_ktrace]

    broken = {}
    for index, rule in enumerate(case.rules):
        fails = [tool.name for tool, _ in runs if not holds(rule, tool, figures[tool.name], bares)]
        if fails:
            broken[rule.key] = fails
        table.row(
            "" if index else case.name, rule.key,
            " ".join(dict.fromkeys(cell(bare.get(rule.key)) for bare in bares)),
            *(cell(figures[tool.name].get(rule.key)) for tool, _ in runs if tool.is_ktrace),
            rule.right, f"NO: {' '.join(fails)}" if fails else "yes" if rule.right else "",
        )
    session.record("disturbance", case=case.name, holds=not broken, broken=broken, figures=figures)
    if broken:
        session.fail(f"{case.name} does not hold: {', '.join(broken)}")


def run_programs(session: Session, table: Table, cases: Sequence[Case], at_once: int) -> None:
    running: deque[Child] = deque()
    started: list[tuple[Case, Runs]] = []

    def finish_oldest() -> None:
        with contextlib.suppress(Failure):
            running.popleft().wait()

    for case in cases:
        with session.attempt():
            program, runs = program_for(session, case), []
            for tool in kit_for(session, case):
                if len(running) == at_once:
                    finish_oldest()
                running.append(session.start(program, tool))
                running[-1].limit_s = min(LIMIT_S, session.limit_s)
                runs.append((tool, running[-1]))
            started.append((case, runs))
        # Rows are printed as soon as they can be, in case the benchmark is cut short.
        while started and not any(child in running for _, child in started[0][1]):
            judge(session, table, *started.pop(0))
    for rest in started:
        judge(session, table, *rest)


def run_workers(session: Session, workers: Sequence[Worker]) -> None:
    """A set-up measures time, so it has the GPU to itself. The step does not need that."""
    for worker in workers:
        side_by_side([worker], 0)
    side_by_side(workers, 1)
    session.retire(workers)


def run(session: Session, cases: Sequence[Case]) -> None:
    table = Table(
        "Programs that a timer can disturb", "case         ", "figure        ", " " * 15 + "bare",
        *(tool.name.rjust(9) for tool in session.budgets()), "right       ", "holds",
    )
    start = time.monotonic()
    crews = [
        (case, [(tool, session.start_worker(program_for(session, case), tool))
                for tool in kit_for(session, case)])
        for case in cases if case.imports
    ]
    workers = [worker for _, crew in crews for _, worker in crew]
    programs = [case for case in cases if not case.imports]

    run_programs(session, table, [case for case in programs if not case.alone],
                 session.at_once or AT_ONCE)
    await_ready(workers)
    shared_end = time.monotonic()
    run_programs(session, table, [case for case in programs if case.alone], 1)
    alone_end = time.monotonic()
    run_workers(session, workers)
    for case, crew in crews:
        judge(session, table, case, crew)
    print(f"\nSide by side: {shared_end - start:.0f} s. Alone: {alone_end - shared_end:.0f} s. "
          f"PyTorch: {time.monotonic() - alone_end:.0f} s.")
    session.wind_up()
