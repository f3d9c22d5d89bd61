"""What each tool adds to a step.

Two processes of one program differ by more than ktrace costs. So each process runs pairs of short
blocks of steps, one with its tool paused and one with it running, and is compared with itself.
"""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from . import hooks, stats, tools
from .programs import Program
from .session import Crew, Session, Table, shown, turn, warm_up
from .tools import Tool
from .worker import Failure, Worker

# A host's speed wanders over tens of milliseconds, so a pair must be shorter than that.
BLOCK_S = 0.004
# CUPTI takes longer to switch.
CUPTI_BLOCK_S = 0.03
ROUNDS = 4
DEFAULT_S = 22
# The smallest effect needs the most time.
TIME_SHARES = {"bare": 0.1, "1%": 0.55, "all": 0.08, "cupti": 0.19, "nsys": 0.08}
# The budget's feedback needs a little time after a reset.
SETTLING_S = 0.4


@dataclass
class Series:
    tool: Tool
    worker: Worker
    block_steps: int
    settling_steps: int
    pairs: list[tuple[float, float]] = field(default_factory=list)  # Paused and running seconds.

    def settle(self) -> None:
        """Leaves the tool paused, as it is between rounds."""
        script: list[str | int] = [1]
        if self.tool.is_ktrace:
            script = ["ktrace_reset", self.settling_steps]
        with turn(self.worker):
            self.worker.run(*script, *self.tool.off)

    def add_pairs(self, count: int, generator: random.Random) -> None:
        coins = stats.balanced_coins(count, generator)
        order = [running for first in coins for running in (first, not first)]
        script: list[str | int] = [max(1, self.block_steps // 4)]
        for previous, running in zip([False, *order], order):
            if running != previous:
                script += self.tool.on if running else self.tool.off
            # Switching CUPTI has a cost of its own, which one more step keeps out of the block.
            script += [int(self.tool.is_cupti), self.block_steps]
        if order[-1]:
            script += self.tool.off
        with turn(self.worker):
            times = [block.wall_s for block in self.worker.run(*script)[2::2]]
        for first, a, b in zip(coins, times[::2], times[1::2]):
            self.pairs.append((b, a) if first else (a, b))

    def step_s(self, running: bool) -> float:
        return sum(pair[running] for pair in self.pairs) / len(self.pairs) / self.block_steps


def read_own_account(series: Series) -> tuple[float, float, float]:
    """Calls per step, the share of them that were timed, and the cost that ktrace admits to."""
    series.worker.run(*series.tool.save(series.worker.file(".steps")))
    report = tools.read_report(series.worker.file(".steps.json"))
    steps = series.settling_steps + len(series.pairs) * series.block_steps
    rows = tools.kernel_rows(report)
    calls = sum(row["calls"] for row in rows)
    if not calls:
        raise Failure(f"{series.worker.stem.name} counted nothing")
    claimed = report["host"]["added_ns"] / 1e9 / steps / series.step_s(False)
    return calls / steps, sum(row["timed"] for row in rows) / calls, claimed


def show(session: Session, table: Table, name: str, series: Series, bare: Series,
         paused_ns: float | None) -> None:
    tool = series.tool
    paused_cost = timed = claimed = None
    if tool.is_ktrace:
        calls_per_step, timed, claimed = read_own_account(series)
        if paused_ns is not None:
            paused_cost = calls_per_step * paused_ns / 1e9 / series.step_s(False)

    # The bare process has no switch either, so its figure shows what the method makes of nothing.
    within = stats.slowdown(series.pairs) if tool.on or series is bare else None
    step_s = series.step_s(True) if tool.on else (series.step_s(True) + series.step_s(False)) / 2
    against_bare = 2 * step_s / (bare.step_s(True) + bare.step_s(False)) - 1
    total = within.value + (paused_cost or 0) if within else None
    peak_mib = series.worker.peak_mib()

    table.row(
        name, tool.name, f"{step_s * 1e3:.3f}", shown(total, "+.2%"),
        shown(within.margin if within else None, ".2%"), len(series.pairs),
        shown(paused_cost, ".2%"), f"{against_bare:+.1%}", shown(timed, ".1%"),
        shown(claimed, ".2%"), shown(peak_mib, ".0f"),
    )
    session.record(
        "overhead", workload=name, tool=tool.name, step_s=step_s, slowdown=total,
        within_process=asdict(within) if within else None, paused_cost=paused_cost,
        against_bare=against_bare, timed=timed, claimed=claimed, peak_mib=peak_mib,
        block_steps=series.block_steps, settling_steps=series.settling_steps, pairs=series.pairs,
    )


def measure(session: Session, table: Table, program: Program, crew: Crew,
            paused_ns: float | None) -> None:
    _, bare = crew["bare"]
    with turn(bare):
        step_s = bare.step_seconds()

    def steps_in(seconds: float) -> int:
        return max(1, round(seconds / step_s))

    every = [
        Series(tool, worker, steps_in(CUPTI_BLOCK_S if tool.is_cupti else BLOCK_S),
               steps_in(SETTLING_S))
        for tool, worker in crew.values()
    ]
    generator = random.Random(1)

    for series in every:
        with session.attempt():
            series.settle()
    for _ in range(ROUNDS):
        for series in every:
            seconds = (session.seconds or DEFAULT_S) * TIME_SHARES[series.tool.name] / ROUNDS
            with session.attempt():
                series.add_pairs(steps_in(seconds / (2 * series.block_steps)), generator)
    for series in every:
        if not series.worker.failure and not bare.failure:
            with session.attempt():
                show(session, table, program.name, series, every[0], paused_ns)


def kit_for(session: Session, program: Program) -> list[Tool]:
    kit = session.budgets()
    if "cupti" in session.tools and program.api == "cuda":
        with session.attempt():
            kit.append(tools.cupti(session.build))
    if "nsys" in session.tools and session.nsys:
        kit.append(tools.nsys(session.nsys, program.api, session.scratch / program.name))
    return kit


def run(session: Session, programs: Sequence[Program]) -> None:
    paused_ns = {}
    for api in sorted({program.api for program in programs}):
        with session.attempt():
            paused_ns[api] = hooks.paused_call_ns(session, api)
        session.wind_up()

    crews = [(program, session.hire(program, kit_for(session, program))) for program in programs]
    warm_up(crews)
    table = Table(
        "Slowdown: running against paused in one process, with its 95% margin, plus the cost when\n"
        "paused. 'vs bare' compares two processes, which can differ by 10% on their own.",
        "workload", "tool ", " ms/step", " slowdown", "    +/-", " pairs", " paused", " vs bare",
        "  timed", " claimed", " peak MiB",
    )
    for program, crew in crews:
        with session.attempt():
            measure(session, table, program, crew, paused_ns.get(program.api))
    session.wind_up()
