"""Threads that time CPU tasks, as lanes of the timeline."""

import harness
import pytest

LANES = 256


def lanes_of(run):
    return [event["lane"] for event in run.report["timeline"]]


@pytest.mark.parametrize("order", ["in-turn", "together"])
def test_threads_that_ended_leave_their_lanes_and_too_many_alive_get_a_note(order, tmp_path):
    run = harness.run([harness.BUILD / "tests/core/timer_threads", 300, order], tmp_path,
                      KTRACE_TIMELINE=1000)
    assert ("lane-limit" in run.notes) == (order == "together")
    if order == "in-turn":
        assert lanes_of(run) == [i % LANES for i in range(300)]
