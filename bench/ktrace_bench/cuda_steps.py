"""What a report says of the whole step, from accuracy's runs: copies and fills and the busy share
against CUPTI's, and steps and findings against what the workload is known to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from . import stats, tools
from .session import WARM_UP_STEPS, Session, Table, shown
from .worker import Worker

BUSY_POINTS = 3
MISCOUNTED_STEPS = 2
# The cause of the first finding. The other workloads' findings are only shown.
FIRST_FINDINGS = {"slow-loader": "host", "pageable": "pageable", "decode": "launch",
                  "finetune": "none", "resnet": "none"}


@dataclass(frozen=True)
class Run:
    worker: Worker
    steps: int  # After the warm-up, as is the wall time.
    wall_ns: float


@dataclass(frozen=True)
class Pair:
    workload: str
    tool: str
    cuptis: Run
    ours: Run

    def report(self) -> Any:
        return tools.read_report(self.ours.worker.file(".end.json"))


def verdict(holds: bool) -> str:
    return "yes" if holds else "NO"


def microseconds(tally: stats.Tally) -> str:
    return shown(tally.total_ns / tally.calls / 1e3 if tally.timed else None, ".2f")


def judge_operations(session: Session, table: Table, pair: Pair) -> None:
    files = (pair.cuptis.worker.file(f".{phase}.tsv") for phase in ("warm-up", "end"))
    truth = stats.add_up(
        row for path in files for row in tools.read_cupti(path, "operation").items()
    )
    rows = stats.differences(truth, tools.operations_of_report(pair.report()))
    miscounts = stats.miscounted(rows)
    for row in sorted(rows, key=lambda row: row.kernel):
        is_timed = row.ours.timed and row.truth.total_ns
        error = row.excess_ns / row.truth.total_ns if is_timed else None
        counts = f"NO: {row.truth.calls}, {row.truth.bytes}" if row in miscounts else "yes"
        table.row(pair.workload, pair.tool, row.kernel, row.ours.calls, row.ours.bytes,
                  row.ours.timed, microseconds(row.ours), microseconds(row.truth),
                  shown(error, "+.1%"), counts)
        session.record("cuda-operation", workload=pair.workload, tool=pair.tool, name=row.kernel,
                       ours=vars(row.ours), cupti=vars(row.truth), error=error)
    if miscounts:
        session.fail(f"{pair.workload}-{pair.tool}: copies or fills differed")


def judge_step(session: Session, table: Table, pair: Pair) -> None:
    report = pair.report()
    activity, steps = report["activity"], report["steps"]
    busy_ns = tools.read_busy_ns(pair.cuptis.worker.file(".end.tsv"))
    # CUPTI slows a run, so its busy time is also set against the steps that the report covers.
    our_wall_ns = steps["wall_ns"] * pair.cuptis.steps if steps else pair.ours.wall_ns
    in_its_run, in_ours = (100 * busy_ns / ns for ns in (pair.cuptis.wall_ns, our_wall_ns))
    busy = 100 * activity["busy_ns"] / activity["wall_ns"] if activity else None
    count, true_count = steps["count"] if steps else 0, WARM_UP_STEPS + pair.ours.steps
    causes = [finding["cause"] for finding in report.get("findings", [])] or ["none"]
    expected = FIRST_FINDINGS.get(pair.workload)

    near = [busy is not None and abs(busy - each) <= BUSY_POINTS for each in (in_its_run, in_ours)]
    table.row(
        pair.workload, pair.tool, shown(busy, ".1f"), f"{in_its_run:.1f}", verdict(near[0]),
        f"{in_ours:.1f}", verdict(near[1]), count, true_count,
        verdict(abs(count - true_count) <= MISCOUNTED_STEPS), " ".join(causes), expected or "",
        verdict(causes[0] == expected) if expected else "",
    )
    session.record(
        "cuda-step", workload=pair.workload, tool=pair.tool, busy_percent=busy,
        cupti_busy_percent=in_its_run, cupti_busy_percent_of_our_step=in_ours, steps=count,
        true_steps=true_count, findings=causes, expected_finding=expected,
    )


def judge(session: Session, pairs: Sequence[Pair]) -> None:
    if not pairs:
        return
    table = Table(
        "Copies and fills over the whole run. Calls and bytes must equal CUPTI's.",
        "workload   ", "tool   ", f"{'operation':30}", "  calls", "         bytes", "  timed",
        "  mean us", " CUPTI us", "   error", "equal",
    )
    for pair in pairs:
        with session.attempt():
            judge_operations(session, table, pair)
    # ktrace times nothing while CUPTI records in its process.
    if session.same_process:
        return
    table = Table(
        f"The step. Busy % must be within {BUSY_POINTS} points of CUPTI's busy time, over its own "
        f"run's wall time\nand over our step's. Steps must be within {MISCOUNTED_STEPS} of the "
        "truth.",
        "workload   ", "tool   ", " busy %", " its run", "near", " our step", "near", " steps",
        "  true", "near", "findings       ", "first   ", "right",
    )
    for pair in pairs:
        with session.attempt():
            judge_step(session, table, pair)
