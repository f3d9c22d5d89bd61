"""A step's wall time adds up, and its idle time has the right cause and place."""

import cuda_harness as cuda
import pytest
from cuda_harness import US, sized

STEPS = 40
MS = 1000 * US


def stall(way, folder, **options):
    """The report, and the idle time per step that leads it."""
    done = cuda.run(f"stall {way} {STEPS}", folder, alone=True, **options)
    steps, activity = done.report["steps"], done.report["activity"]
    idle = activity["idle"]
    assert activity["busy_ns"] + sum(entry["total_ns"] for entry in idle) == activity["wall_ns"]
    assert steps["count"] == pytest.approx(STEPS, abs=1)
    return done, idle[0] | dict(step_ns=idle[0]["total_ns"] / steps["measured"])


def test_a_busy_program_has_the_step_that_it_measures_itself(tmp_path):
    done, idle = stall("none", tmp_path)
    steps = done.report["steps"]
    assert (steps["source"], steps["launches"]) == ("period", 2)
    assert steps["wall_ns"] == pytest.approx(done.figures["step_ns"], rel=sized(0.01, 0.2))
    assert steps["gpu_ns"] == pytest.approx(3 * MS, rel=0.01)
    assert idle["step_ns"] < 0.03 * steps["wall_ns"]


@pytest.mark.parametrize("budget", cuda.BUDGETS.values())
def test_a_pause_belongs_to_the_scope_in_which_it_spent_longest(budget, tmp_path):
    _, idle = stall("loader", tmp_path, KTRACE_BUDGET=budget)
    assert (idle["cause"], idle["where"]) == ("host", "load")
    assert idle["step_ns"] == pytest.approx(9 * MS, rel=sized(0.01, 0.3))


def test_a_module_that_each_step_loads_is_the_drivers_time(tmp_path):
    _, idle = stall("module", tmp_path)
    assert idle["cause"] == "driver" and idle["call"].startswith("cuModule")


def test_kernels_that_are_shorter_than_their_launch_are_the_launches_time(tmp_path):
    done, idle = stall("tiny", tmp_path, KTRACE_BUDGET="1%")
    assert (idle["cause"], idle["where"]) == ("launch", "train")
    assert done.report["steps"]["launches"] == 302


def test_a_setting_names_the_step(tmp_path):
    done, _ = stall("loader", tmp_path, KTRACE_STEP="^augment$")
    steps = done.report["steps"]
    assert (steps["source"], steps["marker"], steps["count"]) == ("setting", "augment", STEPS)


def test_a_setting_that_matches_nothing_is_said_so_and_the_period_is_used(tmp_path):
    done, _ = stall("none", tmp_path, KTRACE_STEP="optimizer")
    assert done.report["steps"]["source"] == "period" and "step-not-found" in done.notes
