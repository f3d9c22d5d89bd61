"""A program may queue work behind a stream that only it can release, so no hook may wait."""

import cuda_harness as cuda
import pytest
from cuda_harness import ONE_QUEUE, US, assert_lasts, needs_fake, on_each_capability, sized


def run_held(scenario, folder, **options):
    bare, runs = cuda.run_at_each_budget(scenario, folder, **options)
    assert not bare.facts["gave_up"]
    return runs


@on_each_capability
@pytest.mark.parametrize("streams", [1, 4])
def test_700_launches_queue_behind_held_streams(streams, capability, tmp_path):
    runs = run_held(f"held_batch 700 {streams}", tmp_path, capability=capability, **ONE_QUEUE)
    assert {"cuda-pool-full", "cuda-shared-queue"} & set(runs["all"].notes)


def test_a_held_streams_timer_keeps_no_other_streams_from_being_reused(tmp_path):
    run = run_held("held_beside", tmp_path)["all"]
    assert run.kernels["passing"]["timed"] > 200 and "cuda-pool-full" not in run.notes


@pytest.mark.parametrize("fate", ["kept", "destroyed"])
def test_a_new_stream_runs_beside_an_older_ones_kernel(fate, tmp_path):
    scenario = f"held_predecessor {fate}"
    if cuda.REAL and fate == "destroyed" and cuda.run_bare(scenario, tmp_path).facts["gave_up"]:
        pytest.skip("with no profiler, this driver's new stream waits for the destroyed one")
    run = run_held(scenario, tmp_path)["all"]
    assert ("cuda-destroyed-stream" in run.notes) == (fate == "destroyed")
    assert run.kernels["later"]["timed"] > 0


@pytest.mark.parametrize("how", ["awaited", "joined", "legacy"])
def test_timing_goes_on_once_a_wait_shows_that_a_destroyed_stream_has_ended(how, tmp_path):
    run = run_held(f"followed_predecessor {how}", tmp_path)["all"]
    assert "cuda-destroyed-stream" not in run.notes and run.kernels["later"]["timed"] > 0


@needs_fake
def test_the_fake_drivers_queue_is_as_deep_as_a_real_one(tmp_path):
    runs = [cuda.run_bare(f"held_batch {count} 1", tmp_path) for count in (1020, 1021)]
    assert [run.facts["gave_up"] for run in runs] == [0, 1]


@on_each_capability
@pytest.mark.parametrize(
    "hold, context",
    [("value", "primary"), ("function", "primary"), ("value", "green"), ("function", "v4")]
    + sized([("function", "green"), ("value", "v2"), ("value", "v3")], []),
)
def test_a_contexts_first_launch_does_not_wait(hold, context, capability, tmp_path):
    for run in run_held(f"held_first {hold} {context}", tmp_path, capability=capability).values():
        if capability == "9.0":
            assert_lasts(run.kernels["first"], 20 * US)


@on_each_capability
@pytest.mark.parametrize("way", ["uploaded", "late", "awaited"])
# A twin of the larger graph cannot be instantiated without waiting for the GPU.
@pytest.mark.parametrize("kernels", sized([500, 1500], [1500]))
def test_a_graphs_first_launch_does_not_wait(kernels, way, capability, tmp_path):
    runs = run_held(f"held_graph {kernels} {way}", tmp_path, capability=capability)
    assert runs["all"].kernels["link"]["timed"] >= 3 * kernels


@on_each_capability
def test_an_upload_waits_for_a_timed_launch_in_another_stream(capability, tmp_path):
    runs = run_held("upload_order", tmp_path, capability=capability)
    assert runs["all"].facts["overtook"] == 0
    assert runs["all"].missed == {}
