"""Every run of a dispatch is counted once and timed once. These work on any driver."""

import harness
import pytest
from vulkan_play import (BUFFERS, FINISH, KERNELS, SETUP, assert_all_timed, column, messages,
                         needs_lavapipe, needs_validation, own_counts, play)

ONE_EACH = "begin 0; dispatch 0; barrier; base 1; barrier2; indirect 2; barrier2 buffer; end;"
EACH_ONCE = {"a": 1, "b": 1, "c": 1}


@pytest.mark.parametrize("program", ["player", "player_linked"])
@pytest.mark.parametrize("submit", ["submit", "submit2"])
def test_each_kind_of_dispatch_is_timed_however_the_loader_is_reached(tmp_path, program, submit):
    run = play(f"{SETUP} {ONE_EACH} {submit} 0 {FINISH}", tmp_path, program=program)
    assert_all_timed(run, EACH_ONCE)
    assert not messages(run)
    assert not [code for code in run.notes if code.startswith("vulkan")]
    shapes = {name: row["shapes"][0] for name, row in run.kernels.items()}
    assert (shapes["b"]["grid"], shapes["b"]["block"]) == ([2, 1, 1], [4, 1, 1])
    assert shapes["c"]["flags"] == ["indirect"]
    assert all(row["launch_ns"] > 0 for row in run.kernels.values())


@needs_validation
def test_the_validation_layer_is_really_watching(tmp_path):
    run = play(f"{SETUP} begin 0; fill; fill; dispatch 0; end; submit 0 {FINISH}", tmp_path)
    assert "SYNC-HAZARD-WRITE-AFTER-WRITE" in messages(run)


def test_a_vulkan_1_0_program_is_profiled(tmp_path):
    script = f"open 1.0; {KERNELS}; {BUFFERS}; begin 0; dispatch 0; barrier; end; submit 0 {FINISH}"
    run = play(script, tmp_path)
    assert_all_timed(run, {"a": 1})
    assert run.report["devices"][0]["driver"]


def test_a_buffer_counts_as_often_as_it_is_submitted(tmp_path):
    script = "begin 0; dispatch 0; barrier; end; begin 1; dispatch 1; end;" + "submit 0; wait;" * 50
    assert_all_timed(play(SETUP + script + FINISH, tmp_path), {"a": 50})


def test_a_program_that_submits_only_barriers_has_no_report(tmp_path):
    script = "begin 0; barrier; end; begin 1; dispatch 1; end; submit 0"
    run = play(SETUP + script + FINISH, tmp_path)
    assert not run.reports and "ktrace" not in run.stderr


def test_a_buffer_pending_several_times_has_a_reading_for_each_run(tmp_path):
    script = "begin 0 simultaneous; dispatch 0; barrier; end;"
    script += ("gate;" + "submit 0;" * 5 + "open_gate; wait device;") * 3
    assert_all_timed(play(SETUP + script + FINISH, tmp_path), {"a": 15})


def test_a_buffer_repeated_within_one_submit_uses_no_reading_twice(tmp_path):
    script = "begin 0 simultaneous; dispatch 0; barrier; end; submit 0 0 0; submit2 0 0"
    run = play(SETUP + script + FINISH, tmp_path)
    assert run.calls == own_counts(run) == {"a": 5}
    assert (run.kernels["a"]["timed"], run.kernels["a"]["lost"]) == (2, 3)
    assert run.notes["vulkan-simultaneous"].endswith(": 3.")


def test_runs_past_the_limit_of_pending_repeats_are_counted(tmp_path):
    script = "begin 0 simultaneous; dispatch 0; barrier; end; gate;" + "submit 0;" * 300
    run = play(f"{SETUP} {script} open_gate {FINISH}", tmp_path, validate=False)
    assert run.calls == own_counts(run) == {"a": 300}
    assert run.kernels["a"]["timed"] == 256


@pytest.mark.parametrize("execute", ["execute 5 5 5", "execute 5; execute 5 5"])
def test_a_secondary_executed_three_times_has_three_readings(tmp_path, execute):
    script = f"""allocate 5 0 secondary; begin 5 simultaneous; dispatch 1; barrier; end
        begin 0; dispatch 0; barrier; {execute}; dispatch 2; barrier; end
        submit 0; wait; submit 0"""
    run = play(SETUP + script + FINISH, tmp_path, validate=False)
    assert_all_timed(run, {"a": 2, "b": 6, "c": 2})


@needs_validation
def test_a_secondary_pending_twice_does_not_crash_the_validation_layer(tmp_path):
    script = """allocate 5 0 secondary; begin 5 simultaneous; dispatch 0; barrier; end
        begin 0; execute 5; end; begin 1; execute 5; end; gate; submit 0; submit 1; open_gate"""
    run = play(SETUP + script + FINISH, tmp_path)
    assert run.calls == own_counts(run) == {"a": 2}
    assert run.kernels["a"]["timed"] == (0 if "vulkan-old-validation" in run.notes else 2)


@pytest.mark.parametrize("ending", ["reset 0", "free 0", "reset_pool 0", "destroy_pool 0",
                                    "begin 0; end"])
def test_no_reading_is_lost_when_a_buffer_goes_right_after_its_wait(tmp_path, ending):
    run = play(f"{SETUP} {ONE_EACH} submit 0; wait; {ending} {FINISH}", tmp_path)
    assert_all_timed(run, EACH_ONCE)


def test_freed_buffers_give_their_timestamps_back(tmp_path):
    cycle = "allocate 3 0; begin 3; dispatch 1; end; free 3; begin 0; dispatch 1; end; reset 0;"
    run = play(f"{SETUP} {cycle * 17000} {ONE_EACH} submit 0 {FINISH}", tmp_path, validate=False)
    assert_all_timed(run, EACH_ONCE)


def test_dispatches_past_the_limit_of_timestamps_are_counted(tmp_path):
    hoard = "".join(f"allocate {i} 0; begin {i}; dispatch 1; end;" for i in range(3, 16400))
    run = play(f"{SETUP} {hoard} {ONE_EACH} submit 0 {FINISH}", tmp_path, validate=False)
    assert run.calls == column(run, "lost") == own_counts(run) == EACH_ONCE
    assert "vulkan-query-limit" in run.notes


def test_100000_dispatches_in_one_buffer_are_all_counted(tmp_path):
    script = "begin 0;" + "dispatch 0 0;" * 99000 + "dispatch 1;" * 1000 + "barrier; end; submit 0"
    run = play(SETUP + script + FINISH, tmp_path, validate=False, KTRACE_BUDGET="1%")
    assert run.calls == {"a": 99000, "b": 1000}
    assert run.kernels["a"]["shapes"][0]["grid"] == [0, 1, 1]


def test_a_buffer_may_need_more_than_one_query_pool(tmp_path):
    script = "begin 0;" + "dispatch 0;" * 9000 + "barrier; end; submit 0"
    assert_all_timed(play(SETUP + script + FINISH, tmp_path, validate=False), {"a": 9000})


def test_many_buffers_in_one_submit_are_all_counted(tmp_path):
    numbers = range(3, 43)
    script = "".join(f"allocate {i} 0; begin {i}; dispatch 0; barrier; end;" for i in numbers)
    script += "submit " + " ".join(map(str, numbers))
    assert_all_timed(play(SETUP + script + FINISH, tmp_path), {"a": 40})


@pytest.mark.parametrize("how", ["wait", "wait polling", "wait no_timeout", "wait queue",
                                 "wait device"])
@pytest.mark.parametrize("signal", ["", "signal"], ids=["fence", "timeline"])
def test_readings_are_collected_however_the_program_waits(tmp_path, how, signal):
    script = f"{ONE_EACH} {signal}; gate; submit 0; sleep 20; open_gate; {how}; counts; exit"
    assert_all_timed(play(SETUP + script, tmp_path, validate=False), EACH_ONCE)


@pytest.mark.parametrize("how", ["wait", "wait polling"])
@pytest.mark.parametrize("signal", ["", "signal"], ids=["fence", "timeline"])
def test_waiting_and_spinning_count_as_waiting(tmp_path, how, signal):
    """The clock is held, since polls that a busy machine spreads out are no spin."""
    script = f"""{ONE_EACH} {signal}; gate; submit 0
        hold_clock; poll 5; open_gate; {how}; release_clock; close"""
    run = play(SETUP + script, tmp_path, validate=False)
    assert run.report["host"]["wait_ns"] > 0


@pytest.mark.parametrize("ending", ["exit", "exit abruptly"])
def test_work_in_flight_at_exit_is_read(tmp_path, ending):
    run = play(f"{SETUP} {ONE_EACH} submit 0; {ending}", tmp_path, validate=False)
    assert run.calls == column(run, "timed") == EACH_ONCE


def test_work_that_never_starts_does_not_hold_up_the_exit(tmp_path):
    run = play(f"{SETUP} {ONE_EACH} gate; submit 0; exit abruptly", tmp_path, validate=False)
    assert run.calls == EACH_ONCE
    assert set(column(run, "timed").values()) == {0}


def test_a_device_destroyed_with_its_objects_keeps_its_readings(tmp_path):
    run = play(f"{SETUP} {ONE_EACH} submit 0; wait; counts; close leaking", tmp_path)
    assert_all_timed(run, EACH_ONCE)


def test_instances_in_turn_and_at_once_share_one_device_and_its_rows(tmp_path):
    work = f"{SETUP} {ONE_EACH} submit 0;"
    script = f"{work} {FINISH};" + "".join(f"use {i}; {work}" for i in range(18))
    script += "".join(f"use {i} {FINISH};" for i in range(18))
    run = play(script, tmp_path, validate=False)
    assert_all_timed(run, {"a": 19, "b": 19, "c": 19})
    assert len(run.report["devices"]) == 1


def test_threads_that_record_and_submit_at_once_are_counted_exactly(tmp_path):
    run = play(f"{SETUP} threads 3 100 {FINISH}", tmp_path, validate=False, KTRACE_INTERVAL="20ms")
    assert_all_timed(run, {"a": 100, "b": 100, "c": 100})


@needs_lavapipe
@pytest.mark.skipif("tsan" in harness.RUNTIME, reason="under TSan, lavapipe hangs in the child")
def test_a_child_forked_with_work_in_flight_reports_nothing(tmp_path):
    script = f"{ONE_EACH} gate; submit 0; fork; open_gate"
    run = play(SETUP + script + FINISH, tmp_path, validate=False)
    assert "child 0\n" in run.stdout
    assert_all_timed(run, EACH_ONCE)


def test_the_programs_own_timestamps_still_work(tmp_path):
    script = "begin 0; stamp 0; dispatch 0 500; barrier; stamp 1; end; submit 0; wait; read_stamp"
    run = play(SETUP + script + FINISH, tmp_path)
    assert_all_timed(run, {"a": 1})
    assert 0 < int(run.stdout.split("ticks ")[1].split()[0]) < 10**11


def test_the_timeline_is_in_order_and_within_the_run(tmp_path):
    run = play(SETUP + ONE_EACH + "submit 0; wait;" * 5 + FINISH, tmp_path, KTRACE_TIMELINE=100)
    report = run.report
    starts = [event["start_ns"] for event in report["timeline"]]
    assert len(starts) == 15 and starts == sorted(starts)
    assert starts[-1] - starts[0] < report["process"]["elapsed_ns"]
    assert "overlap" not in run.notes
