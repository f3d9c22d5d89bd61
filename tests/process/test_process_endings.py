"""Every way to end gives a report, and leaves the program's status as it is."""

import random
import signal
import time

import harness
import pytest
import subject
from subject import assert_full_report, run, without_sanitizer, without_tsan

EXECS = "execl execlp execle execv execvp execvpe execve fexecve execveat".split()
FATAL = "SIGINT SIGTERM SIGHUP SIGPIPE SIGALRM SIGUSR1 SIGUSR2".split()


@pytest.mark.parametrize("ending", ["exit", "_exit", "_Exit", "quick_exit"])
def test_an_exit_gives_a_full_report_and_one_summary(tmp_path, ending):
    result = run(f"launch:gemm:3 {ending}:7", tmp_path, status=7)
    assert_full_report(result, {"gemm": 3})
    assert result.stdout == ""
    assert result.stderr.count("  gemm\n") == 1
    assert sorted(path.suffix for path in tmp_path.iterdir()) == [".json", ".txt"]
    assert all(f"wrote {path}\n" in result.stderr for path in tmp_path.iterdir())


@pytest.mark.parametrize("how", EXECS)
def test_an_exec_gives_a_full_report_and_runs_the_new_program(tmp_path, how):
    result = run(f"launch:a:3 exec:{how} {{ exit:9 }}", tmp_path, status=9)
    assert_full_report(result, {"a": 3})


@pytest.mark.parametrize("path, error", [("/missing/app", "ENOENT"), ("/dev/null", "EACCES")])
def test_profiling_goes_on_after_an_exec_that_fails(tmp_path, path, error):
    result = run(f"launch:a:1 try_exec:{path} launch:a:1 try_exec:{path} launch:a:1", tmp_path)
    assert result.stdout.split() == [error, error]
    assert_full_report(result, {"a": 3})


def test_the_report_is_unfinished_again_after_an_exec_that_fails(tmp_path):
    steps = "launch:a:1 try_exec:/dev/null read"
    with subject.started(f"say:ready {steps}", tmp_path, KTRACE_OUTPUT="r.json") as process:
        assert process.stdout.readline() == "EACCES\n"
        path = tmp_path / "r.json"
        subject.wait_until(lambda: not harness.load_report(path)["process"]["finished"])


def test_a_daemon_reports_what_ran_before_and_after_it_detached(tmp_path):
    run("launch:before:2 daemon launch:after:1", tmp_path)
    assert subject.all_calls(tmp_path) == [{"after": 1}, {"before": 2}]


@pytest.mark.parametrize("name", FATAL)
def test_an_unhandled_signal_gives_a_full_report_and_still_kills(tmp_path, name):
    number = signal.Signals[name]
    with subject.started(f"default:{number:d} launch:a:3 say:ready pause", tmp_path) as process:
        process.send_signal(number)
        result = subject.finish(process, tmp_path)
    assert (result.status, result.stdout) == (-number, "")
    assert_full_report(result, {"a": 3})


def test_a_handler_that_restores_the_default_and_raises_gives_a_full_report(tmp_path):
    steps = "handle:15 { say:cleaning default:15 raise:15 } launch:a:2 raise:15 say:survived"
    result = run(steps, tmp_path, status=-15)
    assert result.stdout == "cleaning\n"
    assert_full_report(result, {"a": 2})


@without_tsan
@pytest.mark.parametrize("how", ["handle_once", "handle_sysv"])
@pytest.mark.parametrize("order", ["{handle} launch:a:2", "launch:a:2 {handle}"])
def test_a_one_shot_handler_that_raises_again_gives_a_full_report(tmp_path, how, order):
    steps = order.format(handle=f"{how}:15 {{ say:cleaning raise:15 }}")
    result = run(f"{steps} raise:15 pause", tmp_path, status=-15)
    assert result.stdout == "cleaning\n"
    assert_full_report(result, {"a": 2})


@without_tsan
def test_the_signal_after_a_one_shot_handlers_gives_a_full_report(tmp_path):
    steps = "handle_once:15 { say:again } launch:a:1 raise:15 launch:a:1 raise:15 pause"
    result = run(steps, tmp_path, status=-15)
    assert result.stdout == "again\n"
    assert_full_report(result, {"a": 2})


@without_sanitizer
@pytest.mark.parametrize("lock", ["driver", "core", "malloc"])
def test_a_signal_that_interrupts_a_lock_holder_still_gives_a_full_report(tmp_path, lock):
    for attempt in range(5):
        folder = tmp_path / str(attempt)
        folder.mkdir()
        with subject.started(f"one_arena launch:a:3 say:ready churn:{lock}", folder) as process:
            time.sleep(0.02)
            process.terminate()
            result = subject.finish(process, folder)
        assert result.status == -signal.SIGTERM
        assert_full_report(result, {"a": 3})


@pytest.mark.parametrize("ending, status", [("_exit:4", 4), ("exit:4", 4), ("raise:15", -15)])
def test_a_collect_that_blocks_costs_only_the_last_readings(tmp_path, ending, status):
    result = run(f"launch:a:3 thread {{ lock_driver post pause }} await_post {ending}", tmp_path,
                 status=status)
    assert result.calls == {"a": 3}
    assert result.report["process"]["finished"]
    assert "collect-blocked" in result.notes


@without_tsan
def test_exit_from_a_handler_that_interrupted_core_does_not_hang(tmp_path):
    result = run("handle:10 { _exit:5 } launch:a:1 lock_core raise:10", tmp_path, status=5)
    assert "the last report is blocked" in result.stderr


def test_exit_from_a_handler_gives_a_full_report(tmp_path):
    result = run("handle:10 { _exit:5 } launch:a:2 raise:10", tmp_path, status=5)
    assert_full_report(result, {"a": 2})


def test_exit_does_not_wait_for_a_kernel_that_runs_forever(tmp_path):
    result = run("launch:a:2 run_forever", tmp_path)
    assert (result.calls, result.kernels["a"]["timed"]) == ({"a": 2}, 0)
    assert "collect-blocked" not in result.notes


def test_readings_are_collected_before_the_driver_ends_and_later_launches_count(tmp_path):
    steps = "at_end { launch:last:1 } at_exit { tear_down sleep:50 launch:late:2 } launch:a:3"
    result = run(steps, tmp_path, KTRACE_INTERVAL="1ms")
    assert result.calls == {"a": 3, "late": 2, "last": 1}
    assert result.kernels["a"]["timed"] == 3
    assert result.stderr.count("  last\n") == 1


def test_readings_are_collected_before_a_driver_that_started_later_ends(tmp_path):
    result = run("launch:a:1 at_exit { tear_down } dispatch:b", tmp_path)
    assert_full_report(result, {"a": 1, "b": 1})


def test_launches_in_quick_exit_handlers_count(tmp_path):
    result = run("at_quick_exit { launch:late:1 } launch:a:1 quick_exit:0", tmp_path)
    assert_full_report(result, {"a": 1, "late": 1})


def test_a_first_launch_in_a_destructor_is_reported(tmp_path):
    assert run("at_end { launch:last:2 }", tmp_path).calls == {"last": 2}


def test_a_first_launch_before_the_constructor_is_reported(tmp_path):
    assert_full_report(run("", tmp_path, LAUNCH_IN_CONSTRUCTOR=1), {"early": 1})


def test_a_crash_in_a_destructor_leaves_the_full_report(tmp_path):
    result = run("at_end { raise:9 } launch:a:3", tmp_path, status=-9)
    assert_full_report(result, {"a": 3})


def test_threads_that_end_the_process_together_leave_a_finished_report(tmp_path):
    result = run("launch:a:3 repeat:4 { thread { _exit:3 } } pause", tmp_path, status=3)
    assert_full_report(result, {"a": 3})


@without_tsan
@pytest.mark.parametrize("steps", [
    "launch:a:1 thread { sleep:100 launch:a:1 } pthread_exit",
    "thread { sleep:100 launch:a:2 } pthread_exit",
    "fork { launch:a:2 pthread_exit } wait",
])
def test_the_process_ends_after_main_calls_pthread_exit(tmp_path, steps):
    assert_full_report(run(steps, tmp_path), {"a": 2})


@pytest.mark.parametrize("name", ["SIGKILL", "SIGABRT", "SIGSEGV"])
def test_a_crash_leaves_the_last_periodic_report_marked_unfinished(tmp_path, name):
    steps = "launch:a:3 say:ready pause"
    with subject.started(steps, tmp_path, KTRACE_INTERVAL="50ms") as process:
        subject.wait_until(lambda: subject.all_calls(tmp_path) == [{"a": 3}])
        process.send_signal(signal.Signals[name])
        result = subject.finish(process, tmp_path)
    assert result.status == -signal.Signals[name]
    assert result.calls == {"a": 3}
    assert not result.report["process"]["finished"]


@pytest.mark.parametrize("ending, status", [("raise:9", -9), ("exit_group:3", 3)])
def test_the_first_reports_do_not_wait_for_the_interval(tmp_path, ending, status):
    steps = f"launch:a:1 say:ready read launch:a:2 read {ending}"
    with subject.started(steps, tmp_path, KTRACE_INTERVAL="1000min") as process:
        for calls in 1, 3:
            subject.wait_until(lambda: subject.all_calls(tmp_path) == [{"a": calls}])
            print(file=process.stdin, flush=True)
        result = subject.finish(process, tmp_path)
    assert (result.status, result.calls) == (status, {"a": 3})
    assert not result.report["process"]["finished"]
    assert "unseen-end" not in result.notes


def test_an_interval_of_zero_writes_only_at_the_end(tmp_path):
    run("launch:a:1 sleep:700 raise:9", tmp_path, status=-9, KTRACE_INTERVAL=0)
    assert list(tmp_path.glob("ktrace-*")) == []


def test_200_kills_at_random_moments_tear_no_report(tmp_path):
    chance = random.Random(1)
    launches = " ".join(f"launch:kernel{i}:1" for i in range(4))
    for attempt in range(200):
        path = tmp_path / f"{attempt}.json"
        steps = f"{launches} say:ready repeat:1000000 {{ {launches} sleep:1 }}"
        with subject.started(steps, tmp_path, KTRACE_INTERVAL="1us", KTRACE_OUTPUT=path) as process:
            subject.wait_until(path.exists)
            time.sleep(chance.uniform(0, 0.005))
            process.kill()
        assert not harness.load_report(path)["process"]["finished"]
