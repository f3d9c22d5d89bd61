"""What each tool adds to a step, against bare processes.

Two processes of one program can differ by more than ktrace costs, and a host's speed wanders. So
each tool has several processes, which take short turns in random order, and the margin is taken
over processes. Each is then also compared with itself, in pairs of blocks, paused and running.
"""

import random
import statistics
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

from . import stats, tools
from .programs import Program
from .session import WARM_UP_STEPS, Session, Table, await_ready, shown, side_by_side, turn
from .tools import BARE, Tool
from .worker import Failure, Worker

DEFAULT_S = 20
# The budget's feedback needs a little time after a reset.
SETTLING_S = 0.4
TURN_S = 0.05
# A turn's first steps are not measured: they find the caches cold and the GPU in another context.
LEAD_IN_S = 0.005
# A host's speed wanders over tens of milliseconds, so a pair must be shorter than that.
BLOCK_S = 0.004
# CUPTI takes longer to switch.
CUPTI_BLOCK_S = 0.03
PAIRS_SHARE = 0.3
# The smallest effect needs the most time. Other tools have a weight of 1.
WEIGHTS = {"bare": 2, "1%": 3, "default": 2}


@dataclass(frozen=True)
class Pace:
    """Turns seconds into steps, the same for all of a program's processes."""

    step_s: float

    def steps(self, seconds: float, least: int = 1) -> int:
        return max(least, round(seconds / self.step_s))

    @property
    def lead_in(self) -> int:
        return self.steps(LEAD_IN_S)

    @property
    def turn(self) -> int:
        return self.steps(TURN_S, least=2)


@dataclass(frozen=True)
class Claim:
    """What ktrace's report says."""

    calls: int = 0
    timed: int = 0
    added_s: float = 0


@dataclass
class Process:
    """ktrace is paused whenever it waits, or its budget would save up for the next turn."""

    tool: Tool
    worker: Worker
    steps_s: list[float] = field(default_factory=list)
    steps_run: int = 0  # In turns, with their lead-ins.
    claim: Claim = Claim()  # For the same steps.
    pairs: list[tuple[float, float]] = field(default_factory=list)  # Paused and running seconds.
    peak_mib: float | None = None
    finished: bool = False

    @property
    def weight(self) -> int:
        return WEIGHTS.get(self.tool.name, 1)

    def run(self, *script: str | int) -> list[float]:
        """The seconds that each count of steps took, with the tool running."""
        if self.tool.is_ktrace:
            script = (*self.tool.on, *script, *self.tool.off)
        with turn(self.worker):
            return [block.wall_s for block in self.worker.run(*script)]

    def read_claim(self, phase: str) -> Claim:
        self.worker.run(*self.tool.save(self.worker.file(phase)))
        report = tools.read_report(self.worker.file(f"{phase}.json"))
        rows = tools.work_rows(report)
        return Claim(sum(row["calls"] for row in rows), sum(row["timed"] for row in rows),
                     report["host"]["added_ns"] / 1e9)

    def settle(self, pace: Pace) -> None:
        """The reset forgets what the budget earned and owed during the set-up.
        The others run for as long, so that all have the same past."""
        if self.tool.is_ktrace:
            self.run("ktrace_reset", pace.steps(SETTLING_S))
            self.claim = self.read_claim(".settled")
        else:
            self.run(pace.steps(SETTLING_S))

    def take_turn(self, pace: Pace) -> None:
        self.steps_s += self.run(pace.lead_in, *[1] * pace.turn)[1:]
        self.steps_run += pace.lead_in + pace.turn

    def end_turns(self) -> None:
        if self.worker.failure:
            raise self.worker.failure
        if self.tool.is_ktrace:
            start, end = self.claim, self.read_claim(".steps")
            self.claim = Claim(end.calls - start.calls, end.timed - start.timed,
                               end.added_s - start.added_s)
            if not self.claim.calls:
                raise Failure(f"{self.worker.stem.name} counted nothing")
        self.peak_mib = self.worker.peak_mib()
        self.finished = True

    def add_pairs(self, pace: Pace, seconds: float, generator: random.Random) -> None:
        block = pace.steps(CUPTI_BLOCK_S if self.tool.is_cupti else BLOCK_S)
        # Switching CUPTI has a cost of its own, which one more step keeps out of the block.
        spacer = int(self.tool.is_cupti)
        coins = stats.balanced_coins(pace.steps(seconds / 2 / (block + spacer), least=2), generator)
        order = [running for first in coins for running in (first, not first)]
        script: list[str | int] = [pace.lead_in]
        for previous, running in zip([True, *order], order):
            if running != previous:
                script += self.tool.on if running else self.tool.off
            script += [spacer, block]
        times = self.run(*script)[2::2]
        for first, a, b in zip(coins, times[::2], times[1::2]):
            self.pairs.append((b, a) if first else (a, b))


def warm_up(program: Program, wave: Sequence[Process]) -> None:
    """Each context is made with the GPU to itself. So is all of a set-up that autotunes."""
    workers = [process.worker for process in wave]
    if program.api == "cuda" and len(wave) > 1:
        side_by_side(workers, "start_driver")
        for worker in workers:
            side_by_side([worker], "open_cuda", "launch_once")
    for group in [[worker] for worker in workers] if program.autotunes else [workers]:
        side_by_side(group, WARM_UP_STEPS)


def run_wave(session: Session, wave: Sequence[Process], everyone: Sequence[Process], pace: Pace,
             generator: random.Random) -> None:
    seconds = session.seconds or DEFAULT_S
    round_steps = (pace.lead_in + pace.turn) * sum(process.weight for process in everyone)
    switch_weight = sum(process.weight for process in everyone if process.tool.on)

    for process in wave:
        with session.attempt():
            process.settle(pace)
    turns = [process for process in wave for _ in range(process.weight)]
    for _ in range(pace.steps(seconds * (1 - PAIRS_SHARE) / round_steps)):
        for process in generator.sample(turns, len(turns)):
            with session.attempt():
                process.take_turn(pace)
    for process in wave:
        with session.attempt():
            process.end_turns()
            if process.tool.on:
                pairs_s = seconds * PAIRS_SHARE * process.weight / switch_weight
                process.add_pairs(pace, pairs_s, generator)


def show(session: Session, table: Table, name: str, ours: Sequence[Process],
         bare: Sequence[Process]) -> None:
    tool = ours[0].tool
    means_s, bare_means_s = ([statistics.fmean(each.steps_s) for each in side]
                             for side in (ours, bare))
    slowest_s, bare_slowest_s = (
        stats.one_in_a_thousand([step_s for each in side for step_s in each.steps_s])
        for side in (ours, bare)
    )
    slowest_ratio = slowest_s / bare_slowest_s if slowest_s and bare_slowest_s else None
    slowdown = stats.slowdown_between(bare_means_s, means_s) if tool is not BARE else None
    pairs = [pair for each in ours for pair in each.pairs]
    against_paused = stats.slowdown(pairs) if pairs else None
    timed = claimed = None
    if tool.is_ktrace:
        timed = sum(each.claim.timed for each in ours) / sum(each.claim.calls for each in ours)
        bare_s = sum(each.steps_run for each in ours) * statistics.fmean(bare_means_s)
        claimed = sum(each.claim.added_s for each in ours) / bare_s
    peaks_mib = [each.peak_mib for each in ours if each.peak_mib]
    peak_mib = statistics.median(peaks_mib) if peaks_mib else None

    def with_margin(estimate: stats.Estimate | None) -> tuple[str, str]:
        return (f"{estimate.value:+.2%}", f"{estimate.margin:.2%}") if estimate else ("-", "-")

    table.row(
        name, tool.name, *with_margin(slowdown), shown(claimed, ".2%"),
        *with_margin(against_paused), shown(slowest_ratio, ".2f"), shown(timed, ".1%"),
        shown(peak_mib, ".0f"), " ".join(f"{mean_s * 1e3:.4g}" for mean_s in sorted(means_s)),
    )
    session.record(
        "overhead", workload=name, tool=tool.name, slowdown=slowdown and asdict(slowdown),
        claimed=claimed, against_paused=against_paused and asdict(against_paused),
        p999_s=slowest_s, p999_ratio=slowest_ratio, timed=timed, peak_mib=peak_mib,
        processes=[
            {"step_s": mean_s, "steps": len(each.steps_s), "steps_run": each.steps_run,
             "slowest_s": sorted(each.steps_s)[-5:], "pairs": each.pairs, **asdict(each.claim)}
            for each, mean_s in zip(ours, means_s)
        ],
    )


def kit_for(session: Session, program: Program, copy: int) -> list[Tool]:
    kit = [BARE, *session.budgets()]
    if "cupti" in session.tools and program.api == "cuda":
        with session.attempt():
            kit.append(tools.cupti(session.build))
    if "nsys" in session.tools and session.nsys:
        output = session.scratch / f"{program.name}-{copy}"
        kit.append(tools.nsys(session.nsys, program.api, output))
    return kit


def measure(session: Session, table: Table, program: Program) -> None:
    generator = random.Random(1)
    everyone = []
    for copy in range(session.processes):
        kit = kit_for(session, program, copy)
        # The very first process is bare: it sets the pace, and fills an autotuner's cache.
        for tool in generator.sample(kit, len(kit)) if copy else kit:
            everyone.append(Process(tool, session.start_worker(program, tool, f"-{copy}")))
    await_ready(process.worker for process in everyone)

    # A wave is the processes that have a context together: as many of each tool, if all fit.
    at_once = session.at_once or program.at_once
    size = at_once - at_once % len(kit) or at_once
    pace = None
    for start in range(0, len(everyone), size):
        wave = everyone[start:start + size]
        warm_up(program, wave)
        if not pace:
            with turn(wave[0].worker):
                pace = Pace(wave[0].worker.step_seconds())
        run_wave(session, wave, everyone, pace, generator)
        session.retire([process.worker for process in wave])

    finished = {
        tool.name: [each for each in everyone if each.tool.name == tool.name and each.finished]
        for tool in kit
    }
    for ours in finished.values():
        if len(ours) > 1 and len(finished["bare"]) > 1:
            show(session, table, program.name, ours, finished["bare"])


def run(session: Session, programs: Sequence[Program]) -> None:
    table = Table(
        "Slowdown against bare processes, the cost that the report claims, and slowdown against\n"
        "the same process paused. Margins are 95%. p99.9 is that step over bare's.",
        "workload", "tool   ", " slowdown", "    +/-", " claimed", " vs paused", "    +/-",
        " p99.9", "  timed", " peak MiB", "ms/step of each process",
    )
    for program in programs:
        with session.attempt():
            measure(session, table, program)
        session.wind_up()
