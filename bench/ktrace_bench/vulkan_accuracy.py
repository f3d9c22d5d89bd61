"""Vulkan counts against the counting layer, and times against a stopwatch."""

from collections import Counter
from collections.abc import Sequence

from . import programs, tools
from .programs import Program
from .session import Session, Table, turn
from .tools import BARE
from .worker import Worker

SPIN_TARGETS_US = (20, 200)
# Enough dispatches in a submit that its own latency is lost among them.
SPIN_DISPATCHES = 1000
SPIN_ROUNDS = 5


def compare_counts(session: Session, table: Table, program: Program) -> None:
    counts = session.scratch / f"{program.name}.tsv"
    kit = (BARE, tools.count_layer(session.build, counts), tools.ktrace(session.build, "all"))
    children = [session.start(program, tool) for tool in kit]
    bare_output, _, our_output = (child.wait() for child in children)

    # The two name shaders differently, so they are compared as sets of counts.
    truth = [tally.calls for tally in tools.read_count_layer(counts).values()]
    rows = tools.kernel_rows(tools.read_report(children[-1].file(".json")))
    ours = [row["calls"] for row in rows]
    timed = sum(row["timed"] for row in rows)
    equal, same_output = Counter(ours) == Counter(truth), our_output == bare_output

    table.row(program.name, len(truth), sum(truth), sum(ours), timed,
              "equal" if equal else "DIFFER", "same" if same_output else "CHANGED")
    session.record("vulkan-counts", workload=program.name, layer=sorted(truth), ktrace=sorted(ours),
                   timed=timed, same_output=same_output)
    if not (equal and same_output and timed == sum(truth)):
        session.fail(f"{program.name}: counts, readings or output differed")


def run_counts(session: Session, scripts: Sequence[Program]) -> None:
    table = Table("Vulkan against the counting layer", "workload", " kernels", " dispatches",
                  " counted", " timed", "counts", "output")
    for program in scripts:
        with session.attempt():
            compare_counts(session, table, program)
        session.kill_children()


def calibrate(bare: Worker, target_us: float) -> int:
    """The rounds of the shader's loop that take about that long."""
    rounds = 16
    for _ in range(8):
        took_us = bare.run(f"set_rounds={rounds}", 1, 1)[1].wall_s * 1e6 / SPIN_DISPATCHES
        before, rounds = rounds, max(1, round(rounds * target_us / took_us))
        if abs(rounds - before) < 0.1 * before:
            break
    return rounds


def compare_times(session: Session, table: Table, target_us: float) -> None:
    program = programs.dispatches(session.build, f"spin{target_us}", "submit", SPIN_DISPATCHES)
    crew = session.hire(program, [tools.ktrace(session.build, "all")])
    (_, bare), (tool, ours) = crew.values()
    ours.connect()
    with turn(bare):
        setting = f"set_rounds={calibrate(bare, target_us)}"
    bare.run(setting, 1)
    ours.run(setting, 1, "ktrace_reset")

    submits, wall_s = max(1, round(100 / target_us)), 0.0
    for _ in range(SPIN_ROUNDS):
        with turn(bare):
            wall_s += bare.run(submits)[0].wall_s
        with turn(ours):
            ours.run(submits)
    ours.run(*tool.save(ours.file(".steps")))

    calls = SPIN_ROUNDS * submits * SPIN_DISPATCHES
    report = tools.read_report(ours.file(".steps.json"))
    tallies = tools.tallies_of_report(report).values()
    bare_ns, mean_ns = wall_s * 1e9 / calls, sum(tally.total_ns for tally in tallies) / calls
    table.row(f"{target_us} us", calls, f"{bare_ns / 1e3:.2f}", f"{mean_ns / 1e3:.2f}",
              f"{mean_ns / bare_ns - 1:+.1%}")
    session.record("vulkan-times", target_us=target_us, calls=calls, bare_ns=bare_ns,
                   mean_ns=mean_ns)
    if sum(tally.calls for tally in tallies) != calls:
        session.fail(f"{program.name}: counts differed")


def run_times(session: Session) -> None:
    table = Table("Vulkan against the bare wall time of a dispatch and its barrier", "aimed at",
                  " dispatches", " bare us", " ktrace us", " difference")
    for target_us in SPIN_TARGETS_US:
        with session.attempt():
            compare_times(session, table, target_us)
        session.wind_up()
