"""Modules and operators, and origins in stored reports, merges and flame graphs."""

import csv
import json
from collections import Counter

import harness
import pytest
import python_harness as python
from python_harness import owners

LINES = python.marked_lines("training.py")
STEPS = 10


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    folder = tmp_path_factory.mktemp("training")
    python.run("training.py", folder)
    [path] = folder.glob("*.json")
    return path


@pytest.fixture(scope="module")
def report(stored):
    return harness.load_report(stored)


def ktrace(folder, *arguments, status=0):
    return harness.run([harness.KTRACE, *arguments], folder, profiled=False, status=status)


def per_step(times_us):
    slack = {"rel": 0.1, "abs": 3 * STEPS} if harness.REAL_GPU else {"abs": 0.1}
    return pytest.approx({key: us * STEPS for key, us in times_us.items()}, **slack)


def test_a_kernel_has_its_innermost_operator_and_module(report):
    assert owners(report, "gemm", "line", "module", "op", "backward") == per_step({
        (LINES["linear"], "Linear", "aten::mm", None): 100,
        (LINES["backward"], "Linear", "aten::mm", "MmBackward0"): 200,
    })


def test_backward_time_is_shared_among_modules_as_forward_time_is(report):
    assert owners(report, "times", "line", "module") == per_step({
        (LINES["norm"], "Norm"): 10,
        (LINES["gate"], "Net"): 30,
        (LINES["backward"], "Norm"): 20,
        (LINES["backward"], "Net"): 60,
    })
    assert "backward-modules" in [note["code"] for note in report["notes"]]


@pytest.mark.parametrize("kernel, module, op", [
    ("accumulate", "Net", "aten::add_"),
    ("custom", "Net", "ScaleBackward"),
    ("update", "optimizer", "aten::add_"),
    ("orthogonalize", "optimizer", "aten::mm"),
    ("loss", None, "aten::add_"),
    ("dense", "Dense", None),
    ("overload", "Net", None),
])
def test_what_owns_a_kernel(report, kernel, module, op):
    assert list(owners(report, kernel, "module", "op")) == [(module, op)]


def test_origins_are_read_back_whole(stored, report, tmp_path):
    again = json.loads(ktrace(tmp_path, "report", stored, "-f", "json").stdout)
    for member in ("origins", "python_stacks", "kernels"):
        assert again[member] == report[member]


def test_a_merge_pairs_origins_and_keeps_the_time_that_has_none(stored, report, tmp_path):
    bare = json.loads(stored.read_text())
    for holder in (bare, *bare["kernels"]):
        del holder["origins"]
    (tmp_path / "bare.json").write_text(json.dumps(bare))
    moved = stored.read_text().replace(str(python.PROGRAMS), "/elsewhere")
    (tmp_path / "moved.json").write_text(moved)

    inputs = ["bare.json"] * 3 + [stored, "moved.json"]
    ktrace(tmp_path, "merge", *inputs, "-o", "sum.json")
    merged = harness.load_report(tmp_path / "sum.json")
    assert len(merged["origins"]) == len(report["origins"])
    assert merged["python_stacks"] == report["python_stacks"]
    assert owners(merged, "gemm", "line") == per_step(
        {LINES["linear"]: 200, LINES["backward"]: 400, None: 900}
    )


def test_a_line_that_ran_only_before_the_steps_has_no_part_in_them(tmp_path):
    lines = python.marked_lines("weights.py")
    python.run("weights.py", tmp_path)
    [path] = tmp_path.glob("*.json")
    ktrace(tmp_path, "merge", path, path, "-o", "sum.json")

    for stored in (path, tmp_path / "sum.json"):
        [finding] = harness.load_report(stored)["findings"]
        assert f"to move 16.0 MiB, at {lines['batch']};" in finding["message"]
        table = ktrace(tmp_path, "report", stored, "-f", "csv", "--group", "line").stdout
        calls = {row["Name"].split()[0]: float(row["Calls per Step"])
                 for row in csv.DictReader(table.splitlines())}
        assert (calls[lines["weights"]], calls[lines["batch"]]) == (0, 1)


def flames(path, folder):
    totals = Counter()
    for line in ktrace(folder, "report", path, "-f", "folded").stdout.splitlines():
        stack, ns = line.rsplit(" ", 1)
        totals[tuple(frame.split(" (")[0].split(".")[-1] for frame in stack.split(";"))] += int(ns)
    return totals


def test_the_flame_graph_has_whole_stacks(stored, report, tmp_path):
    totals = flames(stored, tmp_path)
    assert sum(totals.values()) == report["host"]["gpu_ns"]
    outer = ("<module>", "step", "closure")
    call = ("_wrapped_call_impl", "forward")
    assert (*outer, *call, *call, "run", "aten::mm", "gemm") in totals
    [backward] = [stack for stack in totals if stack[-3:] == ("MmBackward0", "aten::mm", "gemm")]
    assert backward[:4] == (*outer, "backward")


def test_a_kernel_in_several_scopes_keeps_the_frames_that_its_stacks_share(stored, tmp_path):
    report = json.loads(stored.read_text())
    report["scopes"] = [{"name": "", "parent": 0}, {"name": "warm", "parent": 0}]
    [row] = [row for row in report["kernels"] if row["name"] == "gemm"]
    row["sites"] = [
        {"scope": 0, "calls": row["calls"] - 1, "total_ns": row["total_ns"] - 5},
        {"scope": 1, "calls": 1, "total_ns": 5},
    ]
    (tmp_path / "scoped.json").write_text(json.dumps(report))
    totals = flames("scoped.json", tmp_path)
    assert totals["warm", "<module>", "step", "gemm"] == 5
    assert totals["<module>", "step", "gemm"] == row["total_ns"] - 5


@pytest.mark.parametrize("path, value, message", [
    (("kernels", 0, "origins", 0, "origin"), 999, "kernels[0].origins: there is no origin 999"),
    (("kernels", 0, "origins", 0, "calls"), 999, "kernels[0].origins: add up to"),
    (("kernels", 0, "origins"), 7, "kernels[0].origins: expected an array"),
    (("origins", 1, "stack"), 999, "origins[1].stack: there is no Python stack 999"),
    (("origins", 1, "line"), 7, "origins[1].line: expected"),
    (("python_stacks", 1, "parent"), 2, "python_stacks[1].parent: 2 is not an earlier entry"),
])
def test_origins_that_contradict_the_report_are_refused(stored, path, value, message, tmp_path):
    holder = report = json.loads(stored.read_text())
    for key in path[:-1]:
        holder = holder[key]
    holder[path[-1]] = value
    (tmp_path / "bad.json").write_text(json.dumps(report))
    done = ktrace(tmp_path, "report", "bad.json", status=None)
    assert done.status and message in done.stderr
