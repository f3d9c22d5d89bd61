"""Drivers that cannot time, and calls that fail. The program must not notice."""

import itertools
import re

import harness
import pytest
from vulkan_play import (BUFFERS, FINISH, KERNELS, SETUP, assert_all_timed, column, own_counts,
                         play)

WORK = "dispatch 0; barrier; dispatch 1; barrier; end;"
COUNTS = {"a": 1, "b": 1}


@pytest.mark.parametrize("script, fake, note", [
    (f"{SETUP} begin 0", {"FAKE_BITS": 0}, "vulkan-no-timestamps"),
    (f"{SETUP} pool 1 0 protected; allocate 0 1; begin 0", {}, "vulkan-protected"),
    (f"open group; {KERNELS}; {BUFFERS}; begin 0", {}, "vulkan-device-group"),
    (f"{SETUP} profiling_lock; begin 0", {}, "vulkan-performance-queries"),
    (f"open queues; {KERNELS}; {BUFFERS}; begin 0 simultaneous", {"FAKE_QUEUES": 1},
     "vulkan-simultaneous-queues"),
], ids=lambda value: value if str(value).startswith("vulkan") else "")
def test_what_cannot_be_timed_safely_is_counted(tmp_path, script, fake, note):
    run = play(f"{script}; {WORK} submit 0 {FINISH}", tmp_path, FAKE_CLOCK=1, **fake)
    assert run.calls == own_counts(run) == COUNTS
    assert "stamps 0\n" in run.stderr
    assert note in run.notes


ON_EVERY_QUEUE = f"""open queues; {KERNELS}; {BUFFERS}; pool 1 2; allocate 2 1; allocate 3 1;""" + \
    "".join(f"begin {i}; dispatch {i % 2} 900; barrier; end;" for i in range(4)) + \
    ("".join(f"queue {i}; submit {i};" for i in range(4)) + "wait;") * 10 + FINISH


def test_several_queues_and_families_are_all_timed(tmp_path):
    run = play(ON_EVERY_QUEUE, tmp_path, validate=True, FAKE_QUEUES=1, KTRACE_TIMELINE=100)
    assert_all_timed(run, {"a": 20, "b": 20})
    assert {event["lane"] for event in run.report["timeline"]} == {0, 1, 2, 3}


def test_queues_that_are_busy_at_once_get_a_note(tmp_path):
    """The virtual GPU is done at once, so each dispatch seems to start at its submit."""
    assert "overlap" in play(ON_EVERY_QUEUE, tmp_path, FAKE_QUEUES=1, FAKE_CLOCK=1).notes


def test_nothing_is_added_between_a_suspended_pass_and_its_resumption(tmp_path):
    script = """begin 0; dispatch 0; barrier; render suspend; end
        begin 1; render resume; dispatch 1; barrier; end; submit 0 1"""
    run = play(SETUP + script + FINISH, tmp_path, validate=True, FAKE_ON=1)
    assert "suspended" not in run.stdout
    assert_all_timed(run, COUNTS)


def test_a_secondary_that_ends_in_a_suspended_pass_is_counted(tmp_path):
    script = """allocate 5 0 secondary; begin 5; dispatch 1; barrier; render suspend; end
        begin 0; dispatch 0; barrier; execute 5; end; begin 1; render resume; end; submit 0 1"""
    run = play(SETUP + script + FINISH, tmp_path, FAKE_ON=1)
    assert "suspended" not in run.stdout
    assert run.calls == own_counts(run) == COUNTS
    assert column(run, "timed") == {"a": 1, "b": 0}
    assert "vulkan-secondary" in run.notes


def test_a_nested_secondary_is_counted(tmp_path):
    script = """allocate 5 0 secondary; begin 5; dispatch 1; end
        allocate 6 0 secondary; begin 6; dispatch 0; execute 5; end
        begin 0; execute 6; end; submit 0"""
    run = play(SETUP + script + FINISH, tmp_path, FAKE_CLOCK=1)
    assert run.calls == own_counts(run) == COUNTS
    assert column(run, "timed") == {"a": 1, "b": 0}


def test_a_submit_that_fails_is_not_counted(tmp_path):
    script = f"{SETUP} begin 0; {WORK} submit 0; submit 0 {FINISH}"
    run = play(script, tmp_path, FAKE_REFUSE=1, PLAYER_EXPECTS_ERRORS=1)
    assert "error vkQueueSubmit -1\n" in run.stdout
    assert_all_timed(run, COUNTS)


@pytest.mark.parametrize("ending", ["close", "exit"])
def test_a_lost_device_keeps_the_earlier_readings(tmp_path, ending):
    script = f"{SETUP} begin 0; {WORK} submit 0; wait; submit 0; wait; {ending}"
    run = play(script, tmp_path, FAKE_LOSE=2, PLAYER_EXPECTS_ERRORS=1)
    assert run.stdout == "error vkWaitForFences -4\n"
    assert column(run, "timed") == column(run, "lost") == COUNTS
    assert "vulkan-device-lost" in run.notes


EVERY_PATH = f"""{SETUP} allocate 5 0 secondary; begin 5 simultaneous; dispatch 2; barrier; end
    begin 0 simultaneous; label x; execute 5; end_label; {WORK}
    submit 0; wait device; submit 0; wait device {FINISH}"""


def test_each_driver_call_of_ktraces_may_fail(tmp_path):
    failed = set()
    for nth in itertools.count(1):
        run = play(EVERY_PATH, tmp_path / str(nth), FAKE_FAIL=nth)
        assert run.calls == own_counts(run) == {"a": 2, "b": 2, "c": 2}
        if column(run, "timed") != run.calls:
            assert {"vulkan-no-queries", "vulkan-simultaneous"} & set(run.notes)
        call = re.search(r"^failed vk(\w+)", run.stderr, re.MULTILINE)
        if not call:
            break
        failed.add(call[1])
    assert failed == set("""CreateQueryPool CreateBuffer AllocateMemory BindBufferMemory MapMemory
        CreateFence CreateCommandPool AllocateCommandBuffers BeginCommandBuffer EndCommandBuffer
        QueueSubmit GetFenceStatus ResetFences""".split())


def test_each_allocation_of_ktraces_may_fail(tmp_path):
    script = f"""open; pipeline 0 a; pool 0 0; allocate 0 0; allocate 5 0 secondary
        begin 5 simultaneous; label x; dispatch 0; dispatch 0; end_label; end
        begin 0 simultaneous; execute 5; barrier; render; fill; end
        submit {'0 ' * 17} {FINISH}"""
    library = harness.preload(harness.BUILD / "tests" / "process" / "libktrace_probe.so")
    notes = set()

    # The allocations after these are the report's, which has tests of its own.
    for nth in range(1, 151):
        run = play(script, tmp_path / str(nth), validate=False, LD_PRELOAD=library,
                   XDG_RUNTIME_DIR=tmp_path, KTRACE_VK_OVERLAP="keep", FAIL_ALLOCATION=nth)
        assert own_counts(run) == {"a": 34}
        assert run.reports or "ktrace: " in run.stderr, nth
        for report in run.reports:
            calls = sum(row["calls"] for row in report["kernels"] if row["kind"] != "group")
            assert calls >= 34 or "vulkan-uncounted" in run.notes, nth
            notes |= set(run.notes)
    assert {"no-memory", "vulkan-uncounted"} <= notes
