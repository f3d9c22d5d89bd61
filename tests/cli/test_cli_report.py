"""ktrace report and ktrace merge."""

import csv
import json
import os
import subprocess
import time

import harness
import pytest
from cli_samples import Terminal, kernel, ktrace, save


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "in.json", [
        kernel("gemm<1>", {1: [500] * 4, 2: [700] * 4}), kernel("gemm<2>", [3000]),
        kernel("add", [100] * 40), kernel("scan", [5] * 30 + [3500])])
    return tmp_path


def names(folder, *flags):
    table = ktrace(folder, "report", "in.json", "--format", "csv", *flags).stdout
    return [row["Name"] for row in csv.DictReader(table.splitlines())]


@pytest.mark.parametrize("flags, expected", [
    ([], ["gemm<1>", "add", "scan", "gemm<2>"]),
    (["--sort", "total", "--top", "1"], ["gemm<1>"]),
    (["--sort", "calls", "-n1"], ["add"]),
    (["--sort", "MEAN", "-n1"], ["gemm<2>"]),
    (["--sort", "min"], ["gemm<2>", "gemm<1>", "add", "scan"]),
    (["--sort", "max", "-n1"], ["scan"]),
    (["--sort", "p50", "-n1"], ["gemm<2>"]),
    (["--sort", "p99", "-n1"], ["scan"]),
    (["--sort", "name"], ["add", "gemm<1>", "gemm<2>", "scan"]),
    (["--filter", "gemm|add", "--exclude", "2"], ["gemm<1>", "add"]),
    (["--include", "gemm|add", "--exclude", "2"], ["gemm<1>", "add"]),
    (["--filter", "gemm", "--include", "add"], ["add"]),
    (["--include", "gemm", "--filter", "add"], ["add"]),
    (["--group", "family"], ["gemm", "add", "scan"]),
    (["--group", "scope"], ["<untagged>"]),
])
def test_rows_are_sorted_cut_filtered_and_grouped(folder, flags, expected):
    assert names(folder, *flags) == expected


def test_rows_may_be_shapes_or_devices(folder):
    assert len(names(folder, "--group", "shape")) == 5
    assert ["Test GPU" in name for name in names(folder, "--group", "device")] == [True]


@pytest.mark.parametrize("form", "txt md csv json html prom folded trace.json".split())
def test_a_file_and_standard_output_hold_the_same(folder, form):
    assert not ktrace(folder, "report", "in.json", "-o", f"out/r.{form}").stdout
    printed = ktrace(folder, "report", "in.json", "-f", form).stdout
    assert printed and printed == (folder / f"out/r.{form}").read_text()


def test_a_filtered_report_says_so_and_a_table_keeps_the_shares(folder):
    ktrace(folder, "report", "in.json", "--filter", "add", "-o", "out.json", "-o", "out.txt")
    report = harness.load_report(folder / "out.json")
    assert [row["name"] for row in report["kernels"]] == ["add"]
    assert [note["code"] for note in report["notes"]] == ["filtered"]
    assert "25.9%" in (folder / "out.txt").read_text()


def test_outputs_may_be_a_list_as_for_run(folder):
    ktrace(folder, "report", "in.json", "-o", "a.txt, b.md", "-o", "c,d.csv")
    assert {path.name for path in folder.iterdir()} == {"in.json", "a.txt", "b.md", "c,d.csv"}


def test_a_report_is_read_from_a_pipe(folder):
    done = subprocess.run([harness.KTRACE, "report", "-"], capture_output=True, text=True,
                          input=(folder / "in.json").read_text(), check=True)
    assert done.stdout == ktrace(folder, "report", "in.json").stdout


@pytest.mark.parametrize("words, message", [
    (["report"], "name a JSON report"),
    (["report", "bad.json"], "bad.json: "),
    (["report", "empty"], "empty: the folder holds no .json report"),
    (["report", "in.json", "--sort", "size"], "--sort=size: expected total|calls"),
    (["report", "in.json", "--top", "1.5"], "--top=1.5: expected a whole number"),
    (["report", "in.json", "--filter", "a("], "--filter=a(: expected an extended"),
    (["report", "in.json", "--include", "a("], "--include=a(: expected an extended"),
    (["report", "in.json", "-o", "out.pdf"], "out.pdf: expected one of the extensions"),
    (["report", "in.json", "-o", "./in.json"], "./in.json: it is also an input"),
    (["report", "in.json", "-o", "in.json/out.txt"], "in.json/out.txt: Not a directory"),
    (["merge", "in.json", "bad.json", "-o", "out.json"], "bad.json: "),
    (["merge", ".", "-o", "in.json"], "in.json: it is also an input"),
])
def test_a_mistake_exits_2_and_loses_nothing(folder, words, message):
    (folder / "bad.json").write_text('{"format": 1, "kernels": [')
    (folder / "empty").mkdir()
    files = {path: path.read_bytes() for path in folder.glob("*.*")}
    assert message in ktrace(folder, *words, status=2).stderr
    assert {path: path.read_bytes() for path in folder.glob("*.*")} == files


def save_ranks(folder):
    for rank, ns in enumerate([1000, 1000, 4000, 1000]):
        save(folder / f"ranks/{rank}.json", [kernel("step", [ns] * 10)], rank=rank, pid=10 + rank)


def test_a_merge_adds_up_and_names_the_slowest_rank(tmp_path):
    save_ranks(tmp_path)
    (tmp_path / "ranks/0.trace.json").write_text("[]")
    run = ktrace(tmp_path, "merge", "ranks", "-o", "job.json")
    [row] = harness.load_report(tmp_path / "job.json")["kernels"]
    assert (row["calls"], row["total_ns"]) == (40, 70_000)
    assert "rank 2" in run.stdout
    assert not ktrace(tmp_path, "merge", "ranks", "-qo", "job.json").stdout


def test_report_adds_up_several_inputs_as_merge_does(tmp_path):
    save_ranks(tmp_path)
    ktrace(tmp_path, "merge", "ranks", "-o", "job.json")
    printed = ktrace(tmp_path, "report", "ranks/*.json", "-f", "json").stdout
    assert json.loads(printed) == harness.load_report(tmp_path / "job.json")


def test_a_slow_merge_shows_its_progress(folder):
    os.mkfifo(folder / "slow.json")
    with Terminal([harness.KTRACE, "merge", "-q", "slow.json", "in.json"], folder) as terminal:
        with open(folder / "slow.json", "w") as pipe:
            time.sleep(0.6)
            pipe.write(save(folder / "other.json", [], pid=8).read_text())
        assert terminal.finish() == 0
        assert "merged 1 of 2 reports" in terminal.output
