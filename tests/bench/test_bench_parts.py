"""Each part of the benchmark, end to end: over the fake CUDA driver and CUPTI, and on lavapipe."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import harness
import pytest
from ktrace_bench import (cuda_accuracy, disturbance, gates, graphics, hooks, origins, overhead,
                          programs, tools, vulkan_accuracy)
from ktrace_bench.disturbance_cases import CASES, Case, as_bare, equals, near_bare
from ktrace_bench.programs import Program, python_worker
from ktrace_bench.session import Session, Table
from ktrace_bench.worker import Worker

STAND_IN = Path(__file__).with_name("stand_in.py")
DISTURBED = harness.BUILD / "bench/disturbance/disturbed"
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
    command = python_worker(STAND_IN, name)
    driver = {"LD_LIBRARY_PATH": str(harness.BUILD / "tests/cuda/driver")}
    return Program(name, "cuda", command, driver, (FAKE_CUPTI,), **changes)


def bench(folder, *arguments, status=0):
    command = [harness.ROOT / "scripts/bench", "--build", harness.BUILD, "--out", folder]
    return harness.run([*command, *arguments], folder, profiled=False, status=status, timeout=600)


def results(folder, part):
    return json.loads((folder / f"{part}.json").read_text())["results"]


def measures(session, measure):
    return [row for row in results(session.out, "bench") if row["measure"] == measure]


@needs_toolkit
@pytest.mark.parametrize("at_once", [1, 32])
def test_cuda_accuracy_finds_equal_counts_and_a_small_error(session, at_once, monkeypatch, capsys):
    # Measured on a busy machine, a step would leave too few of them in the run to sample.
    monkeypatch.setattr(Worker, "step_seconds", lambda _: 0.0002)
    monkeypatch.setenv("KTRACE_BUDGET", "7%")
    session.tools, session.worst = ["default", "1%", "all", "cupti2"], 1
    cuda_accuracy.run(session, [stand_in("steady", at_once=at_once)])
    assert session.failures == []
    default, sampled, every, floor = measures(session, "cuda-accuracy")
    assert default["calls"] == sampled["calls"] == every["calls"] > sampled["timed"]
    assert every["error"] < 0.05 and every["warm_error"] < 0.05 and floor["error"] == 0
    kernels = {kernel["name"]: kernel for kernel in every["kernels"]}
    assert kernels["long_kernel"]["cupti_mean_ns"] == 90_000
    assert kernels["long_kernel"]["mean_ns"] == pytest.approx(90_000, rel=0.05)
    assert sum(kernel["calls"] for kernel in every["warm_kernels"]) == every["calls"] - 10
    assert capsys.readouterr().out.count("_kernel") == 4
    report = harness.load_report(session.out / "bench/steady-default.end.json")
    assert report["process"]["budget"].endswith("s+1%")


def test_the_owners_of_gpu_time_are_measured(session):
    origins.run(session, [replace(stand_in("steady"), preload=())])
    assert session.failures == []
    [row] = session.results
    assert (row["line"], row["category"], row["op"], row["module"]) == (1, 0, 0, 0)


@needs_toolkit
def test_an_error_in_the_warm_up_is_in_the_headline_only(session):
    session.tools, session.seconds = ["all"], 0.001
    cuda_accuracy.run(session, [stand_in("slow_start")])
    [row] = measures(session, "cuda-accuracy")
    assert row["error"] > 0.9 and row["warm_error"] < 0.05


@needs_toolkit
def test_copies_and_the_step_are_judged_from_the_same_runs(session, monkeypatch):
    monkeypatch.setattr(Worker, "step_seconds", lambda _: 0.0023)
    session.tools = ["all"]
    cuda_accuracy.run(session, [stand_in("copying"), stand_in("missized")])
    assert session.failures == ["missized-all: copies or fills differed"]
    copy, fill, *_ = measures(session, "cuda-operation")
    assert (copy["name"], fill["name"]) == ("copy device-to-host (pageable)", "fill")
    assert (copy["ours"]["bytes"], fill["cupti"]["bytes"]) == (53 * 4096, 53 * 1024)
    assert measures(session, "cuda-step")[0]["true_steps"] == 53
    busy = tools.cupti_lines(session.out / "bench/copying-cupti.end.tsv", "busy")
    assert busy == [[str(48 * 105_000), str(48 * 110_000 - 5000)]]


@needs_toolkit
def test_in_one_process_only_counts_are_compared(session):
    session.tools, session.same_process = ["all"], True
    cuda_accuracy.run(session, [stand_in("steady"), stand_in("miscounted")])
    assert session.failures == ["miscounted-all: counts differed"]
    assert [row["error"] for row in session.results] == [None, None]


@needs_toolkit
def test_wrong_counts_a_changed_result_and_a_crash_each_fail_alone(session):
    session.tools = ["all"]
    cuda_accuracy.run(session, [stand_in(name) for name in ("crash", "miscounted", "changed")])
    crash, miscounted, changed = session.failures
    assert "out of memory" in crash
    assert miscounted == "miscounted-all: counts differed"
    assert changed == "changed-all: check differed"


@needs_toolkit
@pytest.mark.parametrize("at_once", [1, 7, 32])
def test_overhead_compares_each_tools_processes_with_bare_ones(session, at_once, monkeypatch):
    monkeypatch.setattr(overhead, "SETTLING_S", 0.01)
    monkeypatch.setattr(overhead, "TURN_S", 0.01)
    wrapper = session.scratch / "nsys"
    wrapper.write_text('#!/bin/sh\nshift\nwhile [ "${1#--}" != "$1" ]; do shift; done\n"$@"\n')
    wrapper.chmod(0o755)
    session.nsys, session.processes = str(wrapper), 2
    overhead.run(session, [stand_in("steady", at_once=at_once)])
    assert session.failures == []

    rows = {row["tool"]: row for row in results(session.out, "bench")}
    assert list(rows) == ["bare", "default", "1%", "all", "cupti", "nsys"]
    assert [name for name, row in rows.items() if row["against_paused"]] == list(rows)[1:-1]
    bare_s, our_s = (
        sum(each["step_s"] for each in rows[name]["processes"]) for name in ("bare", "all")
    )
    assert rows["all"]["slowdown"]["value"] == pytest.approx(our_s / bare_s - 1)
    assert rows["all"]["claimed"] > 0
    # The claim covers the turns: neither the settling before them nor the pairs after.
    for process in rows["all"]["processes"]:
        assert process["calls"] == 2 * process["steps_run"]


@needs_toolkit
def test_ktrace_is_paused_while_it_waits_for_its_turn(session):
    [tool] = replace(session, tools=["1%"]).budgets()
    process = overhead.Process(tool, session.start_worker(stand_in("steady"), tool))
    process.take_turn(overhead.Pace(step_s=1))
    process.worker.run(100)
    assert process.read_claim(".now").calls == 2 * process.steps_run == 6
    session.wind_up()


@needs_toolkit
@pytest.mark.parametrize("kind", [{}, {"alone": True}, {"imports": ("os",), "bare_runs": 2}])
def test_disturbance_names_the_budget_that_breaks_a_rule(session, kind, monkeypatch, capsys):
    def program_for(_, case):
        worker = stand_in(case.arguments)
        plain = ("env", f"PYTHONPATH={harness.ROOT}/bench/workers", sys.executable, str(STAND_IN))
        command = worker.arguments if case.imports else (*plain, case.arguments)
        return replace(worker, name=case.name, arguments=command)

    monkeypatch.setattr(disturbance, "program_for", program_for)
    disturbance.run(session, [
        Case("quiet", "steady", [equals("calls", 2), equals("log_lines", 0)], **kind),
        Case("tuned", "tuner", [as_bare("winner"), near_bare("step_ms")], **kind),
        Case("crashed", "crash", [equals("calls", 2)], **kind),
    ])
    assert [row["broken"] for row in results(session.out, "bench")] == [
        {}, {"winner": ["all"], "step_ms": ["all"]}, {"calls": ["default", "1%", "all"]}
    ]
    assert "tuned does not hold: winner, step_ms" in session.failures
    printed = " ".join(capsys.readouterr().out.split())
    assert "step_ms 2.1 2.1 2.1 4.2 bare +/- 3% NO: all" in printed


@pytest.mark.skipif(not DISTURBED.exists(), reason="disturbed builds only with the CUDA toolkit")
def test_disturbed_knows_the_arguments_of_every_case(session):
    """It needs a real GPU, so over the toolkit's stub it fails at its first call, with status 1."""
    stubs = list(Path("/usr/local/cuda").glob("lib64/stubs/libcuda.so"))
    if not stubs:
        pytest.skip("the toolkit's stub of the driver is not in /usr/local/cuda")
    prefix = ["env", f"LD_PRELOAD={stubs[0]}"]
    for case in CASES:
        if not case.imports:
            command = [*prefix, *disturbance.program_for(session, case).arguments]
            result = harness.run(command, session.scratch, profiled=False, status=1)
            assert "gave error" in result.stderr
    command = [*prefix, DISTURBED, "held", "x"]
    refused = harness.run(command, session.scratch, profiled=False, status=2)
    assert refused.stderr.startswith("usage: ")


def test_hooks_measures_every_row(session, monkeypatch):
    monkeypatch.setattr(hooks, "ROUNDS", 3)
    monkeypatch.setattr(hooks, "MEMORY_KERNELS", 50)
    hooks.run(session)
    assert session.failures == []
    launches = sum(threads <= len(os.sched_getaffinity(0)) for threads in (1, 2, 16))
    measures = [row["measure"] for row in session.results]
    assert measures == ["call"] * (launches + 3) + ["frames"] * 2 + ["start-up"] + ["memory"] * 3


@pytest.fixture
def judge_edges(session, monkeypatch):
    """Its few dispatches say nothing of the share that rows explain on a busy machine."""
    if not list(Path("/usr/share/vulkan/explicit_layer.d").glob("*khronos_validation.json")):
        pytest.skip("no Khronos validation layer")
    monkeypatch.setattr(graphics, "LEAST_EXPLAINED", 0)
    edges = Program("edges", "vulkan", (str(harness.BUILD / "examples/vulkan/edges"),))
    return lambda: graphics.run_programs(session, [edges])


def test_the_layer_counts_each_submit_of_a_reused_buffer(session, judge_edges):
    judge_edges()
    assert session.failures == []
    assert session.results[0]["layer"]["dispatch"] == [20, 20, 20, 20, 40]
    assert session.results[0]["layer"]["copy"] and 0 < session.results[0]["explained"] <= 1


def test_a_headless_frames_passes_and_draws_equal_the_layers(session):
    counts = session.scratch / "counts.tsv"
    kit = [tools.count_layer(session.build, counts), tools.ktrace(session.build, "1%")]
    workers = [session.start_worker(programs.draws(session.build, "frame", 2, 60), tool)
               for tool in kit]
    for worker in workers:
        worker.run(3)
    session.wind_up()
    truth = graphics.counts_of_layer(counts)
    assert (truth["pass"], truth["draw"]) == ([6], [360])
    assert graphics.counts_of_report(harness.load_report(workers[1].file(".json"))) == truth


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
        (["-p", "1"], "'1' is less than 2"),
        (["-s", "0"], "invalid seconds value: '0'"),
    ],
)
def test_a_bad_argument_is_named(tmp_path, arguments, message):
    assert message in bench(tmp_path, *arguments, status=2).stderr


def test_both_gates_are_tried_on_runs_of_unequal_length(session):
    session.workloads = ["mix-fake"]
    gates.run(session, trials=1)
    [trial] = session.results
    assert (trial["steps"], trial["wrong"], session.failures) == ([50, 80], [], [])
    assert [trial["same_change"], trial["slower_change"]] == pytest.approx([0, 0.2], abs=0.01)


def test_a_miss_fails_the_trial_of_the_gates(session, monkeypatch):
    monkeypatch.setattr(gates.Mix, "tune", lambda _: [dict.fromkeys(gates.KERNELS, 1000)] * 2)
    session.workloads = ["mix-fake"]
    gates.run(session, trials=1)
    assert session.results[0]["wrong"] == ["total: miss", "kernel: miss"] and session.failures
