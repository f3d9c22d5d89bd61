"""Programs that could hang, crash or change under a timer."""

import cuda_harness as cuda
import harness
import pytest
from cuda_harness import US, assert_lasts, needs_fake, sized

# A sanitizer keeps freed memory and shadows the rest.
MOST_GROWTH_KIB = float("inf") if harness.RUNTIME else 1024


def test_blocking_launches_are_timed_with_no_stall(tmp_path):
    run = cuda.run("steady 2000", tmp_path, CUDA_LAUNCH_BLOCKING=1, KTRACE_BUDGET="all")
    assert run.missed == {}
    assert "cuda-ungated" in run.notes and "cuda-stall" not in run.notes


def test_blocking_launches_work_with_graphs(tmp_path):
    run = cuda.run("captured", tmp_path, CUDA_LAUNCH_BLOCKING=1, KTRACE_BUDGET="all")
    assert run.kernels["long"]["timed"] == 50


@needs_fake
def test_the_time_for_which_a_graphs_launch_blocks_is_not_ktraces(tmp_path):
    free, blocking = (
        cuda.run("captured", tmp_path / str(blocks), CUDA_LAUNCH_BLOCKING=blocks).report["host"]
        for blocks in (0, 1)
    )
    # Finding out that launches block takes 3 ms of its own.
    assert blocking["added_ns"] - free["added_ns"] < 0.5 * blocking["gpu_ns"]


def test_a_kernel_with_a_32_kib_stack_finishes(tmp_path):
    run = cuda.run("big_stack", tmp_path, alone=True)
    assert run.kernels["big_stack"]["timed"] >= 180
    assert run.kernels["big_stack"]["min_ns"] < 50 * US
    assert cuda.REAL or "cuda-stall" in run.notes


def test_launches_finish_beside_a_thread_that_frees_memory_in_a_loop(tmp_path):
    launches = sized(3000, 200)
    run = cuda.run(f"freeing_thread {launches}", tmp_path, KTRACE_BUDGET="all")
    assert run.calls == {"crowded": launches}


@needs_fake
def test_launches_that_all_wait_for_the_device_stall_only_a_few_times(tmp_path):
    _, runs = cuda.run_at_each_budget("steady 3000", tmp_path, FAKE_CUDA_LAUNCH_DRAINS=1)
    stalls = {budget: run.note_count("cuda-stall") for budget, run in runs.items()}
    assert 0 < max(stalls.values()) <= 30, stalls


@cuda.on_each_capability
@pytest.mark.parametrize("scenario", ["mutual_wait", "forked_capture", "handshake"])
def test_kernels_that_wait_for_each_other_or_the_host_finish(scenario, capability, tmp_path):
    assert len(cuda.run(scenario, tmp_path, capability=capability).calls) == 2


def test_a_million_launches_with_no_wait_take_bounded_memory(tmp_path):
    scenario = sized(f"flood {20_000 if harness.RUNTIME else 200_000} 50000", "flood 1000000 0")
    run = cuda.run(scenario, tmp_path, compare=False, alone=True, KTRACE_BUDGET=sized("all", None))
    assert run.figures["growth_kib"] < MOST_GROWTH_KIB * sized(1, 8)
    assert cuda.REAL or "cuda-pool-full" in run.notes


def test_launches_from_16_threads_are_counted_exactly_in_flat_memory(tmp_path):
    each = sized(20_000, 625_000)
    run = cuda.run(f"threads {each} own", tmp_path, compare=False, alone=True)
    assert run.calls == {"threaded": 16 * each}
    assert run.figures["growth_kib"] < 8 * MOST_GROWTH_KIB


@needs_fake
def test_launches_are_counted_over_the_lock_free_driver(tmp_path):
    run = cuda.run("threads 50000 own", tmp_path, FAKE_CUDA_LOCK_FREE=1, KTRACE_BUDGET="1%")
    assert run.calls == {"threaded": 800_000}


@pytest.mark.parametrize("route", ["proc", "proc-ptsz"])
def test_threads_that_share_streams_are_counted_exactly(route, tmp_path):
    run = cuda.run("threads 300 mixed", tmp_path, route=route, KTRACE_BUDGET="all")
    assert run.calls == {"threaded": 4800}


def test_a_global_capture_survives_launches_and_reports_beside_it(tmp_path):
    run = cuda.run("beside_capture 300", tmp_path, KTRACE_INTERVAL="100ms")
    assert run.calls == {"captured": 2, "beside": 100}
    assert run.kernels["beside"]["timed"] > 0


def test_launches_that_break_a_capture_are_not_counted(tmp_path):
    run = cuda.run("broken_capture", tmp_path)
    assert run.facts["legacy_launch"] == 906 and run.facts["end"] == 901
    assert run.calls == {"survivor": 2}


def test_a_trap_reaches_the_program_and_earlier_readings_are_kept(tmp_path):
    run = cuda.run("trap", tmp_path, counts=False)
    assert run.facts["wait"] == run.facts["next_launch"] != 0
    assert run.calls == {"before": 10, "doomed": 1}
    assert run.untimed == {"doomed": 1}
    assert "cuda-error" in run.notes


def test_exit_with_an_endless_kernel_still_gives_a_report(tmp_path):
    run = cuda.run("endless_kernel", tmp_path, counts=False)
    assert run.calls == {"before": 10, "endless": 1}
    assert run.untimed == {"endless": 1}
    assert "cuda-unfinished" in run.notes and run.report["process"]["finished"]


def test_readings_are_collected_when_the_program_exits_without_waiting(tmp_path):
    run = cuda.run("exit_without_waiting", tmp_path, counts=False)
    assert run.calls == {"abandoned": 10}
    assert run.missed == {}
    assert_lasts(run.kernels["abandoned"], 200 * US)


def test_after_a_fork_the_parent_keeps_its_timers_and_the_child_reports_nothing(tmp_path):
    """The fake driver aborts at a fork that shares memory which ktrace registered."""
    _, runs = cuda.run_at_each_budget("fork_in_flight", tmp_path)
    assert runs["all"].calls == {"parent": 20}
    assert runs["all"].missed == {}
    assert_lasts(runs["all"].kernels["parent"], 200 * US)


@pytest.mark.parametrize("seed", range(sized(24, 4)))
def test_counts_follow_random_legal_calls(seed, tmp_path):
    run = cuda.run(
        f"model {seed} {sized(1500, 400)}",
        tmp_path,
        route=["proc", "link-ptsz", "dlsym"][seed % 3],
        capability=["9.0", "9.0", "8.0"][seed // 4 % 3],
        KTRACE_BUDGET=["all", "5%"][seed % 2],
        FAKE_CUDA_NO_REUSE=seed // 2 % 2,
    )
    assert len(run.counted) == 4
    assert not {"cuda-error", "cuda-graph-unread", "cuda-graph-unknown"} & set(run.notes)
