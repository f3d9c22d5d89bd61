"""Where reports go, and what is said when a setting or a path is bad."""

import json
import socket

import harness
import pytest
import subject
from subject import run, without_sanitizer

RANKS = ["RANK", "LOCAL_RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK", "SLURM_PROCID"]
NO_RANK = dict.fromkeys(RANKS)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_every_field_of_a_pattern_is_filled_in(tmp_path):
    pattern = "%e/%h/%q{JOB}/%r-100%%-%p.json"
    run("launch:a:1", tmp_path, KTRACE_OUTPUT=pattern, JOB="a,%p", **NO_RANK)
    (path,) = tmp_path.rglob("*.json")
    process = harness.load_report(path)["process"]
    assert path == tmp_path / f"subject/{socket.gethostname()}/a,%p/0-100%-{process['pid']}.json"
    assert process["program"] == "subject"


def test_a_list_may_have_spaces_capitals_repeats_and_a_home_folder(tmp_path):
    result = run("launch:a:1", tmp_path / "work", HOME=tmp_path,
                 KTRACE_OUTPUT=" a.JSON , ,~/work/b.txt,a.JSON,\r\n")
    assert names(tmp_path / "work") == ["a.JSON", "b.txt"]
    assert result.stderr.count("wrote") == 2


@pytest.mark.parametrize("variables, rank", [
    ({"OMPI_COMM_WORLD_RANK": 3, "SLURM_PROCID": 1, "RANK": 0}, 3),
    ({"PMI_RANK": 4, "SLURM_PROCID": 1}, 4),
    ({"PMIX_RANK": 5}, 5),
    ({"SLURM_PROCID": 6, "RANK": "captain"}, 6),
    ({"RANK": 7, "LOCAL_RANK": 3, "OMPI_COMM_WORLD_RANK": 1, "SLURM_PROCID": 1}, 7),
    ({"RANK": 8}, 8),
])
def test_the_rank_comes_from_the_innermost_launcher(tmp_path, variables, rank):
    run("launch:a:1", tmp_path, KTRACE_OUTPUT="%r.json", **(NO_RANK | variables))
    assert harness.load_report(tmp_path / f"{rank}.json")["process"]["rank"] == rank


@pytest.mark.parametrize("pattern, cause", [
    ("out.xls", "extension must be one of .txt"),
    ("out%z.json", "a % must start"),
    ("out%q{JOB.json", "a % must start"),
    ("out.json%", "a % must start"),
    ("%q{LONG}%q{LONG}.json", "longer than 4,095 bytes"),
])
def test_a_bad_pattern_is_named_and_the_default_is_used(tmp_path, pattern, cause):
    result = run("launch:a:1", tmp_path, KTRACE_OUTPUT=pattern, LONG="x" * 3000)
    (line,) = [line for line in result.stderr.splitlines() if pattern in line]
    assert cause in line
    assert result.calls == {"a": 1}


def test_a_bad_pattern_does_not_cost_the_good_ones(tmp_path):
    result = run("launch:a:1", tmp_path, KTRACE_OUTPUT="x.xls,y%q{UNSET_HERE}.json")
    assert names(tmp_path) == ["y.json"]
    assert "y%q{UNSET_HERE}.json names a variable that is not set" in result.stderr


def test_files_past_the_limit_are_refused(tmp_path):
    result = run("launch:a:1", tmp_path, KTRACE_OUTPUT=",".join(f"{i}.txt" for i in range(17)))
    assert len(names(tmp_path)) == 16
    assert "16.txt is ignored: there can be at most 16 files" in result.stderr


@pytest.mark.parametrize("name, value", [
    ("KTRACE_INTERVAL", "soon"), ("KTRACE_OUPUT", "x.json"), ("ktrace_quiet", "1"),
])
def test_a_bad_setting_gets_one_warning_and_the_default(tmp_path, name, value):
    result = run("launch:a:2 dispatch:b", tmp_path, **{name: value})
    assert result.stderr.count(name) == 1
    assert result.calls == {"a": 2, "b": 1}


def test_the_summary_has_the_top_ten_and_quiet_drops_it(tmp_path):
    steps = " ".join(f"launch:kernel{i:02}:{i}" for i in range(1, 13))
    summary = run(steps, tmp_path).stderr
    assert [i for i in range(1, 13) if f"  kernel{i:02}\n" in summary] == list(range(3, 13))
    assert len(summary.splitlines()) <= 30
    assert run(steps, tmp_path, KTRACE_QUIET=1).stderr == ""


@pytest.mark.parametrize("path, cause", [
    ("file/r.json", "Not a directory"), ("folder.json", "Is a directory"),
])
def test_an_unwritable_path_gets_one_message_and_the_whole_table(tmp_path, path, cause):
    (tmp_path / "file").touch()
    (tmp_path / "folder.json").mkdir()
    steps = " ".join(f"launch:kernel{i:02}:1" for i in range(12)) + " sleep:50"
    result = run(steps, tmp_path, KTRACE_OUTPUT=path, KTRACE_INTERVAL="5ms", KTRACE_QUIET=1)
    assert result.stderr.count(path) == 1
    assert f"cannot write {tmp_path / path}: {cause}" in result.stderr
    assert all(f"  kernel{i:02}\n" in result.stderr for i in range(12))
    assert names(tmp_path) == ["file", "folder.json"]


def test_an_unwritable_folder_is_named_while_the_program_still_runs(tmp_path):
    steps = "launch:a:1 say:ready pause"
    with subject.started(steps, tmp_path, KTRACE_OUTPUT="/proc/r.json", KTRACE_INTERVAL=0) as app:
        assert app.stderr.readline().startswith("ktrace: cannot write /proc/r.json: ")


@without_sanitizer
@pytest.mark.skipif("coverage" in harness.BUILD.name, reason="gcov meets the same full disk")
def test_a_full_disk_keeps_the_status_and_gives_the_table(tmp_path):
    command = ["sh", "-c", f"ulimit -f 0; exec '{subject.SUBJECT}' launch:gemm:1 exit:3"]
    result = harness.run(command, tmp_path, status=3, LD_PRELOAD=subject.PRELOAD,
                         KTRACE_OUTPUT="r.json")
    assert result.stderr.count("r.json: File too large") == 1
    assert "  gemm\n" in result.stderr
    assert names(tmp_path) == []


def test_a_trace_file_turns_the_timeline_on(tmp_path):
    run("launch:a:3", tmp_path, KTRACE_OUTPUT="t.trace.json")
    events = json.loads((tmp_path / "t.trace.json").read_text())["traceEvents"]
    assert [event["name"] for event in events if event["ph"] == "X"] == ["a"] * 3
