"""Each subcommand keeps its released flags and exit codes. Those of `run` are the settings'."""

import csv
import json
import re

import harness
import pytest
from release_record import SAMPLE, ktrace, profile, save_run

NO_VULKAN = {"VK_ICD_FILENAMES": "/dev/null", "VK_DRIVER_FILES": "/dev/null"}
# How each format starts, or something that only it holds.
FORMATS = {
    "txt": r"\nKernels\n", "md": r"-: \|", "csv": r"^Time \(%\),", "json": r'^{\s*"format":',
    "html": r"(?i)^<!doctype html>", "prom": r"^# HELP ktrace_", "folded": r";gemm \d+\n",
    "trace.json": r'"traceEvents"',
}
DIFF_FORMATS = {"txt": r"\nVerdict +Change", "md": FORMATS["md"], "html": FORMATS["html"],
                "json": r'^{\s*"diff_format":'}


def rows(folder, *words):
    text = ktrace(folder, "report", SAMPLE, "--format", "csv", *words).stdout
    return [row for row in csv.DictReader(text.splitlines()) if row["API"] != "cpu"]


@pytest.fixture
def runs(tmp_path):
    """Two kernels get half as slow again: one with a tenth of the time, and one with a fifth."""
    save_run(tmp_path / "before.json", steady=700_000, larger=200_000, smaller=100_000)
    save_run(tmp_path / "after.json", steady=700_000, larger=300_000, smaller=150_000)
    return tmp_path


def diff(folder, *words, status=0):
    return ktrace(folder, "diff", "before.json", "after.json", *words, status=status).stdout


@pytest.mark.parametrize("command", ["run", "report", "diff", "merge", "top", "doctor"])
def test_a_command_has_help_and_exits_2_on_a_bad_flag(tmp_path, command):
    for words in [command, "--help"], [command, "-h"], ["help", command]:
        assert f"ktrace {command} " in ktrace(tmp_path, *words).stdout
    assert "--no-such-flag" in ktrace(tmp_path, command, "--no-such-flag", status=2).stderr


def test_the_command_alone_has_help_and_a_version(tmp_path):
    assert re.match(r"ktrace \d+\.\d+", ktrace(tmp_path, "--version").stdout)
    assert ktrace(tmp_path, "--help").stdout == ktrace(tmp_path, "-h").stdout != ""
    ktrace(tmp_path, status=2)
    ktrace(tmp_path, "no-such-command", status=2)


@pytest.mark.parametrize("words, status", [
    (["true"], 0), (["sh", "-c", "exit 42"], 42), ([], 2), (["--budget", "lots", "true"], 2),
    (["/dev/null"], 126), (["./missing"], 127),
])
def test_run_exits_as_the_program_or_a_shell_does(tmp_path, words, status):
    assert profile(tmp_path, *words, status=None).status == status


@pytest.mark.parametrize("name", ["missing.json", "damaged.json"])
@pytest.mark.parametrize("words", [["report"], ["diff", SAMPLE], ["merge"], ["top"]])
def test_bad_input_exits_2(tmp_path, words, name):
    (tmp_path / "damaged.json").write_text("{")
    assert name in ktrace(tmp_path, *words, name, status=2).stderr


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("output, form", [("--output", "--format"), ("-o", "-f")])
def test_report_prints_and_writes_each_format(tmp_path, output, form, name):
    assert re.search(FORMATS[name], ktrace(tmp_path, "report", SAMPLE, form, name).stdout)
    assert not ktrace(tmp_path, "report", SAMPLE, output, f"a.{name}", output, f"b.{name}").stdout
    for stem in "ab":
        assert re.search(FORMATS[name], (tmp_path / f"{stem}.{name}").read_text(encoding="utf-8"))


@pytest.mark.parametrize("key, column", [
    ("total", "Total Time (ns)"), ("calls", "Instances"), ("mean", "Avg (ns)"), ("min", "Min (ns)"),
    ("max", "Max (ns)"), ("p50", "Med (ns)"), ("p99", "P99 (ns)"), ("name", "Name"),
])
@pytest.mark.parametrize("flag", ["--sort", "-s"])
def test_report_sorts(tmp_path, flag, key, column):
    cells = [row[column] for row in rows(tmp_path, flag, key) if row[column]]
    assert len(cells) >= 4
    assert cells == (sorted(cells) if key == "name" else sorted(cells, key=float, reverse=True))


@pytest.mark.parametrize("flags, value, calls", [
    ("--top -n", "2", [300, 30500]),
    ("--group -g", "kernel", [300, 30500, 42, 10, 20, 3]),
    ("--group -g", "shape", [100, 200, 30000, 40, 500, 10, 2, 20, 3]),
    ("--group -g", "scope", [30100, 200, 575]),
    ("--group -g", "device", [30833, 42]),
    ("--filter", "gemm|^bl", [300, 42]),
    ("--exclude", "gemm|^bl", [30500, 10, 20, 3]),
])
def test_report_chooses_its_rows(tmp_path, flags, value, calls):
    for flag in flags.split():
        assert [int(row["Instances"]) for row in rows(tmp_path, flag, value)] == calls


def test_report_groups_by_family(tmp_path):
    assert rows(tmp_path, "-g", "family")[1]["Name"] == "at::native::vectorized_elementwise_kernel"


@pytest.mark.parametrize("name", DIFF_FORMATS)
@pytest.mark.parametrize("output, form", [("--output", "--format"), ("-o", "-f")])
def test_diff_prints_and_writes_each_format(runs, output, form, name):
    assert re.search(DIFF_FORMATS[name], diff(runs, form, name, output, f"d.{name}"))
    assert re.search(DIFF_FORMATS[name], (runs / f"d.{name}").read_text(encoding="utf-8"))


@pytest.mark.parametrize("words, failures, status", [
    ([], 0, 0),
    (["--fail-above", "10%"], 2, 1),
    (["--fail-above", "60%"], 0, 0),
    (["--fail-above", "10%", "--min-share", "18%"], 1, 1),
])
def test_the_gate_exits_1_for_what_is_past_its_limits(runs, words, failures, status):
    assert json.loads(diff(runs, "-f", "json", *words, status=status))["failures"] == failures


def test_a_gate_with_nothing_to_compare_exits_2(runs):
    save_run(runs / "after.json")
    diff(runs, "--fail-above", "10%", status=2)


def test_diff_takes_several_runs_a_side(runs):
    again = save_run(runs / "again.json", steady=700_000)
    result = json.loads(ktrace(runs, "diff", "-f", "json", "before.json", again, "--vs",
                               "after.json").stdout)
    assert (result["before"]["runs"], result["after"]["runs"]) == (2, 1)


@pytest.mark.parametrize("flag", ["--top", "-n"])
@pytest.mark.parametrize("words", [
    ["diff", "before.json", "after.json"], ["merge", "before.json", "after.json"],
    ["top", "after.json"]], ids=lambda words: words[0])
def test_a_table_is_cut(runs, words, flag):
    assert "smaller" in ktrace(runs, *words).stdout
    cut = ktrace(runs, *words, flag, 1 if words[0] == "diff" else 2).stdout
    assert "larger" in cut and "smaller" not in cut


@pytest.mark.parametrize("output, quiet", [("--output", "--quiet"), ("-o", "-q")])
def test_merge_writes_quietly(runs, output, quiet):
    assert not ktrace(runs, "merge", "before.json", "after.json", output, "m.json", quiet).stdout
    assert [row["calls"] for row in harness.load_report(runs / "m.json")["kernels"]] == [200] * 3


@pytest.mark.parametrize("key, order", [
    ("now", "gemm vectorized blur"), ("total", "gemm vectorized blur"),
    ("calls", "vectorized gemm blur"), ("mean", "gemm blur vectorized"),
])
@pytest.mark.parametrize("sort, delay", [("--sort", "--delay"), ("-s", "-d")])
def test_top_sorts(tmp_path, sort, delay, key, order):
    text = ktrace(tmp_path, "top", SAMPLE, "--once", delay, "2s", sort, key).stdout
    assert re.findall("gemm|vectorized|blur", text) == order.split()


def test_doctor_exits_0_with_a_device_and_1_with_a_problem(tmp_path):
    ktrace(tmp_path, "doctor", "sh", status=0)
    ktrace(tmp_path, "doctor", "./missing", status=1)


def test_doctor_gives_a_driver_up_after_its_timeout(tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(harness.BUILD / "tests/cli/sick_driver.so")
    run = ktrace(tmp_path, "doctor", "--timeout", "1s", status=1, SICKNESS="hang",
                 LD_LIBRARY_PATH=tmp_path, **NO_VULKAN)
    assert "within 1 s" in run.stdout
