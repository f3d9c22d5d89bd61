"""A later ktrace may store an `api` or a `kind` that this one does not know."""

import csv
import json

import harness
import pytest
from cli_samples import kernel, ktrace, save

HOSTILE = '=a"b,c;d\n\t%n\x1b[31m</script>|`x`\\\u202e'
TYPES = [("metal", "kernel"), ("hip", "kernel"), ("cuda", "copy"), ("cuda", "fill"),
         ("cuda", "kernel")]


def save_later(path, types, durations=(1000,)):
    """Namesakes that differ only in their type. The nth of them takes n times as long."""
    apis = list(dict.fromkeys(api for api, _ in types))
    sites = [{"calls": len(durations), "level": "macro", "work": {"flops": 10}}]
    save(path, [
        kernel("k", [ns * number for ns in durations], api=api, kind=kind, device=apis.index(api),
               sites=[site | {"total_ns": sum(durations) * number} for site in sites])
        for number, (api, kind) in enumerate(types, 1)])
    path.write_text(json.dumps(json.loads(path.read_text()) | {
        "devices": [{"api": api, "name": "GPU"} for api in apis],
        "timeline": [{"kernel": 0, "start_ns": 5, "duration_ns": 1000}]}))


def output(folder, form, *words):
    return ktrace(folder, *words, "-f", form).stdout


def totals(report):
    assert all(report["devices"][row["device"]]["api"] == row["api"] for row in report["kernels"])
    return {(row["api"], row["kind"]): row["total_ns"] for row in report["kernels"]}


def test_unknown_words_survive_as_json_that_fits_the_schema(tmp_path):
    save_later(tmp_path / "a.json", TYPES)
    report = json.loads(output(tmp_path, "json", "report", "a.json"))
    assert totals(report) == {type: 1000 * number for number, type in enumerate(TYPES, 1)}
    assert report["host"]["gpu_ns"] == 15000
    pytest.importorskip("jsonschema").validate(
        report, json.loads((harness.ROOT / "docs/report.schema.json").read_text()))


def test_a_merge_adds_up_only_rows_with_the_same_words(tmp_path):
    save_later(tmp_path / "a.json", TYPES)
    save_later(tmp_path / "b.json", TYPES[::-1])
    report = json.loads(output(tmp_path, "json", "report", "a.json", "b.json"))
    assert totals(report) == dict.fromkeys(TYPES, 6000)
    assert [device["api"] for device in report["devices"]] == ["metal", "hip", "cuda"]


def test_a_diff_pairs_only_rows_with_the_same_words(tmp_path):
    save_later(tmp_path / "a.json", [("metal", "copy"), ("hip", "copy"), ("cuda", "fill")])
    save_later(tmp_path / "b.json", [("metal", "copy"), ("sycl", "copy"), ("cuda", "pass")])
    diff = json.loads(output(tmp_path, "json", "diff", "a.json", "b.json"))
    assert {(row["api"], row["kind"]): row["verdict"] for row in diff["kernels"]} == {
        ("metal", "copy"): "same", ("hip", "copy"): "vanished", ("sycl", "copy"): "new",
        ("cuda", "fill"): "vanished", ("cuda", "pass"): "new"}


def test_each_type_has_series_of_its_own_past_the_largest_kernels_too(tmp_path):
    save_later(tmp_path / "a.json", TYPES[:2] * 2 + [("cuda", f"k{n}") for n in range(100)])
    lines = output(tmp_path, "prom", "report", "a.json").splitlines()
    seconds = dict(line.split() for line in lines if line.startswith("ktrace_kernel_seconds"))
    assert len(seconds) == 102
    assert {series.partition("<other>")[2]: float(value) for series, value in seconds.items()
            if "<other>" in series} == {'",api="hip"}': 6e-6, '",api="metal"}': 4e-6}


def test_an_unknown_word_stays_text_in_every_format(tmp_path):
    save_later(tmp_path / "a.json", [(HOSTILE, HOSTILE)])
    save_later(tmp_path / "plain.json", [("metal", "copy")])
    texts = {}
    for form in "txt md csv json html prom folded trace.json".split():
        texts[form] = output(tmp_path, form, "report", "a.json")
        plain = output(tmp_path, form, "report", "plain.json")
        for part in "\x1b", "\u202e", "\t":
            assert texts[form].count(part) == plain.count(part), form
        if form != "txt":
            assert texts[form].count("\n") == plain.count("\n"), form
        if form in ("md", "html"):
            assert texts[form].count("</script>") == plain.count("</script>"), form

    shown = '=a"b,c;d\\n\\t%n\\x1b[31m</script>|`x`\\\\u202e'
    assert f"GPU ({shown})" in texts["txt"] and '=a"b,c;d??%n ' in texts["txt"]
    assert [row["API"] for row in csv.DictReader(texts["csv"].splitlines())] == ["'" + shown]
    assert 'api="{}"'.format(shown.replace("\\", "\\\\").replace('"', '\\"')) in texts["prom"]
    assert totals(json.loads(texts["json"])) == {(HOSTILE, HOSTILE): 1000}
    assert json.loads(texts["trace.json"])["traceEvents"][-1]["cat"] == HOSTILE
