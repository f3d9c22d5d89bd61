"""include/ktrace.h, and the example that uses it."""

import errno
import re
import sys

import pytest
from playing import play, shader, tool

import harness

DISPATCHABLE = ("module 0 a.spv", "pipeline 0 0 main", "name 0 k")
PROGRAM = """
#include <ktrace.h>
int main(void)
{
#ifdef __cplusplus
    ktrace::scope scope("outer");
#endif
    ktrace_record("task", NULL, 5, NULL);
    return ktrace_is_enabled() + 2 * !(
        ktrace_workgroups(0, 64) == 0 && ktrace_workgroups(1, 64) == 1 &&
        ktrace_workgroups(64, 64) == 1 && ktrace_workgroups(65, 64) == 2 &&
        ktrace_workgroups(5, 0) == 0 && ktrace_workgroups(UINT64_MAX, 1) == UINT64_MAX &&
        ktrace_workgroups(UINT64_MAX, 2) == UINT64_MAX / 2 + 1);
}
"""


def compile_program(folder, compiler, *flags):
    (folder / "program.c").write_text(PROGRAM)
    tool(folder, compiler, *flags, "-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror",
         f"-I{harness.ROOT}/include", "program.c", "-o", "program")
    return [folder / "program"]


@pytest.mark.parametrize("build", ["cc -std=c99 -fno-pie -no-pie", "c++ -xc++ -std=c++11 -O2"])
def test_the_header_works_with_nothing_to_link(tmp_path, build):
    program = compile_program(tmp_path, *build.split())
    assert harness.run(program, tmp_path, profiled=False).reports == []
    assert harness.run(program, tmp_path, status=1).calls == {"task": 1}


def test_with_ktrace_disable_calls_compile_to_nothing(tmp_path):
    program = compile_program(tmp_path, "cc", "-DKTRACE_DISABLE", "-O0")
    assert re.findall(r"ktrace\w*|dlsym", tool(tmp_path, "nm", "program")) == ["ktrace_workgroups"]
    assert harness.run(program, tmp_path).reports == []


def test_without_the_library_every_call_does_nothing(tmp_path):
    run = play(tmp_path, "enable", "state", "start", "stop t", "snapshot 4", "write out.json",
               "log", "push a", "reset", profiled=False)
    assert (run.stdout, run.stderr) == ("0 0\n0\n0\n0\n", "")


def test_the_python_in_the_manual_works(tmp_path):
    manual = (harness.ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    (code,) = re.findall(r"```python\n(.*?)```", manual, re.S)
    command = [sys.executable, "-c", code]
    assert harness.run(command, tmp_path, profiled=False).reports == []
    run = harness.run(command, tmp_path, ASAN_OPTIONS="detect_leaks=0")
    assert run.calls == {"sum": 3}
    assert run.kernels["sum"]["work"]["elements"] == 3e6


def test_nothing_is_recorded_while_disabled(tmp_path):
    run = play(tmp_path, "state", "record x - 1", "enable", "state", "record x - 2", "disable",
               "state", "record x - 4", KTRACE_ENABLE=0)
    assert run.stdout == "1 0\n1 1\n1 0\n"
    assert run.kernels["x"]["total_ns"] == 2


def test_a_reset_forgets_calls_and_the_timers_that_were_running(tmp_path):
    run = play(tmp_path, "record old - 1", "start", "reset", "stop running", "start", "stop new")
    assert run.calls == {"new": 1}


def test_a_timer_records_what_it_returns_and_one_never_started_is_noted(tmp_path):
    run = play(tmp_path, "stop never", "start", "sleep 5", "@1 stop nap")
    never, slept = map(int, run.stdout.split())
    assert run.calls == {"nap": 1} and run.kernels["nap"]["total_ns"] == slept >= 5e6
    assert never == 0 and "bad-timer" in run.notes


def test_each_backend_of_a_task_has_its_own_row(tmp_path):
    run = play(tmp_path, "record fft avx2 10", "record fft avx2 30", "record fft scalar 90",
               "record fft - 5", "record - - 1", "snapshot 8")
    assert run.stdout.splitlines() == [
        "4", "fft\tscalar\t0\t1\t90\t90\t90\t0", "fft\tavx2\t0\t2\t40\t10\t30\t0",
        "fft\tcpu\t0\t1\t5\t5\t5\t0", "<unnamed>\tcpu\t0\t1\t1\t1\t1\t0"]
    assert {row["api"] for row in run.report["kernels"]} == {"cpu"}


def test_a_snapshot_stays_within_its_capacity_and_cuts_names_between_characters(tmp_path):
    run = play(tmp_path, f"record {'é' * 200} - 9 0 7 0 0 0", "record b - 1", "snapshot 1")
    assert run.stdout == f"2\n{'é' * 127}\tcpu\t0\t1\t9\t9\t9\t7\n"


def test_a_snapshot_fits_the_rows_of_an_older_or_newer_header(tmp_path):
    run = play(tmp_path, "record a - 2", "record b - 1", "snapshot-bytes 128", "snapshot-bytes 512")
    assert run.stdout.split() == ["a.b.?", "a.......b.......?"]


def test_a_report_can_be_written_now_and_a_failure_is_returned(tmp_path):
    run = play(tmp_path, "record x - 1", "write now.json", "record x - 1", "write script/no.json")
    assert run.stdout.split() == ["0", str(errno.ENOTDIR)]
    assert harness.load_report(tmp_path / "now.json")["kernels"][0]["calls"] == 1
    assert run.calls == {"x": 2}


@pytest.mark.parametrize("setting, calls, tables", [
    ([], 59, 0), ([], 120, 2), (["log-period 0"], 3, 3), (["log-period 2"], 5, 2), (["log"], 0, 1),
])
def test_the_table_is_logged_on_every_nth_call(tmp_path, setting, calls, tables):
    run = play(tmp_path, "record logged_task - 1", *setting, *["log-periodically"] * calls,
               KTRACE_QUIET=1)
    assert run.stderr.count("logged_task") == tables


def test_declared_work_gives_rates_by_tile_level_against_the_programs_peak(tmp_path):
    run = play(tmp_path, "peak 0 8 0", "peak 7 1 1", "record x - 1000 100 2000 0 5 1",
               "record x - 1000 100 6000 800 0 3", KTRACE_PEAK_GFLOPS=500)
    macro, micro = (run.kernels["x"]["levels"][level] for level in ("macro", "micro"))
    assert (macro["gflops"], macro["intensity"], macro["cache_misses"]) == (2, 5, 5)
    assert (micro["gflops"], micro["gbps"], micro["efficiency"]) == (6, 0.8, 0.75)
    assert run.report["devices"][0]["peak_gbps"] is None


def test_work_that_makes_no_sense_counts_as_not_given(tmp_path):
    run = play(tmp_path, "record x - 0 -1 nan inf 3 9")
    (site,) = run.kernels["x"]["sites"]
    assert site["work"] == {"elements": 0, "flops": 0, "bytes": 0, "cache_misses": 3}
    assert site["level"] == "whole" and "bad-work" in run.notes


def test_declared_work_goes_to_this_threads_next_dispatch_alone(tmp_path):
    shader(tmp_path, "a")
    run = play(tmp_path, *DISPATCHABLE, "work 0 1 0 0 0", "record cpu - 1", "dispatch 0 0",
               "work 0 2 0 0 0", "work", "dispatch 0", "@1 work 0 4 0 0 0", "dispatch 0", "disable",
               "work 0 8 0 0 0", "dispatch 0", "enable", "dispatch 0")
    work = run.kernels["k"]["work"]
    assert (run.calls["k"], work["calls"], work["flops"]) == (5, 1, 1)


def test_the_users_peak_for_the_gpu_beats_the_programs(tmp_path):
    shader(tmp_path, "a")
    run = play(tmp_path, *DISPATCHABLE, "peak 1 10 20", "dispatch 0", KTRACE_PEAK_GBPS=30)
    (device,) = run.report["devices"]
    assert (device["peak_gflops"], device["peak_gbps"]) == (10, 30)


def test_a_frame_mark_ends_a_frame(tmp_path):
    shader(tmp_path, "a")
    run = play(tmp_path, *DISPATCHABLE, *["dispatch 0 0", "frame"] * 3)
    frames = run.report["frames"]
    assert (frames["calls"], frames["total_ns"]) == (3, run.kernels["k"]["total_ns"])


def test_the_matrix_example_declares_all_of_its_work_at_its_tile_levels(tmp_path):
    run = harness.run([harness.BUILD / "examples" / "matmul" / "matmul", 256, 256], tmp_path)
    for name, row in run.kernels.items():
        assert list(row["levels"]) == [name.split()[1]]
        assert row["work"]["flops"] == 4 * 2 * 256**3
        printed = re.search(name + r" .* ktrace +([\d.]+)", run.stdout)
        assert float(printed[1]) == pytest.approx(row["work"]["gflops"], abs=0.001)
    assert len(run.kernels) == 4
