"""ktrace run."""

import os
import shutil
import signal
import subprocess

import harness
import pytest
from cli_samples import EDGES, EDGES_SHADERS, profile


def environment_of(folder, *flags, **arguments):
    text = profile(folder, *flags, "env", "-0", **arguments).stdout
    return dict(entry.split("=", 1) for entry in text.split("\0") if entry)


def copy_ktrace(folder, *files):
    folder.mkdir()
    for file in harness.KTRACE, *files:
        shutil.copy(file, folder)
    return folder / "ktrace"


def test_a_vulkan_program_is_profiled(tmp_path):
    assert set(profile(tmp_path, "--", EDGES).calls) == EDGES_SHADERS


def test_flags_become_variables_and_override_them(tmp_path):
    environment = environment_of(
        tmp_path, "-q", "--budget", "2%", "--budget=all", "--enable", "0", "--cuda-profiler=off",
        "-o", "a.json", "--output", "b.txt, c.JSON", KTRACE_OUTPUT="old.txt", KTRACE_SKIP="1s")
    assert {name: value for name, value in environment.items() if name.startswith("KTRACE_")} == {
        "KTRACE_QUIET": "1", "KTRACE_BUDGET": "all", "KTRACE_ENABLE": "0", "KTRACE_SKIP": "1s",
        "KTRACE_CUDA_PROFILER": "off", "KTRACE_OUTPUT": "a.json,b.txt, c.JSON"}


@pytest.mark.parametrize("first, last", [("--include", "--filter"), ("--filter", "--include")])
def test_filter_and_include_are_one_flag(tmp_path, first, last):
    environment = environment_of(tmp_path, first, "a", last, "b", "--exclude", "c")
    assert (environment["KTRACE_INCLUDE"], environment["KTRACE_EXCLUDE"]) == ("b", "c")


def test_what_follows_the_program_is_its_own(tmp_path):
    run = profile(tmp_path, "--quiet", "printf", "[%s]", "--help", "-o", "--", "a b")
    assert run.stdout == "[--help][-o][--][a b]"


def test_an_existing_preload_stays_first(tmp_path):
    preload = harness.preload("libm.so.6")
    assert environment_of(tmp_path, LD_PRELOAD=preload)["LD_PRELOAD"] == (
        f"{preload}:{harness.LIBRARY}")


def test_the_library_is_not_preloaded_twice(tmp_path):
    environment = environment_of(tmp_path, harness.KTRACE, "run")
    assert environment["LD_PRELOAD"].count("libktrace.so") == 1


def test_the_exit_status_is_the_programs(tmp_path):
    assert profile(tmp_path, "sh", "-c", "exit 42", status=None).status == 42


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGUSR1, signal.SIGKILL])
def test_a_signal_reaches_the_program_and_shows_in_the_status(number):
    with subprocess.Popen(
        [harness.KTRACE, "run", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
        env=harness.clean_environment(LD_PRELOAD=harness.preload() or None),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.write(process.stdin.fileno(), b"started\n")
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(60) == -number


def old_report(folder, name="r.json"):
    path = folder / name
    path.write_text("earlier")
    return f"ktrace: nothing was recorded in {path}: the file is old, from an earlier run\n"


@pytest.mark.parametrize("command, status", [
    (["true"], 0),
    (["cat"], 0),  # It closes stderr in an exit handler.
    (["sh", "-c", "cat; (cat); cd /; exit 3"], 3),
    (["bash", "-c", "cat; (cat); exec env false"], 1),
])
def test_a_run_with_no_kernel_says_once_that_its_report_is_old(tmp_path, command, status):
    message = old_report(tmp_path)
    run = profile(tmp_path, "-o", "r.json,missing.txt", *command, status=status)
    assert run.stderr == message
    assert (tmp_path / "r.json").read_text() == "earlier"


def test_an_old_report_is_found_through_fields_and_links(tmp_path):
    message = old_report(tmp_path, "stored")
    (tmp_path / "true-7.json").symlink_to("stored")
    assert profile(tmp_path, "-o", "%e-%q{JOB}.json", "true", JOB=7).stderr == message


@pytest.mark.parametrize("launcher", [[], ["sh", "-c", '"$0"; true']])
def test_a_report_that_the_run_replaced_is_not_called_old(tmp_path, launcher):
    old_report(tmp_path)
    assert "is old" not in profile(tmp_path, "-o", "r.json", *launcher, EDGES).stderr
    assert harness.load_report(tmp_path / "r.json")["kernels"]


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "name a program"),
    (["--budget", "lots", "true"], 2, "--budget=lots: expected all,"),
    (["--include", "(", "true"], 2, "--include=(: expected an extended regular"),
    (["--filter", "(", "true"], 2, "--filter=(: expected an extended regular"),
    (["-o", "a.json,b.pdf", "true"], 2, "b.pdf: expected one of the extensions"),
    (["./missing"], 127, "./missing: No such file"),
    (["/dev/null"], 126, "/dev/null: Permission denied"),
])
def test_a_mistake_is_named_before_anything_runs(tmp_path, words, status, message):
    assert message in profile(tmp_path, *words, status=status).stderr


def test_a_folder_with_a_space_and_a_link_to_the_command_work(tmp_path):
    link = tmp_path / "link"
    link.symlink_to(copy_ktrace(tmp_path / "my tools", harness.LIBRARY))
    assert set(profile(tmp_path, EDGES, command=link).calls) == EDGES_SHADERS


def test_a_folder_that_the_linker_cannot_take_is_refused(tmp_path):
    command = copy_ktrace(tmp_path / "a:b", harness.LIBRARY)
    assert "splits this path" in profile(tmp_path, "true", command=command, status=2).stderr


def test_a_missing_library_is_named_with_the_places_searched(tmp_path):
    run = profile(tmp_path, "true", command=copy_ktrace(tmp_path / "bin"), status=2)
    assert f"libktrace.so is in neither {tmp_path}/bin nor" in run.stderr
