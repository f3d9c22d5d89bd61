"""Vulkan times against a stopwatch."""

from . import programs, tools
from .session import Session, Table, turn
from .worker import Worker

SPIN_TARGETS_US = (20, 200)
# Enough dispatches in a submit that its own latency is lost among them.
SPIN_DISPATCHES = 1000
SPIN_ROUNDS = 5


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
