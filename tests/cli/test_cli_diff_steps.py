"""What a diff compares by, how it accounts for the change, and the gate on the total."""

import json

import pytest
from cli_samples import kernel, ktrace, save, untimed

US = 1000
# Each row's microseconds and calls in a step, which has 1 ms of them.
STEP = {"gemm": (100, 6), "softmax": (100, 2), "layer_norm": (50, 4)}
GATE = ("--fail-total-above", "10%")


def rows_of(step, count, **fields):
    return [kernel(name, [us * US] * round(calls * count), **fields)
            for name, (us, calls) in step.items()]


def run(count, step=STEP, *, idle=None, operations=(), extra=(), **steps):
    """`idle` gives the microseconds in a step for each cause and place."""
    kernels = [*rows_of(step, count), *extra]
    busy_ns = sum(row.get("total_ns", 0) for row in (*kernels, *operations))
    gaps = [{"cause": cause, "where": where, "total_ns": us * US * count}
            for (cause, where), us in (idle or {}).items()]
    wall_ns = busy_ns + sum(gap["total_ns"] for gap in gaps)
    return kernels, {
        "operations": list(operations),
        "steps": {"count": count, "source": "period", "wall_ns": wall_ns / count,
                  "gpu_ns": busy_ns / count} | steps,
        "activity": {"wall_ns": wall_ns, "busy_ns": busy_ns, "idle": gaps},
    }


def stepless(kernels):
    return kernels, {"steps": None, "operations": []}


def compare(folder, before, after, *flags, status=0):
    """The diff's JSON, with what the command printed under "text" and "stderr"."""
    for name, (kernels, members) in ("a.json", before), ("b.json", after):
        save(folder / name, kernels, members=members)
    done = ktrace(folder, "diff", "a.json", "b.json", "-o", "d.json", "-o", "d.md", *flags,
                  status=status)
    diff = json.loads((folder / "d.json").read_text())
    assert diff["exit_status"] == status
    return diff | {"text": " ".join(done.stdout.split()), "stderr": done.stderr}


def parts_us(diff):
    return {part["part"]: round(part["change_ns"] / US) for part in diff["total"]["parts"]}


def codes(diff):
    return {note["code"] for note in diff["notes"]}


def copies(count, us):
    return rows_of({"copy to device": (us, 1)}, count, kind="copy", direction="host-to-device")


def test_a_longer_run_of_the_same_step_is_no_change(tmp_path):
    diff = compare(tmp_path, run(50), run(80), *GATE)
    assert (diff["unit"], diff["verdict"], parts_us(diff)) == ("step", "pass", {})
    assert diff["text"].startswith(
        "GPU time per step is within the noise (+0.0%), and wall time is within the noise (+0.0%).")
    assert "Wall time 1.00 ms 1.00 ms +0.0%" in diff["text"]


def test_the_parts_add_up_to_the_change_in_gpu_time_and_then_in_wall_time(tmp_path):
    before = run(50, STEP | {"old": (70, 1), "add": (10, 5)}, operations=copies(50, 20),
                 idle={("host", "train.py:9"): 100, ("sync", None): 40})
    after = run(80, {"gemm": (150, 6), "softmax": (100, 3), "layer_norm": (25, 4),
                     "fresh": (30, 1), "add": (10, 1)}, operations=copies(80, 90),
                idle={("host", "train.py:9"): 100, ("host", "loader.py:3"): 2000})
    diff = compare(tmp_path, before, after)

    assert parts_us(diff) == {
        "slower": 300, "faster": -100, "more_calls": 100, "fewer_calls": -40, "new": 30,
        "vanished": -70, "copies": 70, "idle_sync": -40, "idle_host": 2000}
    assert "= GPU time +290 us" in diff["text"] and "= Wall time +2.25 ms" in diff["text"]
    assert "Idle during host work +2.00 ms +2.00 ms loader.py:3" in diff["text"]
    assert diff["summary"] == "GPU time per step rose by 25.4%, and wall time rose by 175.8%."
    assert [row["name"] for row in diff["operations"]] == ["copy to device"]


def test_a_kernel_that_only_runs_more_often_is_not_shown_as_the_same(tmp_path):
    diff = compare(tmp_path, run(50), run(80, STEP | {"softmax": (100, 4), "gemm": (100, 5)}))
    assert [(row["name"], row["verdict"], row["calls_differ"]) for row in diff["kernels"]] == [
        ("softmax", "same", True), ("gemm", "same", True), ("layer_norm", "same", False)]
    assert "more +0.0% 4.6% 100 us 100 us 2 -> 4 +200 us" in diff["text"]
    assert "Kernels: 1 more frequent, 1 less frequent, 1 same." in diff["text"]


@pytest.mark.parametrize("large_calls, mix_us", [(3, 180), (1, -180)])
def test_another_mix_of_shapes_is_neither_a_slower_nor_a_faster_kernel(tmp_path, large_calls,
                                                                       mix_us):
    def with_fills(count, large):
        shapes = {1: [20 * US] * (4 - large) * count, 9: [200 * US] * large * count}
        return run(count, extra=[kernel("fill", shapes)])

    diff = compare(tmp_path, with_fills(50, 2), with_fills(80, large_calls))
    assert {row["verdict"] for row in diff["kernels"]} == {"same"}
    assert parts_us(diff) == {"mix": mix_us}


@pytest.mark.parametrize("after_us, verdict", [(0, "same"), (30, "slower")])
def test_a_call_that_took_no_time_before_has_a_verdict_but_no_percentage(tmp_path, after_us,
                                                                         verdict):
    diff = compare(tmp_path, run(50, operations=copies(50, 0)),
                   run(80, operations=copies(80, after_us)))
    assert f"{verdict} - - 0 ns" in diff["text"]


def test_what_ktrace_cost_a_short_run_is_not_taken_for_a_gain(tmp_path):
    diff = compare(tmp_path, run(50, idle={("ktrace", None): 250}),
                   run(500, idle={("ktrace", None): 25}))
    assert diff["summary"].endswith("without ktrace's own cost is within the noise (+0.0%).")
    assert parts_us(diff) == {"idle_ktrace": -225}


def test_a_host_bound_step_is_allowed_more_noise_in_its_wall_time(tmp_path):
    diff = compare(tmp_path, run(50, idle={("launch", None): 9000}),
                   run(50, idle={("launch", None): 9900}))
    assert diff["summary"].endswith("wall time is within the noise (+9.0%).")


def test_reports_that_store_no_steps_compare_by_those_that_their_counts_show(tmp_path):
    compiled = {"gemm": (100, 6), "triton_red_0": (60, 1), "triton_poi_1": (20, 5)}
    diff = compare(tmp_path, (rows_of(STEP | {"gemm": (200, 3)}, 60) + rows_of({"x": (1, 1)}, 60),
                              {}), (rows_of(compiled, 100), {}), *GATE)
    assert (diff["before"]["steps"], diff["after"]["steps"]) == (60, 100)
    assert diff["summary"] == "GPU time per step fell by 24.1%."
    assert "diff-steps-derived" in codes(diff)


def test_runs_with_no_steps_that_differ_in_length_cannot_be_gated(tmp_path):
    sides = stepless(rows_of(STEP, 50)), stepless(rows_of(STEP, 80))
    diff = compare(tmp_path, *sides, *GATE, status=2)
    why = "the runs differ in length: most kernels ran about 1.60 times as often after"
    assert diff["verdict"] == "unknown" and diff["total"]["change"] is None
    assert why in diff["gates"][0]["reason"] and why in diff["stderr"] and why in diff["summary"]
    assert "+60" not in diff["text"].partition("Verdict")[0] and "3 same" in diff["text"]
    assert compare(tmp_path, *sides, "--fail-above", "10%")["verdict"] == "pass"
    assert compare(tmp_path, *sides)["verdict"] is None


def test_a_failure_overrules_a_gate_that_cannot_decide(tmp_path):
    diff = compare(tmp_path, stepless(rows_of(STEP, 50)),
                   stepless(rows_of(STEP | {"gemm": (150, 6)}, 80)), *GATE, "--fail-above", "10%",
                   status=1)
    assert [gate["verdict"] for gate in diff["gates"]] == ["fail", "unknown"]


@pytest.mark.parametrize("change, status", [
    ({}, 0), ({"gemm": (130, 6)}, 1), ({"softmax": (100, 4)}, 1), ({"gemm": (50, 6)}, 0)])
def test_equally_long_runs_with_no_steps_are_gated_whole(tmp_path, change, status):
    diff = compare(tmp_path, stepless(rows_of(STEP, 50)), stepless(rows_of(STEP | change, 50)),
                   *GATE, status=status)
    assert diff["unit"] == "run" and "diff-per-run" in codes(diff)


@pytest.mark.parametrize("change, status", [({}, 0), ({"gemm": (130, 6)}, 1)])
def test_a_run_with_no_steps_has_them_counted_by_the_other_runs_kernels(tmp_path, change, status):
    diff = compare(tmp_path, run(50), stepless(rows_of(STEP | change, 80)), *GATE, "-g", "category",
                   status=status)
    assert diff["after"]["steps"] == 80 and "diff-steps-counted" in codes(diff)
    assert sum(group["after"]["total_ns"] for group in diff["groups"]) == pytest.approx(
        diff["after"]["per_unit"]["gpu_ns"])


def test_a_run_with_no_steps_and_other_kernels_is_compared_whole(tmp_path):
    diff = compare(tmp_path, run(50), stepless(rows_of({"fused": (900, 1)}, 50)))
    assert diff["unit"] == "run" and "since a run after has no steps" in diff["text"]


@pytest.mark.parametrize("count, before, after, status", [
    pytest.param(50, {}, {}, 1, id="as many steps, so more work"),
    pytest.param(25, {}, {}, 0, id="half the steps, so two were taken for one"),
    pytest.param(80, {"waits": 1}, {"waits": 1}, 1, id="one wait in each, so more work"),
    pytest.param(80, {"waits": 1}, {"waits": 2}, 0, id="two waits, so two steps"),
    pytest.param(80, {"source": "frame"}, {"source": "frame"}, 1, id="frames are steps"),
    pytest.param(80, {"source": "frame"}, {}, 0, id="a frame overrules a period"),
    pytest.param(80, {}, {}, 2, id="nothing tells"),
])
def test_a_step_with_twice_the_calls_of_every_kernel(tmp_path, count, before, after, status):
    doubled = {name: (us, 2 * calls) for name, (us, calls) in STEP.items()}
    diff = compare(tmp_path, run(50, **before), run(count, doubled, **after), *GATE, status=status)
    assert diff["total"]["change"] == {0: 0, 1: 1, 2: None}[status]
    assert ("diff-steps-scaled" in codes(diff)) == (status == 0)


@pytest.mark.parametrize("count, waits, status", [(320, 0, 2), (320, 1, 0), (50, 0, 0)])
def test_a_lone_kernel_with_no_wait_may_be_a_piece_of_a_step(tmp_path, count, waits, status):
    compare(tmp_path, run(50, {"whole": (300, 1)}, waits=waits),
            run(count, {"piece": (100, 1)}, waits=waits), *GATE, status=status)


def test_one_stalled_call_fails_no_step_and_decides_no_run(tmp_path):
    usual, stalled = [100 * US] * 50, [100 * US] * 49 + [20_000 * US]
    diff = compare(tmp_path, run(50, extra=[kernel("k", usual)]),
                   run(50, extra=[kernel("k", stalled)]), *GATE)
    assert "rose by 36.2% (+0." in diff["summary"] and "without one-off calls" in diff["summary"]
    diff = compare(tmp_path, stepless([kernel("k", usual)]), stepless([kernel("k", stalled)]),
                   *GATE, status=2)
    assert "A few calls decide it" in diff["stderr"]


def test_a_slow_call_in_each_step_is_no_one_off(tmp_path):
    usual, slow = [US] * 5000, ([US] * 99 + [300 * US]) * 50
    compare(tmp_path, run(50, extra=[kernel("k", usual)]), run(50, extra=[kernel("k", slow)]),
            *GATE, status=1)


def test_a_change_past_the_limit_but_within_the_noise_is_undecided(tmp_path):
    diff = compare(tmp_path, run(50), run(80, STEP | {"gemm": (105, 6)}),
                   "--fail-total-above", "2%", status=2)
    assert "+3.0%" in diff["stderr"] and "within the noise" in diff["stderr"]


def test_a_sample_too_small_to_show_a_slowdown_does_not_pass(tmp_path):
    sampled = run(50, extra=[kernel("k", [10 * US, 90 * US] * 2, weight=500)])
    assert "Too few calls were timed" in compare(tmp_path, sampled, sampled, *GATE,
                                                 status=2)["stderr"]


def test_calls_with_no_reading_are_not_taken_for_free(tmp_path):
    blind = run(50, {"gemm": (100, 6), "softmax": (100, 2)}, extra=[untimed("layer_norm", 200)])
    diff = compare(tmp_path, blind, run(50), *GATE)
    assert diff["total"]["change"] == 0 and "diff-unpriced" in codes(diff)
    diff = compare(tmp_path, run(50), run(50, extra=[untimed("hidden", 200)]), *GATE, status=2)
    assert "Added calls that have no reading" in diff["stderr"]
    diff = compare(tmp_path, run(50, extra=[untimed("hidden", 200)]),
                   run(50, STEP | {"seen": (50, 4)}), *GATE, status=2)
    assert "Calls before that have no reading" in diff["stderr"]


def test_a_side_with_no_gpu_time_cannot_be_gated(tmp_path):
    diff = compare(tmp_path, run(50), stepless([]), *GATE, status=2)
    assert diff["gates"][0]["reason"] == "no GPU time was measured after"


@pytest.mark.parametrize("kind, counted", [
    ("pass", "1 pass"), ("rays", "1 ray command"), ("copy", None), ("fill", None)])
def test_the_total_covers_each_operation_and_the_other_gate_those_that_run_shaders(tmp_path, kind,
                                                                                   counted):
    def frames(count, us):
        return run(count, operations=rows_of({"work": (us, 1)}, count, kind=kind), source="frame")

    diff = compare(tmp_path, frames(50, 500), frames(80, 900), *GATE, "--fail-above", "10%",
                   status=1)
    on_rows, on_total = diff["gates"]
    assert on_total["verdict"] == "fail" and diff["operations"][0]["fails"] == bool(counted)
    assert on_rows["reason"].startswith(f"{counted or 'no kernel'} with 1% of the time")


def test_operations_are_left_out_against_a_report_too_old_to_have_them(tmp_path):
    kernels, members = run(50)
    del members["operations"]
    diff = compare(tmp_path, (kernels, members), run(80, operations=copies(80, 500)), *GATE)
    assert diff["total"]["change"] == 0 and "diff-no-operations" in codes(diff)


def test_categories_pair_when_every_kernel_has_another_name(tmp_path):
    eager = {"sgemm_128": (100, 6), "vectorized_elementwise_kernel": (20, 20)}
    compiled = {"cutlass_gemm": (100, 6), "triton_poi_fused_add_0": (50, 2)}
    diff = compare(tmp_path, run(50, eager), run(80, compiled), "--group", "category")
    assert [(each["name"], each["verdict"], each["change"]) for each in diff["groups"]] == [
        ("elementwise", "faster", -0.75), ("matrix", "same", 0)]
    assert "400 us 100 us 20 -> 2 -300 us 40.0% elementwise" in diff["text"]


def test_a_grouping_that_the_reports_cannot_give_says_why(tmp_path):
    diff = compare(tmp_path, run(50), run(80), "--group", "module")
    assert "All time on both sides is under <no module>" in diff["text"]


def test_a_diff_given_as_a_report_is_named_for_what_it_is(tmp_path):
    compare(tmp_path, run(50), run(80))
    assert "d.json: it is a diff" in ktrace(tmp_path, "report", "d.json", status=2).stderr
