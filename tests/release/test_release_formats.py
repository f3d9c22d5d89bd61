"""What scripts read keeps its released columns, metrics and fields, and stored reports open."""

import json
import lzma
import re

import harness
import pytest
from release_record import (EDGES, RELEASED, SAMPLE, SAMPLES, assert_kept, json_fields, ktrace,
                            released, save_run, save_variant)

STORED = [
    *(SAMPLES / name for name in ("format1.json", "format1-merged.json", "hostile.json")),
    *(RELEASED / "reports" / f"{name}.json.xz" for name in (
        "llama-compiled-100-steps", "llama-eager-60-steps", "llama-emit-nvtx", "llama-slow-loader",
        "two-streams")),
]


def save_rank(folder, rank):
    """The sample as a rank, with work at every tile level, so that no field is null throughout."""
    def change(report):
        report["process"] |= {"rank": rank, "pid": 100 + rank}
        gemm = report["kernels"][0]
        for device in report["devices"]:
            device |= {"peak_gflops": 1000, "peak_gbps": 100}
        work = {"elements": 1, "flops": 2, "bytes": 3, "cache_misses": 4}
        gemm["sites"] = [{"scope": 1, "stack": 1, "level": level, "work": work,
                          "calls": gemm["calls"] // 4, "total_ns": gemm["total_ns"] // 4}
                         for level in ("whole", "macro", "midi", "micro")]

    return save_variant(folder / f"{rank}.json", change)


def report_fields(folder):
    return json_fields(json.loads(ktrace(folder, "report", save_rank(folder, 0), "-fjson").stdout))


def merge_fields(folder):
    ktrace(folder, "merge", save_rank(folder, 0), save_rank(folder, 1), "-o", "merge.json")
    return json_fields(harness.load_report(folder / "merge.json"))


def diff_fields(folder):
    before = save_run(folder / "before.json", gemm=100_000, shader_0123abcd=50_000)
    after = save_run(folder / "after.json", gemm=200_000, shader_4567cdef=50_000)
    run = ktrace(folder, "diff", before, after, "-fjson", "--fail-above", "10%", status=1)
    return json_fields(json.loads(run.stdout))


def library_fields(folder):
    return json_fields(harness.run([EDGES], folder, KTRACE_STACKS=2, KTRACE_TIMELINE=2).report)


@pytest.mark.parametrize("fields", [report_fields, merge_fields, diff_fields, library_fields])
def test_json_keeps_its_fields_and_their_types(tmp_path, fields):
    assert_kept(f"{fields.__name__}.txt", fields(tmp_path))


def test_a_diff_keeps_its_format_number_and_verdicts(tmp_path):
    before = save_run(tmp_path / "a.json", slower=10_000, faster=40_000, same=30_000, vanished=900)
    after = save_run(tmp_path / "b.json", slower=20_000, faster=20_000, same=30_000, new=5)
    result = json.loads(ktrace(tmp_path, "diff", before, after, "-fjson").stdout)
    assert result["diff_format"] == 1
    assert {row["name"]: row["verdict"] for row in result["kernels"]} == {
        word: word for word in ("slower", "faster", "same", "new", "vanished")}
    result = json.loads(ktrace(tmp_path, "diff", SAMPLE, SAMPLE, "-fjson").stdout)
    assert {row["name"]: row["verdict"] for row in result["kernels"]}["stalled"] == "untimed"


def test_csv_keeps_its_columns_in_their_places(tmp_path):
    """Scripts pick columns by number too, so a new one goes at the end."""
    header = ktrace(tmp_path, "report", SAMPLE, "-fcsv").stdout.splitlines()[0].split(",")
    columns = released("csv_columns.txt")
    assert header[:len(columns)] == columns


def metrics(folder):
    """Such as "ktrace_notes gauge" for a metric's type, and "ktrace_notes{pid}" for a label."""
    text = ktrace(folder, "report", save_rank(folder, 0), "-fprom").stdout
    series = re.findall(r"^(\w+){(.*)}", text, re.MULTILINE)
    return {*re.findall(r"^# TYPE (.*)", text, re.MULTILINE),
            *(f"{name}{{{label}}}" for name, labels in series
              for label in re.findall(r'(\w+)="(?:\\.|[^"\\])*"', labels))}


def test_prometheus_keeps_its_metrics_with_their_types_and_labels(tmp_path):
    assert_kept("metrics.txt", metrics(tmp_path))


def test_every_note_code_is_still_explained():
    """Stored reports hold a code even after ktrace has stopped raising it."""
    page = (harness.ROOT / "docs/notes.md").read_text(encoding="utf-8")
    assert_kept("note_codes.txt", re.findall(r"`([a-z-]+)`", page))


def losses(stored, again, path=""):
    """Where `again` lacks or changes something of `stored`. An object may have gained members."""
    if isinstance(stored, dict) and isinstance(again, dict):
        for key, value in stored.items():
            yield from losses(value, again.get(key, "(missing)"), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(again, list) and len(stored) == len(again):
        for index, (value, other) in enumerate(zip(stored, again)):
            yield from losses(value, other, f"{path}[{index}]")
    elif stored != again or isinstance(stored, bool) != isinstance(again, bool):
        yield f"{path}: {stored!r:.80} became {again!r:.80}"


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_report_opens_whole(tmp_path, path):
    text = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    (tmp_path / "stored.json").write_bytes(text)
    ktrace(tmp_path, "report", "stored.json", "-o", "again.json")
    again = json.loads((tmp_path / "again.json").read_bytes())
    assert list(losses(json.loads(text), again))[:20] == []
