"""The text report as a user meets it: its length, its width, and the ways to see more."""

import csv
import fcntl
import json
import lzma
import re
import struct
import termios

import harness
import pytest
from cli_samples import Terminal, kernel, ktrace, save

STORED = harness.ROOT / "tests/release/released/reports"
STEPS = harness.ROOT / "tests/report/samples/steps.json"


def unpack(folder, name):
    path = folder / f"{name}.json"
    path.write_bytes(lzma.decompress((STORED / f"{name}.json.xz").read_bytes()))
    return path


@pytest.fixture
def eager(tmp_path):
    return unpack(tmp_path, "llama-eager-60-steps")


def text(path, *words):
    return ktrace(path.parent, "report", path, *words).stdout


def on_terminal(folder, columns, *words):
    """The shell holds the command back until the terminal has its size."""
    command = ["sh", "-c", 'read go && exec "$@"', "sh", harness.KTRACE, *words]
    with Terminal(command, folder, NO_COLOR="1", LD_PRELOAD=None) as terminal:
        fcntl.ioctl(terminal.master, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        terminal.type("\n")
        assert terminal.finish() == 0
        return terminal.output.splitlines()


@pytest.mark.parametrize("name", ["llama-eager-60-steps", "llama-emit-nvtx"])
def test_a_real_report_takes_at_most_150_lines(tmp_path, name):
    lines = text(unpack(tmp_path, name)).splitlines()
    assert len(lines) <= 150
    assert any("MulFunctor" in line for line in lines[:30])
    assert "--full" in lines[-1] and "--kernel" in lines[-1]


def test_the_cost_of_ktrace_is_a_share_of_the_recorded_time(eager):
    assert "ktrace added about 655 ms, 31.7% of the wall time" in text(eager)


@pytest.mark.parametrize("words, rows, has_details", [
    ([], 20, False), (["--top", "3"], 3, False), (["--top", "0"], 88, False),
    (["--full"], 88, True), (["--full", "--top", "3"], 3, True)])
def test_flags_say_how_many_rows(eager, words, rows, has_details):
    printed = text(eager, *words)
    table = printed.split("\nKernels\n")[1].split("\n\n")[0]
    assert len(re.findall(r"^ ?\d+  ", table, re.M)) == rows
    assert ("Kernels in detail" in printed) == has_details


def test_kernel_prints_the_details_of_those_that_match(eager):
    printed = text(eager, "--kernel", "cunn_SoftMax")
    assert re.findall(r"share (\S+), time per step (\d+ us)", printed) == [
        ("3.0%", "712 us"), ("2.7%", "636 us")]
    assert printed.count("Occupancy") == 2 and "nvjet" not in printed
    assert "No kernel matches." in text(eager, "--kernel", "nothing")


@pytest.mark.parametrize("words, message", [
    (["--kernel", "a("], "--kernel=a(: expected an extended"),
    (["--kernel", "a", "--filter", "b"], "leave out --filter"),
    (["--kernel", "a", "--group", "line"], "leave out --group")])
def test_a_mistake_with_kernel_is_named(tmp_path, words, message):
    assert message in ktrace(tmp_path, "report", STEPS, *words, status=2).stderr


@pytest.mark.parametrize("columns, words", [(80, []), (80, ["--full"]), (100, []), (150, [])])
def test_tables_fit_the_terminal_and_use_it(eager, columns, words):
    lines = on_terminal(eager.parent, columns, "report", eager, *words)
    assert columns - 10 < max(map(len, lines)) <= columns
    assert any("MulFunctor" in line for line in lines[:30])
    assert any("p99" in line for line in lines) == ("--full" in words)


def test_a_filter_leaves_shares_and_findings_those_of_the_whole_run(tmp_path):
    def written(form):
        return ktrace(tmp_path, "report", STEPS, "--filter", "nccl", "-f", form).stdout

    for form in ("txt", "md"):
        assert re.search(r"3\.4%.*nccl|nccl.*\| 3\.4%", written(form))
        assert "only rows that match nccl" in written(form)
    assert next(csv.DictReader(written("csv").splitlines()))["Time (%)"] == "4.8"
    report = json.loads(written("json"))
    assert [row["share"] for row in report["kernels"]] == [pytest.approx(102 / 2142)]
    assert [finding["cause"] for finding in report["findings"]] == ["host", "pageable"]
    assert "--filter nccl" in report["notes"][0]["message"]
    assert re.search(r"^ktrace_gpu_seconds{.*} 2.142$", written("prom"), re.M)
    assert len(json.loads(written("trace.json"))["otherData"]["findings"]) == 2


def test_a_report_stored_with_a_filter_says_what_its_shares_are_of(tmp_path):
    ktrace(tmp_path, "report", STEPS, "--filter", "nccl", "-o", "some.json")
    for form in ("txt", "md"):
        plain, narrowed = (ktrace(tmp_path, "report", "some.json", "-f", form, *words).stdout
                           for words in ([], ["--filter", "nccl"]))
        assert "stored with rows left out; shares are of the rest" in plain
        assert "shares are of the rows that an earlier filter kept" in narrowed


def test_a_rank_that_did_not_run_a_kernel_counts_as_zero(tmp_path):
    for rank in range(4):
        save(tmp_path / f"{rank}.json",
             [kernel("all", [1000])] + [kernel("one", [8000])] * (rank == 2), rank=rank, pid=rank)
    assert re.search(r" 0 ns +2.00 us +8.00 us +4.00x +rank 2 +one\n",
                     ktrace(tmp_path, "merge", ".").stdout)


def test_a_small_kernel_of_one_rank_leads_large_ones_that_every_rank_ran_alike(tmp_path):
    even = [kernel(f"even{i}", [100_000]) for i in range(30)]
    for rank in range(4):
        save(tmp_path / f"{rank}.json", even + [kernel("one", [8000])] * (rank == 2), rank=rank,
             pid=rank)
    assert re.search(r"Slowest +Kernel\n *31 .* rank 2 +one\n *1 .* even0\n",
                     ktrace(tmp_path, "report", ".").stdout)
