"""Drivers that lack something, and driver calls that fail."""

import cuda_harness as cuda
import pytest
from cuda_harness import US, assert_lasts

pytestmark = cuda.needs_fake

SHARDS = 4
# The notes with which a report admits that its counts may be off.
COUNTS_IN_DOUBT = {
    "cuda-graph-unknown",
    "cuda-graph-unread",
    "cuda-no-context",
    "cuda-unnamed",
    "cuda-unseen",
}


@pytest.mark.parametrize("route", ["link", "dlsym", "proc", "proc-ptsz"])
def test_a_driver_that_cannot_name_kernels_still_gives_names_and_times(route, tmp_path):
    run = cuda.run("basic", tmp_path, version="12.2", route=route)
    for row in run.kernels.values():
        assert_lasts(row, 20 * US)


@pytest.mark.parametrize("scenario", ["reload module", "reload library", "captured", "model 1 500"])
def test_names_and_graphs_are_followed_on_a_driver_that_cannot_name_kernels(scenario, tmp_path):
    assert "cuda-unnamed" not in cuda.run(scenario, tmp_path, version="12.2").notes


@pytest.mark.parametrize("route", ["link", "dlsym", "proc4"])
def test_the_oldest_driver_and_gpu_give_exact_readings(route, tmp_path):
    run = cuda.run("basic", tmp_path, version="11.4", route=route)
    assert not run.untimed or "cuda-shared-queue" in run.notes
    for row in run.kernels.values():
        assert not row["timed"] or row["mean_ns"] == pytest.approx(20 * US, abs=1)
    run = cuda.run("durations 5", tmp_path / "one-stream", version="11.4", route=route)
    assert run.untimed == {}
    assert_lasts(run.kernels["short"], 20 * US)


def test_timing_needs_no_stream_memory_operations(tmp_path):
    run = cuda.run("basic", tmp_path, FAKE_CUDA_NO_MEMORY_OPERATIONS=1)
    assert run.untimed == {}
    for row in run.kernels.values():
        assert_lasts(row, 20 * US)


@pytest.mark.parametrize(
    "function", ["cuModuleLoadData", "cuMemHostRegister_v2", "cuLaunchKernelEx"]
)
def test_with_no_timing_kernels_launches_are_counted_with_a_note(function, tmp_path):
    run = cuda.run("basic", tmp_path, FAKE_CUDA_FAIL_FUNCTION=function)
    assert "cuda-no-timer" in run.notes
    assert run.untimed == run.calls


def calls_in_medley(folder):
    cuda.run("medley", folder, KTRACE_BUDGET="all", FAKE_CUDA_LOG=folder / "log")
    return cuda.read_log(folder / "log")


def check_survives(folder, **failure):
    """The scenario checks its own results. What the report lacks, it must own up to."""
    run = cuda.run_once("medley", folder, KTRACE_BUDGET="all", **failure)
    assert run.runs == {"direct": 2, "replayed": 7}
    if not run.reports:
        assert "the report may be incomplete or missing" in run.stderr
        assert "FAKE_CUDA_FAIL_CALL" not in failure
    elif not COUNTS_IN_DOUBT & set(run.notes):
        assert run.counted == run.runs, (failure, run.stderr)
        assert run.notes or not run.untimed, (failure, run.stderr)


def test_the_program_survives_any_one_function_always_failing(tmp_path):
    functions = [name for name in calls_in_medley(tmp_path) if name.startswith("cu")]
    assert len(functions) > 20
    for function in functions:
        check_survives(tmp_path / function, FAKE_CUDA_FAIL_FUNCTION=function)


@pytest.mark.parametrize("shard", range(SHARDS))
def test_the_program_survives_any_one_call_failing(shard, tmp_path):
    for call in range(1 + shard, calls_in_medley(tmp_path)["fallible"] + 1, SHARDS):
        check_survives(tmp_path / f"call-{call}", FAKE_CUDA_FAIL_CALL=call)


def test_the_program_survives_every_call_failing_from_some_point_on(tmp_path):
    for call in range(1, calls_in_medley(tmp_path)["fallible"], 23):
        check_survives(tmp_path / f"call-{call}", FAKE_CUDA_FAIL_FROM=call)
