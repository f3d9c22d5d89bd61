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

# NCCL refuses two ranks on one GPU of one host, so each rank poses as a host of its own.
NCCL_RANK = """
import os, torch, torch.distributed as dist
rank = int(os.environ["RANK"])
os.environ.update(NCCL_HOSTID=f"rank{rank}", NCCL_SOCKET_IFNAME="lo", NCCL_IB_DISABLE="1")
dist.init_process_group("nccl", device_id=torch.device("cuda", 0))
torch.manual_seed(0)
model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(4))).cuda()
model = torch.nn.parallel.DistributedDataParallel(model)
optimizer = torch.optim.SGD(model.parameters(), lr=0.1)
inputs = torch.full((64, 256), rank + 1.0, device="cuda")
for _ in range(20):
    optimizer.zero_grad()
    model(inputs).square().mean().backward()
    optimizer.step()
if rank == 0:
    print("weights", sum(each.double().sum().item() for each in model.parameters()).hex())
dist.destroy_process_group()
"""
LAUNCHER = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2",
            "--master-addr=127.0.0.1", "--local-addr=127.0.0.1"]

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

OUT_OF_RANGE = """import torch
x = torch.ones(1 << 24, device="cuda")
bad = torch.tensor([1 << 30], device="cuda")
x[bad * 0], x.sin_(), x.cos_(), torch.cuda.synchronize()
for step in range(500):
    x.sin_()
    if step == 136:
        x[bad]
    x.cos_()
print(x.sum().item())
"""


def sine_calls(calls):
    return sum(count for name, count in calls.items() if "sin_kernel" in name)


def test_each_rank_of_torchrun_reports_and_the_launcher_does_not(tmp_path):
    (tmp_path / "rank.py").write_text(RANK)
    result = harness.run([*LAUNCHER, "rank.py"], tmp_path, timeout=300)
    by_rank = {
        report["process"]["rank"]: {row["name"]: row["calls"] for row in report["kernels"]}
        for report in result.reports
    }
    assert len(result.reports) == 2
    assert {rank: sine_calls(calls) for rank, calls in by_rank.items()} == {0: 100, 1: 200}


@pytest.mark.parametrize("port, budget, queues", [(29611, "100ms+1%", "8"), (29612, "all", "1")])
def test_an_nccl_job_gives_the_same_weights(tmp_path, port, budget, queues):
    (tmp_path / "rank.py").write_text(NCCL_RANK)
    command = [*LAUNCHER, f"--master-port={port}", "rank.py"]
    options = dict(timeout=300, CUDA_DEVICE_MAX_CONNECTIONS=queues)
    alone = harness.run(command, tmp_path, profiled=False, **options)
    result = harness.run(command, tmp_path, KTRACE_BUDGET=budget, **options)

    def weights(run):
        return [line for line in run.stdout.splitlines() if line.startswith("weights")]

    assert len(weights(alone)) == 1 and weights(result) == weights(alone)
    assert len(result.reports) == 2
    for report in result.reports:
        reductions = [row for row in report["kernels"] if "AllReduce" in row["name"]]
        assert sum(row["calls"] for row in reductions) >= 20
        assert sum(row["timed"] for row in reductions) > 0


def test_torch_profiler_and_ktrace_both_give_their_result(tmp_path):
    workloads = next((harness.ROOT / "bench").rglob("cuda_apps.py")).parent
    command = [sys.executable, "-c", PROFILED, workloads]
    alone = json.loads(harness.run(command, tmp_path, profiled=False, timeout=300).stdout)
    result = harness.run(command, tmp_path, timeout=300)
    beside = json.loads(result.stdout)

    assert beside["check"] == alone["check"]
    assert beside["kernels"] == alone["kernels"]
    assert sine_calls(result.calls) == sine_calls(beside["kernels"]) == 10
    assert "cuda-cupti" in result.notes


@pytest.mark.parametrize("mark", [0, 1])
def test_an_index_out_of_range_is_traced_to_its_line(tmp_path, mark):
    (tmp_path / "job.py").write_text(OUT_OF_RANGE)
    result = harness.run([sys.executable, "job.py"], tmp_path, status=1, KTRACE_MARK=mark)
    failure = result.report["failure"]
    places = [each["where"] for each in failure["suspects"]
              if "index" in each["name"] or "gather" in each["name"]]

    assert "CUDA_ERROR_ASSERT" in failure["error"] and result.stderr.count("ktrace: GPU fault") == 1
    assert len(places) == 1 and places[0].startswith("job.py:8")
    assert not mark or len(failure["suspects"]) == 1


@pytest.mark.skipif(not importlib.util.find_spec("transformers"), reason="needs transformers")
def test_stderr_alone_names_a_slow_loader_and_its_line(tmp_path):
    script = harness.ROOT / "bench/workloads/finetune.py"
    lines = enumerate(script.read_text(encoding="utf-8").splitlines(), 1)
    [number] = [number for number, line in lines if "time.sleep(" in line]
    run = harness.run([sys.executable, script, "--slow-loader", "0.04"], tmp_path, timeout=300)

    summary = run.stderr[run.stderr.rindex("ktrace: python"):]
    first = " ".join(summary.split("\nFinding ")[1].split())
    assert "while the host is loading data" in first and f"finetune.py:{number} " in first
    assert len(summary.splitlines()) <= 30
