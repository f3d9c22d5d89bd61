"""Each part of the benchmark, end to end: over the fake CUDA driver and CUPTI, and on lavapipe."""

import json
import os
from pathlib import Path

import harness
import pytest
from ktrace_bench import cuda_accuracy, hooks, overhead, vulkan_accuracy
from ktrace_bench.programs import Program, python_worker
from ktrace_bench.session import Session, Table

FAKE_CUPTI = harness.BUILD / "bench/referee/libfake_cupti.so"

pytestmark = pytest.mark.skipif(
    bool(harness.RUNTIME), reason="the benchmark preloads no sanitizer's runtime"
)
needs_toolkit = pytest.mark.skipif(
    not FAKE_CUPTI.exists(), reason="the CUPTI referee builds only with the CUDA toolkit"
)


@pytest.fixture
def session(tmp_path):
    (tmp_path / "100% out").mkdir()
    made = Session(harness.BUILD, tmp_path / "100% out", tmp_path, seconds=0.1)
    yield made
    made.kill_children()


def stand_in(name, **changes):
    command = python_worker(Path(__file__).with_name("stand_in.py"), name)
    driver = {"LD_LIBRARY_PATH": str(harness.BUILD / "tests/cuda/driver")}
    return Program(name, "cuda", command, driver, (FAKE_CUPTI,), **changes)


def bench(folder, *arguments, status=0):
    command = [harness.ROOT / "scripts/bench", "--build", harness.BUILD, "--out", folder]
    return harness.run([*command, *arguments], folder, profiled=False, status=status, timeout=600)


def results(folder, part):
    return json.loads((folder / f"{part}.json").read_text())["results"]


@needs_toolkit
@pytest.mark.parametrize("mode", ["separate", "same_process", "whole_run"])
def test_cuda_accuracy_finds_equal_counts_and_a_small_error(session, mode):
    session.same_process, session.whole_run = mode == "same_process", mode == "whole_run"
    cuda_accuracy.run(session, [stand_in("steady", autotunes=True)])
    assert session.failures == []
    sampled, every = results(session.out, "bench")
    assert sampled["calls"] == every["calls"] > sampled["timed"]
    assert every["error"] < 0.05
    assert (session.out / "bench/steady-all.txt").exists()


@needs_toolkit
def test_wrong_counts_a_changed_result_and_a_crash_each_fail_alone(session):
    session.tools = ["all"]
    cuda_accuracy.run(session, [stand_in(name) for name in ("crash", "miscounted", "changed")])
    crash, miscounted, changed = session.failures
    assert "out of memory" in crash
    assert miscounted == "miscounted-all: counts differed"
    assert changed == "changed-all: check differed"


@needs_toolkit
def test_overhead_pauses_each_tool_for_half_of_the_blocks(session):
    wrapper = session.scratch / "nsys"
    wrapper.write_text('#!/bin/sh\nshift\nwhile [ "${1#--}" != "$1" ]; do shift; done\n"$@"\n')
    wrapper.chmod(0o755)
    session.nsys = str(wrapper)
    overhead.run(session, [stand_in("steady")])
    assert session.failures == []

    rows = {row["tool"]: row for row in session.results}
    assert list(rows) == ["bare", "1%", "all", "cupti", "nsys"]
    assert rows["nsys"]["slowdown"] is None and rows["all"]["paused_cost"] >= 0
    report = harness.load_report(session.out / "bench/steady-all.steps.json")
    steps = rows["all"]["settling_steps"] + len(rows["all"]["pairs"]) * rows["all"]["block_steps"]
    assert [row["calls"] for row in report["kernels"]] == [steps] * 2


def test_hooks_measures_every_row(session, monkeypatch):
    monkeypatch.setattr(hooks, "ROUNDS", 3)
    monkeypatch.setattr(hooks, "MEMORY_KERNELS", 50)
    hooks.run(session)
    assert session.failures == []
    launches = sum(threads <= len(os.sched_getaffinity(0)) for threads in (1, 2, 16))
    measures = [row["measure"] for row in session.results]
    assert measures == ["call"] * (launches + 2) + ["start-up", "memory", "memory"]


def test_the_layer_counts_each_submit_of_a_reused_buffer(session):
    edges = Program("edges", "vulkan", (str(harness.BUILD / "examples/vulkan/edges"),))
    vulkan_accuracy.run_counts(session, [edges])
    assert session.failures == []
    assert session.results[0]["layer"] == [20, 20, 20, 20, 40]


def test_the_spin_shader_is_counted_and_timed(session, monkeypatch):
    monkeypatch.setattr(vulkan_accuracy, "SPIN_DISPATCHES", 10)
    vulkan_accuracy.compare_times(session, Table("spin", "aimed at"), 200)
    assert session.failures == []
    assert session.results[0]["calls"] == 50 and session.results[0]["mean_ns"] > 0


def test_the_command_takes_names_as_people_type_them(tmp_path):
    assert "/bin/true" in bench(tmp_path, "-w", " Start-up, ", "HOOKS").stdout
    assert [row["measure"] for row in results(tmp_path, "hooks")] == ["start-up"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["acuracy"], "'acuracy' is not among accuracy"),
        (["hooks", "-w", "resnet"], "resnet is no workload of hooks"),
        (["-s", "0"], "invalid seconds value: '0'"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, arguments, message):
    assert message in bench(tmp_path, *arguments, status=2).stderr
