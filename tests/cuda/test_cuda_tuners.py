"""Programs that time their own kernels must read what they read alone."""

import cuda_harness as cuda
import pytest
from cuda_harness import US, assert_lasts, on_each_capability, sized

STAND_IN_CUPTI = cuda.BUILT / "cupti" / "libcupti.so.13"
KERNEL, CONCURRENT_KERNEL = 3, 10


def assert_same_median(bare, runs, name):
    """Within 3%, or the bare readings' spread. On a real GPU, bare processes differ by 8%."""
    median = bare.figures[f"{name}_median"]
    slack = max(sized(0.03, 0.08) * median, bare.figures[f"{name}_spread"]) + sized(0, US)
    medians = cuda.figure(runs, f"{name}_median")
    assert medians == pytest.approx(dict.fromkeys(runs, median), abs=slack)


@on_each_capability
@pytest.mark.parametrize("way", ["direct", "graph"] + sized(["inside", "batched"], []))
def test_a_tuner_reads_the_same_times_and_picks_the_same_kernel(way, capability, tmp_path):
    bare, runs = cuda.run_at_each_budget(f"tune {way}", tmp_path, capability=capability, alone=True)
    for run in (bare, *runs.values()):
        assert run.figures["split_median"] < run.figures["fused_median"]
    assert_same_median(bare, runs, "fused")
    assert_same_median(bare, runs, "split")
    assert "cuda-stopwatch" in runs["all"].notes


@on_each_capability
def test_a_program_that_times_every_step_still_gets_readings(capability, tmp_path):
    options = dict(capability=capability, alone=True)
    bare, runs = cuda.run_at_each_budget(f"timed_steps {sized(2000, 500)}", tmp_path, **options)
    assert_same_median(bare, runs, "step_ns")
    for run in runs.values():
        assert run.kernels["watched"]["timed"] >= sized(50, 10)
        assert_lasts(run.kernels["watched"], 20 * US)


@pytest.mark.parametrize("kind", sized([KERNEL, CONCURRENT_KERNEL], [CONCURRENT_KERNEL]))
@pytest.mark.parametrize(
    "route, cupti", [("link", "linked"), ("dlsym", STAND_IN_CUPTI)], ids=["linked", "opened"]
)
def test_nothing_is_timed_while_cupti_records_kernels(route, cupti, kind, tmp_path):
    _, runs = cuda.run_at_each_budget(f"with_cupti {kind} {cupti}", tmp_path, route=route)
    for run in runs.values():
        assert {name for name, row in run.kernels.items() if row["timed"]} == {"before", "after"}
        assert "cuda-cupti" in run.notes
