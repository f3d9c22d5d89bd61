"""What a report and stderr say after the GPU faults or hangs."""

import signal

import cuda_harness as cuda
import harness
import pytest

STATUSES = {"exit": 0, "abort": -signal.SIGABRT, "term": -signal.SIGTERM}
# With no readings to go by, only the program's own waits narrow the suspects.
UNTIMED = {"KTRACE_BUDGET": "0%"}
MARKED = {"KTRACE_MARK": 1}


def suspects(run):
    return cuda.add_up((each["name"], each["launches"])
                       for each in run.report["failure"]["suspects"])


def fault(scenario, folder, **options):
    run = cuda.run_once(scenario, folder, KTRACE_QUIET=1, **options)
    assert run.facts["error"] != 0 and run.report["failure"]["kind"] == "fault"
    assert run.stderr.count("GPU fault") == 1
    return run


def stopped(scenario, folder, **options):
    status = STATUSES[scenario.split()[-1]]
    return cuda.run_once(scenario, folder, status=status, KTRACE_QUIET=1, **options)


@pytest.mark.parametrize("budget", [*cuda.BUDGETS.values(), "0%"])
def test_launch_137_of_500_is_among_the_suspects(budget, tmp_path):
    run = fault("fault address wait exit", tmp_path, KTRACE_BUDGET=budget)
    assert suspects(run)["culprit"] == 1 and set(suspects(run)) <= {"before", "culprit", "after"}
    assert "CUDA_ERROR_ILLEGAL_ADDRESS" in run.report["failure"]["error"]
    assert run.facts["error"] == run.facts["again"] == 700
    assert not run.report["failure"]["marked"] and run.report["process"]["finished"]


@cuda.needs_fake
def test_readings_narrow_the_suspects(tmp_path):
    no_timers = dict(FAKE_CUDA_FAIL_FUNCTION="cuModuleLoadData")
    untimed = suspects(fault("fault trap wait exit", tmp_path / "untimed", **no_timers))
    timed = suspects(fault("fault trap wait exit", tmp_path / "timed", KTRACE_BUDGET="all"))
    assert timed.get("before", 0) < 100 < untimed["before"]
    assert list(untimed) == ["before", "culprit", "after"]


@cuda.on_each_capability
@pytest.mark.parametrize("cause, budget", [("trap", "all"), ("address", None), ("trap", "0%")])
def test_with_marks_it_is_the_only_one(cause, budget, capability, tmp_path):
    run = fault(f"fault {cause} wait exit", tmp_path, capability=capability, KTRACE_BUDGET=budget,
                **MARKED)
    assert suspects(run) == {"culprit": 1} and run.report["failure"]["marked"]


@pytest.mark.parametrize("call", ["wait", "event"])
def test_it_is_printed_and_saved_before_the_program_has_the_error(call, tmp_path):
    run = fault(f"fault trap {call} abort", tmp_path, status=STATUSES["abort"], KTRACE_INTERVAL=0)
    assert run.stderr.index("culprit") < run.stderr.index("the program has the error")
    assert "culprit" in suspects(run) and not run.report["process"]["finished"]


def test_a_fault_that_no_hook_saw_is_found_at_an_abort(tmp_path):
    run = fault("fault trap unhooked abort", tmp_path, status=STATUSES["abort"], **UNTIMED)
    assert "culprit" in suspects(run)


def test_a_launch_that_returns_its_own_fault_is_a_suspect(tmp_path):
    run = fault("fault trap wait exit", tmp_path, CUDA_LAUNCH_BLOCKING=1, **UNTIMED)
    assert suspects(run)["culprit"] == 1 and "after" not in suspects(run)


def test_waits_events_and_queries_clear_their_streams(tmp_path):
    found = suspects(fault("fault_among_streams", tmp_path, **UNTIMED))
    assert "culprit" in found and set(found) <= {"culprit", "unwaited"}


@pytest.mark.parametrize("scenario", ["among_streams", "in_graph", "among_threads"])
def test_streams_graphs_and_threads_have_one_suspect_with_marks(scenario, tmp_path):
    assert "culprit" in suspects(fault(f"fault_{scenario}", tmp_path / "plain"))
    assert suspects(fault(f"fault_{scenario}", tmp_path / "marked", **MARKED)) == {"culprit": 1}


def test_a_graph_with_no_readings_stands_for_all_its_kernels(tmp_path):
    run = fault("fault_in_graph", tmp_path, FAKE_CUDA_FAIL_FUNCTION="cuGraphClone", **UNTIMED)
    assert suspects(run)["culprit"] == 1
    assert cuda.REAL or suspects(run) == {"before": 136, "culprit": 1, "after": 363}


def test_the_suspects_are_those_of_the_failed_context_and_outlive_it(tmp_path):
    found = suspects(fault("fault_in_second_context", tmp_path, **UNTIMED))
    # A real GPU may fail every context that the process has on it.
    assert found["culprit"] == 1 and (cuda.REAL or list(found) == ["culprit"])


@cuda.needs_fake
def test_a_launch_that_cannot_be_marked_stays_a_suspect(tmp_path):
    run = fault("fault trap wait exit", tmp_path, FAKE_CUDA_NO_MEMORY_OPERATIONS=1, **MARKED)
    assert "culprit" in suspects(run) and "cuda-unmarked" in run.notes


@pytest.mark.parametrize("scenario", ["basic", "captured", "medley", "held_batch 300 2"])
def test_marks_change_no_result_or_count(scenario, tmp_path):
    run = cuda.run(scenario, tmp_path, **MARKED)
    assert "failure" not in run.report and "cuda-unmarked" not in run.notes


@pytest.mark.parametrize("ending", ["term", "abort"])
def test_a_job_stopped_in_a_hang_says_what_was_running(ending, tmp_path):
    run = stopped(f"hang {ending}", tmp_path, KTRACE_INTERVAL=0)
    failure = run.report["failure"]
    assert failure["kind"] == "hang" and failure["stalled_ns"] >= 2e9
    assert list(suspects(run).items()) == [("stuck", 1), ("after", 10)]
    assert run.stderr.count("GPU hang") == 1 and "stuck" in run.stderr


def test_with_marks_a_hang_has_one_suspect(tmp_path):
    assert suspects(stopped("hang exit", tmp_path, **MARKED)) == {"stuck": 1}


@pytest.mark.parametrize("call, route", [("wait", "proc-ptsz"), ("free", "proc")])
def test_a_watchdog_aborts_a_thread_that_is_stuck_in_the_driver(call, route, tmp_path):
    # On the real clock: the virtual one stands still while a thread holds the fake driver's lock.
    run = stopped(f"hang_in_call {call} abort", tmp_path, route=route,
                  LD_PRELOAD=harness.preload(harness.LIBRARY))
    assert run.report["failure"]["kind"] == "hang" and "stuck" in suspects(run)
    assert run.stderr.count("GPU hang") == 1


@pytest.mark.parametrize("scenario", ["busy 500 2 100", "busy 60 100 2500", "idle"])
def test_a_healthy_job_that_is_stopped_has_no_failure(scenario, tmp_path):
    budget = UNTIMED if scenario == "idle" else {}
    run = stopped(f"stopped_while_{scenario} term", tmp_path, **budget)
    assert "failure" not in run.report and "GPU" not in run.stderr


@cuda.needs_fake
def test_a_kernel_that_is_always_long_is_no_hang(tmp_path):
    assert "failure" not in stopped("stopped_while_busy 1 9000 5000 term", tmp_path).report


def test_a_healthy_job_that_aborts_gets_no_report_for_it(tmp_path):
    run = stopped("stopped_while_busy 500 2 100 abort", tmp_path, KTRACE_INTERVAL=0)
    assert not run.reports and "ktrace" not in run.stderr


def test_a_hang_that_ends_is_forgotten(tmp_path):
    run = cuda.run_once("hang_that_ends", tmp_path, KTRACE_INTERVAL="100ms")
    assert "failure" not in run.report and "GPU hang" not in run.stderr
