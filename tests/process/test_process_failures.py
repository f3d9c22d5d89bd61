"""Whichever of ktrace's allocations fails, the program finishes as it does alone."""

import os

import harness
import pytest
import subject

PROGRAMS = {
    "probe": [subject.SUBJECT, "launch:a:2", "say:done", "_exit:0"],
    "cuda": [harness.BUILD / "tests/cuda/programs/scenarios", "proc", "basic"],
    "vulkan": [subject.FOLDER / "one_dispatch"],
}
DRIVER = {} if harness.REAL_GPU else {"LD_LIBRARY_PATH": harness.BUILD / "tests/cuda/driver"}


def sample(count):
    """The first allocations are the backend's, and the many after them are the report's."""
    if os.environ.get("TEST_EVERY_FAILURE") == "1":
        return range(1, count + 1)
    first, spread = (10, 5) if harness.RUNTIME else (50, 20)
    return [*range(1, min(first, count) + 1), *range(first + 1, count + 1, count // spread + 1)]


def run(command, folder, **failure):
    return harness.run(command, folder, LD_PRELOAD=subject.PRELOAD, **DRIVER, **failure)


def total_calls(report):
    return sum(row["calls"] for row in report["kernels"])


@pytest.mark.parametrize("name", PROGRAMS)
def test_one_failed_allocation_spares_the_program_and_loses_nothing_silently(tmp_path, name):
    command = PROGRAMS[name]
    alone = harness.run(command, tmp_path / "alone", profiled=False, **DRIVER)
    # The count is saved by an exit handler.
    counting = [word for word in command if word != "_exit:0"]
    whole = run(counting, tmp_path / "whole", ALLOCATIONS_FILE=tmp_path / "count")
    count = int((tmp_path / "count").read_text())
    print(f"{count} allocations")
    assert count > 20

    silent = []
    for number in sample(count):
        result = run(command, tmp_path / str(number), FAIL_ALLOCATION=number)
        assert result.stdout == alone.stdout, number
        if not result.reports:
            is_honest = "ktrace: " in result.stderr
        else:
            is_whole = total_calls(result.report) == total_calls(whole.report)
            is_honest = is_whole or result.notes.keys() - whole.notes.keys()
        if not is_honest:
            silent.append(number)
    assert silent == [], "these failures lost calls or the report, and nothing said so"


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_finishes_when_memory_never_comes_back(tmp_path, name):
    alone = harness.run(PROGRAMS[name], tmp_path, profiled=False, **DRIVER)
    for number in 1, 4, 8, 16, 32:
        assert run(PROGRAMS[name], tmp_path, FAIL_FROM=number).stdout == alone.stdout


def test_exit_writes_the_report_when_no_thread_can_start(tmp_path):
    result = subject.run("launch:a:2", tmp_path, FAIL_THREADS=1)
    subject.assert_full_report(result, {"a": 2})
    assert "no-writer" in result.notes
