"""The program sees no difference, whatever it does with signals, descriptors and locales."""

import os
import signal
import subprocess
import sys

import harness
import pytest
import subject
from subject import assert_full_report, run, without_sanitizer, without_tsan


@without_tsan
def test_a_process_with_no_kernel_gets_no_thread_output_or_warning(tmp_path):
    result = run("threads", tmp_path, LD_PRELOAD=harness.preload(harness.LIBRARY),
                 KTRACE_BUDGET="nonsense", KTRACE_OUTPUT="folder/x.json")
    assert (result.stdout, result.stderr) == ("1 threads\n", "")
    assert list(tmp_path.iterdir()) == []


def test_the_program_cannot_see_the_signal_handlers(tmp_path):
    steps = "launch:a:1 show_action:2 show_action:15 show_action:15"
    alone = run(steps, tmp_path, LD_PRELOAD=None)
    assert run(steps, tmp_path).stdout == alone.stdout
    assert "default" in alone.stdout


@without_tsan
@pytest.mark.parametrize("steps", [
    "handle_once:15 { } launch:a:1", "launch:a:1 handle_once:15 { }",
    "launch:a:1 handle_sysv:15 { }", "launch:a:1 handle_once:15 { } raise:15",
])
def test_a_one_shot_handler_looks_as_the_program_set_it(tmp_path, steps):
    steps += " show_action:15"
    assert run(steps, tmp_path).stdout == run(steps, tmp_path, LD_PRELOAD=None).stdout


@without_sanitizer
@pytest.mark.parametrize("step", ["fork { _exit:0 }", "flush_all"])
def test_the_program_does_not_wait_for_a_report_on_a_disk_that_has_stopped(tmp_path, step):
    calls = {f"kernel{i}": 1 for i in range(50)}  # For a report that overflows a stream's buffer.
    launches = " ".join(f"launch:{name}:1" for name in calls)
    # So many, that a bounded wait in each would outlast the test's patience.
    steps = f"{launches} read repeat:100 {{ {step} }} create:done read"
    libraries = harness.preload(subject.PROBE, subject.FOLDER / "libslow_disk.so")
    with subject.started(steps, tmp_path, LD_PRELOAD=libraries, KTRACE_INTERVAL="1ms") as process:
        print(file=process.stdin, flush=True)
        subject.wait_until((tmp_path / "done").exists)
        (tmp_path / "back").touch()
        process.stdin.close()
        assert_full_report(subject.finish(process, tmp_path), calls)


@pytest.mark.parametrize("steps", [
    "handle:15 { say:got } launch:a:1", "launch:a:1 handle:15 { say:got }",
])
def test_the_programs_own_handler_sees_its_signal(tmp_path, steps):
    result = run(f"{steps} raise:15 raise:15 launch:a:1", tmp_path)
    assert result.stdout == "got\ngot\n"
    assert_full_report(result, {"a": 2})


def test_an_ignored_signal_stays_ignored(tmp_path):
    assert_full_report(run("ignore:1 launch:a:1 raise:1 launch:a:1", tmp_path), {"a": 2})


def test_no_thread_of_ktrace_takes_a_signal_from_sigwait(tmp_path):
    steps = "launch:a:1 sigwait:15"
    with subject.started(steps, tmp_path, KTRACE_INTERVAL="1ms") as process:
        process.terminate()
        result = subject.finish(process, tmp_path)
    assert (result.status, result.stdout) == (0, "TERM\n")


def test_reports_go_to_the_starting_directory(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    assert_full_report(run("chdir:elsewhere launch:a:1", tmp_path), {"a": 1})


def test_reports_survive_closing_every_descriptor(tmp_path):
    assert_full_report(run("launch:a:1 sleep:50 close_from:0 launch:a:1", tmp_path), {"a": 2})


def test_the_summary_stays_out_of_a_file_that_took_the_number_of_stderr(tmp_path):
    assert run("close_from:2 create:data launch:a:1", tmp_path).calls == {"a": 1}
    assert (tmp_path / "data").read_bytes() == b""


@without_tsan
@pytest.mark.skipif(
    tuple(map(int, os.uname().release.split(".")[:2])) < (5, 9), reason="needs close_range"
)
def test_periodic_reports_use_none_of_the_programs_descriptors(tmp_path):
    result = run("launch:a:1 reuse_descriptors:1000", tmp_path, KTRACE_INTERVAL="1us")
    assert "cannot" not in result.stderr
    assert_full_report(result, {"a": 1})


def test_a_decimal_comma_changes_neither_settings_nor_reports(tmp_path):
    subprocess.run(["localedef", "-i", "de_DE", "-f", "ISO-8859-1", tmp_path / "de"], check=True)
    result = run("locale:de launch:a:3", tmp_path, LOCPATH=tmp_path, KTRACE_BUDGET="1.5s+0.5%")
    assert_full_report(result, {"a": 3})
    assert "expected" not in result.stderr
    assert "3.00 " in result.stderr and "3,00" not in result.stderr


def test_a_closed_pipe_on_stderr_raises_no_signal(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [subject.SUBJECT, "launch:a:1"], cwd=tmp_path, stderr=writer, timeout=90,
        env=harness.clean_environment(LD_PRELOAD=subject.PRELOAD, KTRACE_BUDGET="bad"),
    )
    os.close(writer)
    assert done.returncode == 0
    assert subject.all_calls(tmp_path) == [{"a": 1}]


def test_the_summary_follows_the_programs_buffered_output(tmp_path):
    command = ["sh", "-c", f"'{subject.SUBJECT}' launch:a:1 print:result 2>&1"]
    result = harness.run(command, tmp_path, LD_PRELOAD=subject.PRELOAD)
    assert result.stdout.startswith("result\nktrace")


@without_sanitizer
@pytest.mark.parametrize("order", [1, -1])
def test_another_preloaded_library_works_before_or_after_ktrace(tmp_path, order):
    libraries = [subject.PROBE, subject.FOLDER / "libneighbour.so"][::order]
    result = run("launch:a:2 ignore:1 _exit:0", tmp_path, LD_PRELOAD=harness.preload(*libraries))
    assert result.stdout == "neighbour saw malloc 1, signal 1\n"
    assert_full_report(result, {"a": 2})


@without_tsan
def test_python_still_gets_its_keyboard_interrupt(tmp_path):
    script = """
import ctypes, os, signal, time
ctypes.CDLL(None).probe_launch(b"a", True)
try:
    os.kill(os.getpid(), signal.SIGINT)
    time.sleep(60)
finally:
    print("cleaned up")
"""
    result = harness.run([sys.executable, "-c", script], tmp_path, status=-signal.SIGINT,
                         LD_PRELOAD=subject.PRELOAD)
    assert result.stdout == "cleaned up\n"
    assert "KeyboardInterrupt" in result.stderr
    assert_full_report(result, {"a": 1})
