"""ktrace beside PyTorch's own launcher and profiler. These need PyTorch and an NVIDIA GPU."""

import importlib.util
import json
import sys
from pathlib import Path

import harness
import pytest

pytestmark = pytest.mark.skipif(
    not (importlib.util.find_spec("torch") and Path("/dev/nvidiactl").exists()),
    reason="needs PyTorch and an NVIDIA GPU",
)

RANK = """
import os, torch
x = torch.ones(1024, device="cuda")
for _ in range(100 * (int(os.environ["RANK"]) + 1)):
    x.sin_()
torch.cuda.synchronize()
"""

PROFILED = """
import json, sys, torch
sys.path.insert(0, sys.argv[1])
import cuda_apps
step = cuda_apps.decode()
step()
marker = torch.ones(8, device="cuda")
with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profiler:
    for _ in range(10):
        check = step()
        marker.sin_()
    torch.cuda.synchronize()
kernels = {event.key: event.count for event in profiler.key_averages()
           if event.device_type == torch.autograd.DeviceType.CUDA}
print(json.dumps({"check": check, "kernels": kernels}))
"""


def sine_calls(calls):
    return sum(count for name, count in calls.items() if "sin_kernel" in name)


def test_each_rank_of_torchrun_reports_and_the_launcher_does_not(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2",
                "--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]
    result = harness.run([*launcher, "rank.py"], tmp_path, timeout=300)
    by_rank = {
        report["process"]["rank"]: {row["name"]: row["calls"] for row in report["kernels"]}
        for report in result.reports
    }
    assert len(result.reports) == 2
    assert {rank: sine_calls(calls) for rank, calls in by_rank.items()} == {0: 100, 1: 200}


def test_torch_profiler_and_ktrace_both_give_their_result(tmp_path):
    workloads = next((harness.ROOT / "bench").rglob("cuda_apps.py")).parent
    command = [sys.executable, "-c", PROFILED, workloads]
    alone = json.loads(harness.run(command, tmp_path, profiled=False, timeout=300).stdout)
    result = harness.run(command, tmp_path, timeout=300)
    beside = json.loads(result.stdout)

    assert beside["check"] == alone["check"]
    assert {name: beside["kernels"].get(name) for name in alone["kernels"]} == alone["kernels"]
    assert sine_calls(result.calls) == sine_calls(beside["kernels"]) == 10
    assert all(row["total_ns"] for name, row in result.kernels.items() if "sin_kernel" in name)
