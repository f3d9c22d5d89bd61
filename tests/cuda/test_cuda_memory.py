"""What ktrace's copies of graphs take from a program that needs all of the GPU's memory."""

import cuda_harness as cuda
import pytest
from cuda_harness import MIB, sized

OUT_OF_MEMORY = 2
WAYS = "plain pitch managed physical async pool array array3d mipmap instantiate".split()


def test_the_twins_of_a_servers_graphs_stay_small(tmp_path):
    scenario = f"server {sized(100, 20)} 1000"
    bare, runs = cuda.run_at_each_budget(scenario, tmp_path, alone=True, FAKE_CUDA_LOG="log")
    assert bare.facts["late_error"] == 0
    for run in runs.values():
        if cuda.REAL:
            device = run.figures["device_bytes"] - bare.figures["device_bytes"]
            host = run.figures["host_bytes"] - bare.figures["host_bytes"]
        else:
            log = cuda.read_log(run.folder / "log")
            device, host = log["peak-device-bytes"], log["peak-host-bytes"]
        assert device <= 32 * MIB and host <= 64 * MIB
    assert runs["all"].kernels["served"]["timed"] > 0
    assert "cuda-graph-no-twin" in runs["all"].notes


@pytest.mark.parametrize("way", sized(WAYS, ["plain"]))
def test_twins_are_given_up_before_an_allocation_fails(way, tmp_path):
    route = "link-ptsz" if way in ("async", "pitch") else "proc"
    bare, runs = cuda.run_at_each_budget(f"exhaust {way}", tmp_path, route=route, alone=True)
    assert bare.facts["error"] == OUT_OF_MEMORY
    pieces = cuda.figure(runs, "pieces")
    assert min(pieces.values()) >= bare.figures["pieces"] - sized(0, 2), pieces
    # On a real GPU, whose memory is larger, the margin is too small for any twin.
    assert runs["all"].kernels["served"]["timed"] >= sized(9000, 0)
    assert "cuda-graph-not-ready" in runs["all"].notes or not cuda.REAL
