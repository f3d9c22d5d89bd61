"""The overview, and the views that it leads to."""

import csv
import json

import pytest

from page_samples import from_origins, from_sites, kernel, report, shape, steady, training, tree


def test_the_overview_has_the_step_the_findings_and_the_largest_parts(page):
    page.show(training(), "")
    assert page.facts(".cards")["Wall time per step"] == "10.0 ms"
    assert page.texts(".split-parts li") == [
        "kernels4.00 ms40.0%", "copies1.00 ms10.0%",
        "idle: host4.00 ms40.0%", "idle: sync1.00 ms10.0%"]
    widths = [part.size["width"] for part in page.all(".split .part")]
    assert [10 * width / sum(widths) for width in widths] == pytest.approx([4, 1, 4, 1], abs=0.02)

    stored = json.loads(page.ktrace("report", "in.json", "-f", "json").stdout)
    shown = [text.split(" Show the ")[0] for text in page.texts(".findings li")]
    assert shown == [finding["message"] for finding in stored["findings"]] != []
    assert page.texts(".bars li:first-child") == [
        "matrix 3.00 ms 60.0%", "train.py:21 step 2.50 ms 50.0%", "sgemm 3.00 ms 60.0%"]


@pytest.mark.parametrize("timed, cause", [(10, "work, so"), (5, "work or is sampling error, so")])
def test_overlapping_work_leaves_idle_time_its_share_of_the_bar(page, timed, cause):
    idle = [{"cause": "host", "total_ns": 5e6}]
    page.show(report(kernel("k", shape([10**6] * timed, 10)),
                     host={"wall_ns": 20e6, "added_ns": 1e6},
                     activity={"wall_ns": 10e6, "busy_ns": 5e6, "idle": idle}), "")
    work, idle_width = [part.size["width"] for part in page.all(".split .part")]
    assert idle_width == pytest.approx(work, abs=2)
    assert f"5.00 ms of this work ran beside other {cause}" in page.texts("section")[0]
    assert "5.0% of the 20.0 ms recorded" in page.texts(".cards")[0]


def test_each_part_of_the_overview_leads_to_its_rows(page):
    def follow(text, title):
        page.click("[role=tab]", "Overview")
        page.follow(text, title)

    page.show(training(), "")
    follow("Show the idle time", "Idle")
    assert page.rows("Idle") == [{"Place": "train.py:9 load", "Cause": "host", "Share": "40.0%",
                                  "Per step": "4.00 ms", "Total": "40.0 ms"}]
    follow("Show the copies", "Copies")
    row = page.rows("Copies")[0]
    assert (row["Operation"], row["Bytes"], row["GB/s"], row["Per step"], row["Calls/step"]) == (
        "upload copy host-to-device pageable", "40.0 MiB", "4.19", "1.00 ms", "1")
    follow("matrix", "Groups")
    assert page.column("What ran", "Name") == ["sgemm"]
    follow("net.py:7", "Groups")
    assert page.column("What ran", "Per step") == ["1.50 ms", "800 µs"]
    follow("sgemm", "Kernels")
    assert page.column("Lines", "Line") == [
        "net.py:7 forward Block aten::mm", "train.py:21 step aten::mm"]


def test_start_up_does_not_lead_a_table_that_has_steps(page):
    rows = [steady("tune", 9000, in_steps={"calls": 0, "total_ns": 0}),
            steady("gemm", 1000, in_steps={"calls": 8, "total_ns": 8000})]
    page.show(report(*rows, steps={"count": 5, "measured": 4, "gpu_ns": 2000, "wall_ns": 3000}))
    assert [list(row.values())[:5] for row in page.rows("Kernels")] == [
        ["gemm", "100.0%", "2.00 µs", "2", "10.0 µs"], ["tune", "0.0%", "0 ns", "0", "90.0 µs"]]
    assert page.search("gemm").endswith("10.0 µs in all; 2.00 µs per step, 100.0% of its GPU time")


def test_a_search_gives_a_warm_up_no_time_per_step(page):
    def halves(name, in_steps, *scopes):
        row = steady(name, 1000, 40, in_steps={"calls": in_steps, "total_ns": 1000 * in_steps})
        return from_sites(row, *({"scope": scope} for scope in scopes))

    page.show(report(halves("gemm", 20, 1, 2), halves("add", 40, 2, 3),
                     scopes=tree(("warmup", 0), ("train", 0), ("update", 0)),
                     steps={"count": 10, "measured": 10, "gpu_ns": 6000, "wall_ns": 9000}))
    assert page.search("warmup") == "1 of 2 kernels: 20.0 µs, 25.0% of all GPU time"
    assert page.column("Kernels", "Per step") == ["–"]
    assert page.search("update").endswith("2.00 µs per step, 33.3% of its GPU time")


def test_groups_are_those_of_the_command(page):
    page.show(training())
    for by, title in [("line", "Line"), ("module", "Module"), ("op", "Operator"),
                      ("category", "Category")]:
        page.load(f"groups?by={by}")
        printed = page.ktrace("report", "in.json", "-g", by, "-f", "csv").stdout.splitlines()
        expected = {row["Name"]: (row["Instances"], f"{row['Time (%)']}%")
                    for row in csv.DictReader(printed)}
        shown = {row[title]: (row["Calls"], row["Share"]) for row in page.rows("Groups")}
        assert shown == expected and len(shown) > 1


def test_a_line_that_runs_only_in_start_up_has_no_time_per_step(page):
    row = from_origins(steady("gemm", 1000, 20, in_steps={"calls": 10, "total_ns": 10_000}), 1, 2)
    for part, calls in zip(row["origins"], (0, 10)):
        part.update(calls_in_steps=calls, ns_in_steps=1000 * calls)
    page.show(report(row, origins=[{}, {"line": "load.py:1"}, {"line": "train.py:2"}],
                     steps={"count": 5, "measured": 5, "gpu_ns": 2000, "wall_ns": 3000}),
              "groups?by=line")
    assert [(row["Line"], row["Per step"], row["Calls/step"]) for row in page.rows("Groups")] == [
        ("train.py:2", "2.00 µs", "2"), ("load.py:1", "0 ns", "0")]


def test_python_stacks_are_a_flame_graph(page):
    page.show(training(), "python")
    assert page.search("net.py") == "Found 23.0 ms, 46.0% of all GPU time"
    assert page.texts(".flame button:not(.unmatched)") == [
        "all", "step (train.py:21)", "forward (net.py:7)", "linear (torch/nn.py:3)",
        "sgemm", "layer_norm"]
    assert page.texts(".flame .own") == ["step (train.py:21)", "forward (net.py:7)"]


def test_a_program_that_only_draws_has_its_passes_and_what_they_leave_out(page):
    rows = [steady("shadows", 60_000, kind="pass", draws=250), steady("bvh", 30_000, kind="rays")]
    submits = {"count": 10, "timed": 10, "total_ns": 10**6, "unexplained_ns": 10**5}
    page.show(report(operations=rows, submits=submits), "")
    page.follow("passes", "Passes")
    assert [(row["Operation"], row["Draws/call"]) for row in page.rows("Passes")] == [
        ("shadows pass", "25"), ("bvh rays", "–")]
    assert page.facts(".panel:not([hidden]) section")["In no row"] == "100 µs, 10.0%"
    assert "Kernels" not in page.texts("[role=tab]")


@pytest.mark.parametrize("failure, lead", [
    ({"kind": "fault", "error": "illegal address"}, "GPU fault: illegal address."),
    ({"kind": "hang", "stalled_ns": 3e10}, "GPU hang: no progress for 30.0 s."),
])
def test_a_fault_or_a_hang_comes_first(page, failure, lead):
    suspects = [{"name": "scatter", "where": f"train.py:{n}", "launches": 1} for n in range(7)]
    page.show(report(steady("scatter", 1000), failure={**failure, "suspects": suspects}), "")
    assert page.texts("main > :first-child strong") == [lead]
    assert page.texts(".banner > ul li")[0] == "scatter at train.py:0"
    assert page.texts(".banner summary") == ["2 more suspects"]
    page.follow("scatter", "Kernels")


@pytest.mark.parametrize("stored, title, reason", [
    (report(), "Nothing was recorded", "ktrace saw no launch"),
    (report(notes=[{"code": "paused", "message": "It was paused."}]),
     "Nothing was recorded", "It was paused."),
    (report(kernel("k", shape([], 3)), notes=[{"code": "cuda-no-timer", "message": "No timer."}]),
     "None of the 3 calls was timed", "No timer."),
], ids=["unknown", "paused", "untimed"])
def test_a_report_with_nothing_to_show_says_so_and_why(page, stored, title, reason):
    page.show(stored, "")
    assert page.texts("section")[0].startswith(f"{title} {reason}")
