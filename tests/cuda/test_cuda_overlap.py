"""Streams share hardware queues, so a timer in one stream can hold up the others."""

import cuda_harness as cuda
import pytest
from cuda_harness import ONE_QUEUE, US, assert_lasts, on_each_capability, sized

# On one queue, and with more streams than the eight queues.
CROWDS = {2: ONE_QUEUE, 16: {}}
STEPS = [("kernel", "nothing"), ("kernel", "event"), ("kernel", "copy")]
STEPS += [(form, after) for form in ("graph", "whole") for after in ("nothing", "event")]
ON_A_GPU = [(2, "kernel", "event"), (16, "kernel", "nothing"), (2, "whole", "nothing")]


@on_each_capability
@pytest.mark.parametrize(
    "streams, form, after", sized([(n, *step) for n in CROWDS for step in STEPS], ON_A_GPU)
)
def test_streams_that_share_a_queue_still_overlap(streams, form, after, capability, tmp_path):
    scenario = f"side_by_side {streams} {form} {sized(60, 30)} {after}"
    options = dict(capability=capability, alone=True, **CROWDS[streams])
    bare, runs = cuda.run_at_each_budget(scenario, tmp_path, **options)
    assert bare.figures["step_ns_median"] < 2500 * US
    # A real host is interrupted now and then.
    for name, most in {"step_ns_median": 1.03, "step_ns_mean": sized(1.03, 1.2)}.items():
        ratios = {budget: ns / bare.figures[name] for budget, ns in cuda.figure(runs, name).items()}
        assert max(ratios.values()) <= most, ratios

    # Graphs start late in the first step, while others are uploaded and not yet launched.
    slack_ns = 4 * US if capability == "8.0" else 1 if form == "kernel" else 180
    for run in runs.values():
        timed = [row for row in run.report["kernels"] if row["timed"]]
        assert timed or "cuda-shared-queue" in run.notes
        if form != "whole" and timed:
            assert_lasts(run.kernels["wide"], 2000 * US, slack_ns)
    if capability == "9.0" and form != "whole":
        assert runs["all"].kernels["wide"]["timed"] >= sized(120, 50) // (1 if streams == 2 else 2)
        assert not runs["all"].missed or (streams > 2 and "cuda-fan-out" in runs["all"].notes)


def test_a_wide_fan_out_pays_for_few_timers_and_the_kernel_after_it_is_timed(tmp_path):
    steps = 120
    run = cuda.run(f"gather 16 {steps}", tmp_path, alone=True, KTRACE_BUDGET="all")
    # Timing the first three streams of every step would take four a step.
    assert steps < run.kernels["part"]["timed"] < 3 * steps
    assert_lasts(run.kernels["part"], 2000 * US)
    assert run.kernels["whole"]["timed"] == 1


@on_each_capability
@pytest.mark.parametrize("in_a_row", sized([1, 3], [3]))
@pytest.mark.parametrize("form", sized(["kernel", "graph", "whole"], ["kernel", "whole"]))
def test_a_reading_leaves_out_the_wait_for_a_shared_queue(form, in_a_row, capability, tmp_path):
    options = dict(capability=capability, alone=True, KTRACE_BUDGET="all", **ONE_QUEUE)
    run = cuda.run(f"uneven {form} {in_a_row}", tmp_path, **options)
    timed = [row for row in run.report["kernels"] if row["timed"]]
    assert len(timed) == 2 or "cuda-shared-queue" in run.notes
    # Two graphs of one kernel may share a row, so this adds up what was read.
    read_ns = sum(row["total_ns"] for row in timed)
    assert read_ns <= 1.05 * 5 * in_a_row * 2200 * US


@on_each_capability
@pytest.mark.parametrize(
    "count, form",
    [(2, "kernel"), (16, "kernel"), (12, "branches"), (2, "graph"), (2, "whole")]
    + sized([(2, "branches"), (16, "graph"), (16, "whole")], []),
)
def test_kernels_that_wait_for_each_other_meet(count, form, capability, tmp_path):
    options = dict(capability=capability, **CROWDS.get(count, {}))
    bare, _ = cuda.run_at_each_budget(f"meet {count} {form}", tmp_path, **options)
    assert not bare.facts["gave_up"]


@pytest.mark.parametrize("way", ["direct", "graph"])
def test_a_dependent_launch_still_starts_early_and_sees_the_results_before_it(way, tmp_path):
    bare, runs = cuda.run_at_each_budget(f"early_start {way}", tmp_path)
    assert not bare.facts["gave_up"]
    assert runs["all"].missed == {}
    assert "cuda-early-start" in runs["all"].notes
    # As in CUPTI, its time runs from its early start.
    assert runs["all"].kernels["dependent"]["mean_ns"] > 180 * US


@on_each_capability
@pytest.mark.parametrize(
    "scenario",
    ["side_by_side 2 kernel 60 nothing"]
    + sized(["many_replays 2000", "uncopyable allocation"], [])
    + sized(["steady 5000", "flood 5000 5000", "durations 500"], []),
)
def test_the_cost_that_is_reported_is_not_far_below_the_real_one(scenario, capability, tmp_path):
    options = dict(capability=capability, alone=True, SCENARIO_RUN_TIME=1, **ONE_QUEUE)
    bare, runs = cuda.run_at_each_budget(scenario, tmp_path, **options)
    for budget, run in runs.items():
        growth_ns = run.figures["run_ns"] - bare.figures["run_ns"]
        noise_ns = sized(0, 40_000 * US)
        assert run.report["host"]["added_ns"] >= 0.7 * (growth_ns - noise_ns), budget
