"""Several contexts and devices, and what outlives them."""

import cuda_harness as cuda
import pytest
from cuda_harness import US, assert_lasts, needs_fake

# With reuse an old handle gives a wrong name; without it, using one aborts.
with_and_without_reuse = pytest.mark.parametrize("no_reuse", cuda.sized([0, 1], [0]))


def test_two_contexts_on_one_device_share_a_row(tmp_path):
    run = cuda.run("two_contexts 0", tmp_path)
    assert len(run.report["devices"]) == len(run.report["kernels"]) == 1
    assert run.missed == {}
    assert_lasts(run.kernels["shared"], 20 * US)


@needs_fake
def test_two_devices_with_one_name_have_a_row_each(tmp_path):
    run = cuda.run("two_contexts 1", tmp_path, FAKE_CUDA_DEVICES=2)
    rows = run.report["kernels"]
    assert sorted((row["device"], row["timed"]) for row in rows) == [(0, 6), (1, 18)]


@with_and_without_reuse
@pytest.mark.parametrize("end", ["destroy", "reset", "release"])
def test_readings_outlive_their_context(end, no_reuse, tmp_path):
    scenario = f"context_ends {end}"
    run = cuda.run(scenario, tmp_path, counts=False, FAKE_CUDA_NO_REUSE=no_reuse)
    assert run.calls == {"first": 5, "second": 5, "third": 5}
    assert run.missed == {}
    assert len(run.report["devices"]) == 1
    for row in run.kernels.values():
        assert_lasts(row, 20 * US)


def test_a_release_that_is_not_the_last_changes_nothing(tmp_path):
    assert cuda.run("extra_release", tmp_path).missed == {}


@with_and_without_reuse
@pytest.mark.parametrize("kind", ["module", "library"])
def test_a_reused_handle_gets_the_new_kernels_name(kind, no_reuse, tmp_path):
    run = cuda.run(f"reload {kind}", tmp_path, FAKE_CUDA_NO_REUSE=no_reuse)
    assert run.calls == {"first": 1, "second": 2, "third": 3}
    assert cuda.REAL or bool(run.figures["reused"]) != no_reuse


def test_loading_a_functions_code_is_not_in_its_first_reading(tmp_path):
    run = cuda.run("enumerated", tmp_path)
    assert run.missed == {}
    assert_lasts(run.kernels["enumerated"], 20 * US)


@with_and_without_reuse
def test_readings_outlive_their_stream(no_reuse, tmp_path):
    run = cuda.run("short_lived_streams", tmp_path, FAKE_CUDA_NO_REUSE=no_reuse)
    # Every second stream follows one that may still be busy.
    followers = run.note_count("cuda-destroyed-stream")
    assert followers <= 50
    assert cuda.REAL or run.untimed == {"orphan": followers}
    assert run.kernels["orphan"]["timed"] >= 45


@with_and_without_reuse
def test_readings_outlive_a_green_context_that_ends_the_primary_one(no_reuse, tmp_path):
    options = dict(counts=False, FAKE_CUDA_NO_REUSE=no_reuse)
    bare, runs = cuda.run_at_each_budget("green_ends", tmp_path, **options)
    assert not bare.facts["active"]
    for run in runs.values():
        assert run.calls == {"early": 10, "late": 5}
        assert all(row["timed"] for row in run.kernels.values())
    assert runs["all"].missed == {}


@pytest.mark.parametrize("origin", ["green", "current", "primary"])
def test_graphs_are_counted_and_timed_in_a_green_contexts_stream(origin, tmp_path):
    _, runs = cuda.run_at_each_budget(f"green_graph {origin}", tmp_path)
    for run in runs.values():
        assert run.calls == {"inside": 20}
    assert runs["all"].missed == {}
    assert_lasts(runs["all"].kernels["inside"], 20 * US)
