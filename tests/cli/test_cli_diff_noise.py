"""The statistics of the gate: what must fail, and what must not."""

import json
import random

import pytest
from cli_samples import kernel, ktrace, save


def compare(folder, before, after, *flags, status=None, **process):
    """Each side is a list of runs, and each run a list of kernels. Returns the rows by name."""
    for side, runs in ("before", before), ("after", after):
        for i, kernels in enumerate(runs):
            save(folder / side / f"{i}.json", kernels, **process)
    run = ktrace(folder, "diff", "before", "after", "--fail-above", "10%", "-f", "json", *flags,
                 status=status)
    diff = json.loads(run.stdout)
    assert run.status == (diff["failures"] > 0), run.stderr
    return {row["name"]: row for row in diff["kernels"]}


def one(folder, before, after, **arguments):
    return compare(folder, [[kernel("k", before)]], [[kernel("k", after)]], **arguments)["k"]


@pytest.mark.parametrize(
    "after_ns, verdict, fails",
    [(1000, "same", False), (1020, "same", False), (1080, "slower", False),
     (1200, "slower", True), (500, "faster", False)],
)
def test_a_kernel_fails_only_past_the_limit(tmp_path, after_ns, verdict, fails):
    row = one(tmp_path, [1000] * 200, [after_ns] * 200)
    assert (row["verdict"], row["fails"]) == (verdict, fails)
    assert row["change"] == pytest.approx(after_ns / 1000 - 1)


def test_a_slow_first_call_neither_fails_nor_hides_a_slowdown(tmp_path):
    assert one(tmp_path, [2e9] + [1e6] * 19, [3e9] + [1e6] * 19)["verdict"] == "same"
    assert one(tmp_path, [3e9] + [1e6] * 19, [2e9] + [1.2e6] * 19)["fails"]


def test_a_first_call_in_a_shape_of_its_own_is_left_out(tmp_path):
    row = one(tmp_path, {9: [2e9], 1: [1e6] * 50}, {9: [4e9], 1: [1e6] * 50})
    assert (row["verdict"], row["change"]) == ("same", 0)


def test_one_preempted_call_does_not_fail(tmp_path):
    assert one(tmp_path, [5000] * 500, [5000] * 499 + [5e6])["verdict"] == "same"


def test_a_slow_path_that_recurs_fails_though_the_median_stays(tmp_path):
    assert one(tmp_path, [5000] * 2000, ([5000] * 49 + [100000]) * 40)["fails"]


def test_a_kernel_that_ran_once_fails_only_on_a_large_change(tmp_path):
    assert not one(tmp_path, [1e6], [1.2e6])["fails"]
    assert one(tmp_path, [1e6], [2e6])["fails"]


def test_more_calls_show_in_the_total_and_do_not_fail(tmp_path):
    row = one(tmp_path, [1000] * 100, [1000] * 300)
    assert row["verdict"] == "same"
    assert (row["before"]["total_ns"], row["after"]["total_ns"]) == (100_000, 300_000)


def test_another_mix_of_shapes_neither_fails_nor_hides_a_slowdown(tmp_path):
    small, large = {1: [1e3] * 90, 2: [1e5] * 10}, {1: [1e3] * 10, 2: [1e5] * 90}
    assert one(tmp_path, small, large)["change"] == 0
    assert one(tmp_path, large, {1: [1.3e3] * 90, 2: [1.3e5] * 10})["fails"]


def test_an_added_shape_does_not_fail(tmp_path):
    row = one(tmp_path, {1: [1e3] * 90}, {1: [1e3] * 90, 2: [1e5] * 90})
    assert (row["verdict"], row["shapes_differ"]) == ("same", False)


def test_a_retuned_launch_is_compared_and_marked(tmp_path):
    row = one(tmp_path, {1: [1e4] * 90, 2: [1e4] * 90}, {1: [1e4] * 90, 4: [1.5e4] * 90})
    assert row["fails"] and row["shapes_differ"]
    assert row["change"] == pytest.approx(0.25)


def test_one_shape_that_serves_several_sizes_still_shows_a_slowdown(tmp_path):
    sizes = [2e3, 2e3, 1e4, 9e4] * 25
    assert one(tmp_path, sizes, [1.2 * ns for ns in sizes])["fails"]


def test_a_tiny_kernel_is_allowed_the_error_of_the_timers_offset(tmp_path):
    assert not one(tmp_path, [1000] * 900, [1250] * 900, offset_ns=2500)["fails"]
    assert one(tmp_path, [5000] * 900, [6000] * 900, offset_ns=2500)["fails"]


def test_a_kernel_too_small_to_matter_does_not_fail(tmp_path):
    large = kernel("large", [1e6] * 100)
    sides = [[large, kernel("small", [1e3] * 100)]], [[large, kernel("small", [2e3] * 100)]]
    row = compare(tmp_path, *sides)["small"]
    assert (row["verdict"], row["fails"]) == ("slower", False)
    assert compare(tmp_path, *sides, "--min-share", "0")["small"]["fails"]


def test_a_small_kernel_that_grows_large_fails(tmp_path):
    large = kernel("large", [1e6] * 100)
    assert compare(tmp_path, [[large, kernel("k", [1e3] * 100)]],
                   [[large, kernel("k", [1e5] * 100)]])["k"]["fails"]


def test_one_off_work_elsewhere_does_not_make_a_kernel_small(tmp_path):
    compiled = kernel("compiled", [9e9] + [1e4] * 50)
    assert compare(tmp_path, [[compiled, kernel("k", [1e4] * 50)]],
                   [[compiled, kernel("k", [2e4] * 50)]])["k"]["fails"]


def test_repeated_runs_replace_the_assumed_noise(tmp_path):
    def runs(*times):
        return [[kernel("k", [ns] * 200)] for ns in times]

    noisy = compare(tmp_path / "noisy", runs(800, 1000, 1200), runs(900, 1150, 1400))["k"]
    assert noisy["verdict"] == "same" and noisy["change"] == pytest.approx(0.15)
    steady = compare(tmp_path / "steady", runs(*[1000] * 5), runs(*[1020] * 5))["k"]
    assert steady["verdict"] == "slower"


DISTRIBUTIONS = {
    "steady": lambda rng: rng.gauss(1, 0.03),
    "skewed": lambda rng: rng.lognormvariate(0, 0.7),
    "two peaks": lambda rng: rng.choice([1, 1, 4]) * rng.gauss(1, 0.02),
    "rare stalls": lambda rng: 30 if rng.random() < 0.005 else rng.gauss(1, 0.02),
}


def simulate(folder, distribution, readings, factor, runs=1, run_spread=0.01, weight=1):
    """The share of 200 independent kernels that fail."""
    rng = random.Random(1)

    def run(scale):
        means = [5e4 * scale * rng.gauss(1, run_spread) for _ in range(200)]
        return [kernel(f"k{i}", [mean * DISTRIBUTIONS[distribution](rng) for _ in range(readings)],
                       weight) for i, mean in enumerate(means)]

    rows = compare(folder, [run(1) for _ in range(runs)], [run(factor) for _ in range(runs)],
                   "--min-share", "0")
    return sum(row["fails"] for row in rows.values()) / len(rows)


@pytest.mark.parametrize("distribution", DISTRIBUTIONS)
@pytest.mark.parametrize("readings, weight", [(10, 1), (100, 1), (100, 50)])
def test_identical_runs_rarely_fail(tmp_path, distribution, readings, weight):
    assert simulate(tmp_path, distribution, readings, 1, weight=weight) <= 0.02


@pytest.mark.parametrize("readings, weight", [(10, 1), (100, 50)])
def test_a_steady_kernel_that_is_a_fifth_slower_always_fails(tmp_path, readings, weight):
    assert simulate(tmp_path, "steady", readings, 1.2, weight=weight) == 1


def test_five_runs_a_side_tame_a_noisy_machine(tmp_path):
    assert simulate(tmp_path, "steady", 20, 1, runs=5, run_spread=0.08) <= 0.02
    assert simulate(tmp_path, "steady", 20, 1.4, runs=5, run_spread=0.08) >= 0.95
