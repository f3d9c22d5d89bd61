"""How much GPU time has a Python line, a category, an operator and a module, at the default budget.
"""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from . import programs, tools
from .programs import Program
from .session import WARM_UP_STEPS, Session, Table, await_ready, side_by_side, turn
from .worker import Failure, Worker

USUAL = ("finetune", "resnet", "decode", "graph", "slow-loader")
OWNERS = ("line", "category", "op", "module")
SECONDS = 2
OPERATORS_COMPARED = 10
REFEREE = Program("torch-profiler", "cuda", programs.python_worker(
    programs.BENCH / "referee/torch_operators.py", "torch-profiler", "torch"))


def shares_by(report: Any, owner: str) -> dict[str | None, float]:
    """Of kernels and operations together. None is the time that has no such owner."""
    totals: dict[str | None, float] = defaultdict(float)
    for row in report["kernels"] + report["operations"]:
        if owner == "category":
            totals[None if row[owner] == "other" else row[owner]] += row["total_ns"] or 0
        elif "origins" not in row:
            totals[None] += row["total_ns"] or 0
        else:
            for part in row["origins"]:
                totals[report["origins"][part["origin"]][owner]] += part["total_ns"] or 0
    whole_ns = sum(totals.values())
    if not whole_ns:
        raise Failure("nothing was timed")
    return {name: ns / whole_ns for name, ns in totals.items()}


def profile(session: Session, ktrace: tools.Tool, worker: Worker) -> Any:
    with turn(worker):
        steps = math.ceil((session.seconds or SECONDS) / worker.step_seconds())
        worker.run("ktrace_reset", steps, *ktrace.save(worker.file(".end")))
    worker.dismiss()
    return tools.read_report(worker.file(".end.json"))


def compare_operators(session: Session, report: Any, referee: Worker) -> None:
    with turn(referee):
        referee.run(1)
    referee.dismiss()
    theirs, ours = json.loads(referee.wait().splitlines()[-1]), shares_by(report, "op")
    table = Table("The largest operators of finetune, as shares of its GPU time.",
                  "operator".ljust(52), " ktrace", " torch.profiler", " points")
    for name in sorted(theirs, key=theirs.get, reverse=True)[:OPERATORS_COMPARED]:
        share = ours.get(name, 0)
        table.row(name, f"{share:.1%}", f"{theirs[name]:.1%}",
                  f"{100 * (share - theirs[name]):+.1f}")
        session.record("operator", name=name, share=share, torch_profiler=theirs[name])


def check_idle_line(session: Session, report: Any, source: Path) -> None:
    lines = enumerate(source.read_text(encoding="utf-8").splitlines(), 1)
    sleeps = [f"{source.name}:{number}" for number, text in lines if "time.sleep(" in text]
    idle = report["activity"] and report["activity"]["idle"]
    where = (idle[0]["where"] if idle else None) or "no place"
    print(f"\nThe slow loader's largest idle time is at {where}. It sleeps at {sleeps[0]}.")
    session.record("idle-line", where=where, sleeps_at=sleeps[0])
    if where.split()[0] not in sleeps:
        session.fail("slow-loader: the largest idle time is not at the line that sleeps")


def run(session: Session, chosen: Sequence[Program]) -> None:
    ktrace = tools.ktrace(session.build, "default")
    workers = {program.name: session.start_worker(program, ktrace) for program in chosen}
    referee = session.start_worker(REFEREE, tools.BARE) if "finetune" in workers else None
    everyone = [*workers.values(), *filter(None, [referee])]
    await_ready(everyone)
    # Side by side they set up sooner. A reset then forgets what they read meanwhile.
    side_by_side(everyone, 0)
    side_by_side(list(workers.values()), WARM_UP_STEPS)

    table = Table("The share of GPU time that has each owner.", "workload   ", "   line",
                  " category", " operator", "  module", "  the largest line")
    reports = {}
    for name, worker in workers.items():
        with session.attempt():
            reports[name] = report = profile(session, ktrace, worker)
            shares = {owner: 1 - shares_by(report, owner).get(None, 0) for owner in OWNERS}
            lines = shares_by(report, "line")
            table.row(name, *(f"{share:.1%}" for share in shares.values()),
                      max(lines, key=lambda line: lines[line]) or "-")
            session.record("owners", workload=name, **shares)
    if referee and "finetune" in reports:
        with session.attempt():
            compare_operators(session, reports["finetune"], referee)
    if "slow-loader" in reports:
        check_idle_line(session, reports["slow-loader"], programs.BENCH / "workloads/finetune.py")
    session.wind_up()
