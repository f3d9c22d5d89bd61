"""Rows whose time includes waiting for room on the GPU, in stored reports."""

import json
import lzma

import harness
import pytest
from cli_samples import kernel, ktrace, save

STORED = harness.ROOT / "tests" / "release" / "released" / "reports"
MEANING = "time includes waiting for room on the GPU"


def stored(name):
    return json.loads(lzma.decompress((STORED / f"{name}.json.xz").read_bytes()))


def marked(folder, report):
    (folder / "in.json").write_text(json.dumps(report))
    rows = json.loads(ktrace(folder, "report", "in.json", "-f", "json").stdout)["kernels"]
    return [row["includes_waiting"] for row in rows]


def test_the_kernels_that_queued_behind_a_matrix_product_are_marked_in_each_form(tmp_path):
    assert marked(tmp_path, stored("two-streams")) == [False, True, True]
    for words, mark in [
        (["report", "in.json", "-f", "txt"], "w  "),
        (["report", "in.json", "-f", "txt", "--group", "shape"], "w  "),
        (["report", "in.json", "-f", "md"], "(includes waiting)"),
        (["diff", "in.json", "in.json", "-f", "txt"], " w "),
        (["diff", "in.json", "in.json", "-f", "md"], "| w "),
    ]:
        text = ktrace(tmp_path, *words).stdout
        lines = [line for line in text.splitlines() if mark in line]
        assert len(lines) == 2 and not any("nvjet" in line for line in lines), text
        assert MEANING in " ".join(text.split())
    diff = json.loads(ktrace(tmp_path, "diff", "in.json", "in.json", "-f", "json").stdout)
    assert [row["after"]["includes_waiting"] for row in diff["kernels"]] == [False, True, True]


def test_the_mark_survives_a_merge(tmp_path):
    marked(tmp_path, stored("two-streams"))
    ktrace(tmp_path, "merge", "in.json", "in.json", "-o", "sum.json")
    assert marked(tmp_path, harness.load_report(tmp_path / "sum.json")) == [False, True, True]


def test_totals_beyond_the_wall_time_stand_in_for_the_note(tmp_path):
    report = stored("two-streams") | {"notes": []}
    assert marked(tmp_path, report) == [False, True, True]
    report["host"]["wall_ns"] = report["host"]["gpu_ns"]
    assert not any(marked(tmp_path, report))


def test_a_report_that_says_so_itself_is_believed(tmp_path):
    report = stored("two-streams")
    for row in report["kernels"]:
        row["includes_waiting"] = False
    assert not any(marked(tmp_path, report))


@pytest.mark.parametrize("name", ["llama-compiled-100-steps", "llama-eager-60-steps",
                                  "llama-emit-nvtx", "llama-slow-loader"])
def test_no_row_of_a_training_run_is_marked(name, tmp_path):
    assert set(marked(tmp_path, stored(name))) == {False}


def test_work_that_varies_is_not_marked_beside_other_streams(tmp_path):
    rows = [kernel("large", {9999: [200_000] * 100}), kernel("grows", range(20_000, 99_000, 800))]
    report = json.loads(save(tmp_path / "a.json", rows).read_text())
    assert not any(marked(tmp_path, report | {"notes": [{"code": "overlap", "message": ""}]}))
