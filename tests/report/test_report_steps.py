"""Operations, steps, activity and findings in each format, and the steps of real stored reports."""

import csv
import json
import lzma
import re
from pathlib import Path

import harness
import pytest

SAMPLE = Path(__file__).parent / "samples/steps.json"
STORED = harness.ROOT / "tests/release/released/reports"


def ktrace(folder, *words):
    return harness.run([harness.KTRACE, *words], folder, profiled=False).stdout


def reopened(folder, name):
    (folder / "in.json").write_bytes(lzma.decompress((STORED / f"{name}.json.xz").read_bytes()))
    return json.loads(ktrace(folder, "report", "in.json", "-fjson"))


def test_compiling_cuts_the_stored_runs_gpu_time_per_step_by_a_quarter(tmp_path):
    eager = reopened(tmp_path, "llama-eager-60-steps")
    compiled = reopened(tmp_path, "llama-compiled-100-steps")
    for report, count in [(eager, 60), (compiled, 100)]:
        assert (report["steps"]["count"], report["steps"]["source"]) == (count, "counts")
        assert sum(row["ns_per_step"] for row in report["kernels"]) == pytest.approx(
            report["steps"]["gpu_ns"])
        assert report["findings"] == []
    assert compiled["steps"]["gpu_ns"] / eager["steps"]["gpu_ns"] == pytest.approx(0.76, abs=0.01)


def test_the_stored_run_with_a_sleeping_loader_says_so(tmp_path):
    [finding] = reopened(tmp_path, "llama-slow-loader")["findings"]
    assert (finding["cause"], finding["per_step"]) == ("host", True)
    assert 30e6 < finding["cost_ns"] < 45e6


def test_released_members_hold_no_operations(tmp_path):
    report = json.loads(ktrace(tmp_path, "report", SAMPLE, "-fjson"))
    assert [row["kind"] for row in report["kernels"]] == ["kernel"] * 2
    assert sum(row["share"] for row in report["kernels"]) == pytest.approx(1)
    assert report["host"]["gpu_ns"] == report["scopes"][0]["total_ns"] == 2142e6
    assert [event["kernel"] for event in report["timeline"]] == [0]


def test_a_filter_drops_operations_by_name_and_leaves_the_steps_whole(tmp_path):
    report = json.loads(ktrace(tmp_path, "report", SAMPLE, "-fjson", "--filter", "gemm|sky"))
    assert [row["name"] for row in report["operations"]] == ["sky"]
    assert report["operation_timeline"] == []
    assert report["notes"][0]["message"].endswith("leaves out: 1. Operations: 1.")
    assert report["steps"]["gpu_ns"] == 29e6


def test_csv_gives_figures_per_step_and_operations_when_asked(tmp_path):
    def rows(*words):
        table = ktrace(tmp_path, "report", SAMPLE, "-fcsv", *words).splitlines()
        return [",".join(list(row.values())[16:24]) for row in csv.DictReader(table)]

    assert rows() == ["20000000.0,4.000,kernel,,,,,", "1000000.0,1.000,kernel,,,,,"]
    assert rows("--rows", "operations") == [
        "8000000.0,1.000,copy,6845104128,8.389,,host-to-device,yes", ",1.000,pass,,,714,,"]
    assert rows("--group", "device") == ["29000000.0,7.000,,,,,,"]


def test_markdown_gives_figures_per_step_and_the_rate_of_a_copy(tmp_path):
    text = ktrace(tmp_path, "report", SAMPLE, "-fmd", "--top", "2")
    assert "| Share | Per step | Calls/step | Total |" in text
    assert "| copy to device (64.0 MiB each, 8.39 GB/s) | 27.6% | 8.00 ms | 1 | 816 ms |" in text
    assert "| *2 more* | 3.4% | 1.00 ms | | 102 ms |" in text
    assert "<" not in text


def test_prometheus_keeps_operations_out_of_the_kernels_metrics(tmp_path):
    text = ktrace(tmp_path, "report", SAMPLE, "-fprom")

    def values(metric, label="pid"):
        series = re.findall(rf'^ktrace_{metric}{{(?:.*,)?{label}="([^"]*)".*}} (.*)', text, re.M)
        return {name: float(value) for name, value in series}

    assert values("kernel_step_calls", "kernel") == {"gemm": 4, "ncclDevKernel_AllReduce": 1}
    assert values("operation_calls", "kind") == {"copy": 102, "pass": 102}
    assert values("operation_bytes", "direction") == {"host-to-device": 6845104128}
    assert values("step_wall_seconds") == {"7": 0.05}
    assert values("busy_seconds")["7"] + sum(values("idle_seconds", "cause").values()) == 5
    assert values("finding_ratio", "cause") == {"host": 0.4, "pageable": 0.16}


@pytest.mark.parametrize("words, pattern", [
    (["-ftxt"], r"816 ms +3.00 s .* 8.00 ms +29.4 ms +data\n"),
    (["-fmd"], r"\| data \| 27.6% \| 816 ms \| 3.00 s \| 102 \|"),
    (["-fcsv", "-gscope"], r',816000000,.*"data".*,3000000000\n'),
    (["-fprom"], r'scope_seconds{.*"data".*} 0.816\n(#.*\n)*.*scope_host_seconds{.*"data".*} 3\n'),
])
def test_a_scope_has_its_host_time_beside_its_gpu_time(tmp_path, words, pattern):
    assert re.search(pattern, ktrace(tmp_path, "report", SAMPLE, *words))


def test_top_puts_a_hang_in_place_of_the_steps(tmp_path):
    report = json.loads(SAMPLE.read_text()) | {"failure": {"kind": "hang", "suspects": []}}
    (tmp_path / "hung.json").write_text(json.dumps(report))
    line = ktrace(tmp_path, "top", "hung.json").splitlines()[2]
    assert line.startswith("GPU hang") and "hung.json" in line


def test_the_trace_draws_copies_beside_kernels(tmp_path):
    trace = json.loads(ktrace(tmp_path, "report", SAMPLE, "-ftrace.json"))
    assert [event["args"] for event in trace["traceEvents"] if event["ph"] == "X"] == [
        {"duration_ns": 8e6, "kind": "copy", "direction": "host-to-device", "pageable": True},
        {"duration_ns": 5e6}]
    assert trace["otherData"]["steps"]["count"] == 102


def test_top_shows_the_step_its_idle_time_and_the_largest_finding(tmp_path):
    lines = ktrace(tmp_path, "top", SAMPLE).splitlines()
    assert lines[2] == ("102 steps of 50.0 ms, with 29.0 ms of GPU time; "
                        "idle: host 40.0%, driver 2.0%")
    assert lines[3].startswith("The GPU is idle for 20.0 ms per step (40.0%)")
    assert 'at <b>"train.py":41\\x1b[2J; load' in " ".join(lines[3:5])
    assert lines[7].endswith("copy to device")


def test_a_merge_of_merges_names_the_same_straggler(tmp_path):
    for rank, collective_ns in enumerate([15e8, 14e8, 1e8, 16e8]):
        report = json.loads(SAMPLE.read_text())
        report["process"]["rank"] = rank
        collective = report["kernels"][1]
        collective["total_ns"] = collective["in_steps"]["total_ns"] = collective_ns
        (tmp_path / f"{rank}.json").write_text(json.dumps(report))
    ktrace(tmp_path, "merge", "0.json", "1.json", "-o", "a.json")
    ktrace(tmp_path, "merge", "2.json", "3.json", "-o", "b.json")
    ktrace(tmp_path, "merge", "b.json", "a.json", "-o", "all.json")

    merge = harness.load_report(tmp_path / "all.json")
    straggler = merge["straggler"]
    assert (straggler["index"], straggler["rank"], straggler["wait_ns"]) == (0, 2, 14e6)
    assert (merge["steps"]["count"], merge["steps"]["wall_ns"]) == (408, 50e6)
    assert merge["findings"][0]["cost_ns"] == 20e6
    start_ups = [re.search(r"start-up took \S+ \w+", ktrace(tmp_path, "report", path))[0]
                 for path in ("0.json", "all.json")]
    assert start_ups[0] == start_ups[1]
    assert harness.load_report(tmp_path / "a.json")["straggler"] is None
