"""The two benchmarks on the fake driver, cut short: their checks hold, whatever their times."""

import json
import sys

import harness
import pytest
import soak

pytestmark = pytest.mark.skipif(harness.REAL_GPU, reason="needs the fake driver")


def run_script(name, folder, *arguments):
    command = [sys.executable, harness.ROOT / "bench" / name, "--build", harness.BUILD,
               "--library", harness.preload(harness.LIBRARY), *arguments]
    return harness.run(command, folder, profiled=False, timeout=600).stdout


@pytest.mark.skipif(bool(harness.RUNTIME), reason="a sanitizer may hang in a child of many threads")
def test_a_short_soak_has_exact_counts_and_reports_that_open(tmp_path):
    output = run_script("soak.py", tmp_path, "--seconds", 1, "--rows", 1)
    assert all(words in output for words in ("6 checked", "3 raced", "24 child", "was exact"))


def test_the_soak_notices_a_wrong_count_and_a_report_that_does_not_open():
    judge = soak.Judge(harness.KTRACE)
    row = {"name": "k0", "api": "cuda", "device": 0, "calls": 2, "timed": 3}
    report = judge.open("checked", json.dumps(
        {"format": 1, "kernels": [row], "frames": {"calls": 0, "timed": 0}, "scopes": []}))
    judge.check_counts(report, {"calls": [1], "tasks": 0, "frames": 0})
    assert len(judge.faults) == 2 and "does not open" in judge.faults[0]
    assert judge.faults[1] == "calls: {0: 2}, but the program has {0: 1}"


def test_stalls_are_measured_in_each_round(tmp_path):
    output = run_script("stalls.py", tmp_path, "--threads", 2, "--kernels", 3, "--rounds", 2)
    rows = [line.split() for line in output.splitlines()[1:]]
    assert [(row[0], len(row) - 2) for row in rows] == [("report", 2), ("spin", 2), ("reset", 1)]
