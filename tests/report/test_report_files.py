"""Stored reports, and each format in the hands of the program that reads it."""

import csv
import json
import re
import shutil
import subprocess
from pathlib import Path

import harness
import pytest

SAMPLES = Path(__file__).parent / "samples"
# What ktrace 0.1 wrote. Later versions must read them, so they are never regenerated.
FIXTURES = ["format1.json", "format1-merged.json", "hostile.json"]
SCHEMA = json.loads((harness.ROOT / "docs/report.schema.json").read_text())


def convert(source, target):
    harness.run([harness.KTRACE, "report", source, "-o", target], target.parent, profiled=False)
    return target.read_text(encoding="utf-8")


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def leaves(value, path=()):
    if isinstance(value, (dict, list)):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


@pytest.mark.parametrize("name", FIXTURES)
def test_a_format_1_report_opens_whole(name, tmp_path):
    again = dict(leaves(json.loads(convert(SAMPLES / name, tmp_path / "again.json"))))
    stored = dict(leaves(json.loads((SAMPLES / name).read_text(encoding="utf-8"))))
    assert {path: again[path] for path in stored} == stored


@pytest.mark.parametrize("name", FIXTURES + ["steps.json"])
def test_the_schema_holds_and_names_every_field(name, tmp_path):
    jsonschema = pytest.importorskip("jsonschema")
    report = json.loads(convert(SAMPLES / name, tmp_path / "again.json"))
    jsonschema.Draft202012Validator.check_schema(SCHEMA)
    jsonschema.validate(report, SCHEMA)

    described = {key for path, _ in leaves(SCHEMA)
                 for parent, key in zip(path, path[1:]) if parent == "properties"}
    assert {key for path, _ in leaves(report) for key in path if isinstance(key, str)} <= described


def test_shapes_sites_tags_and_scopes_add_up():
    report = harness.load_report(SAMPLES / "format1.json")
    for kernel in report["kernels"]:
        for parts in (kernel["shapes"], kernel["sites"], kernel["tags"]):
            assert sum(part["calls"] for part in parts) == kernel["calls"]
            assert sum(part["total_ns"] or 0 for part in parts) == (kernel["total_ns"] or 0)
    assert sum(scope["self_ns"] for scope in report["scopes"]) == report["host"]["gpu_ns"]


def with_unknown_fields(value):
    if isinstance(value, dict):
        return {"new": [{"calls": None}], **{k: with_unknown_fields(v) for k, v in value.items()}}
    return [with_unknown_fields(item) for item in value] if isinstance(value, list) else value


RESAVED = {
    "jq": lambda text: subprocess.check_output([tool("jq"), "-S", "."], input=text, text=True),
    "reversed keys": lambda text: json.dumps(
        json.loads(text, object_pairs_hook=lambda pairs: dict(reversed(pairs)))),
    "windows": lambda text: "\ufeff" + json.dumps(json.loads(text), indent="\t").replace(
        "\n", "\r\n"),
    "unknown fields": lambda text: json.dumps(with_unknown_fields(json.loads(text))),
    "floats": lambda text: json.dumps(json.loads(text, parse_int=float)),
}


@pytest.mark.parametrize("way", RESAVED)
def test_a_resaved_report_gives_the_same_result(way, tmp_path):
    source = SAMPLES / "hostile.json"
    resaved = tmp_path / "resaved.json"
    resaved.write_bytes(RESAVED[way](source.read_text(encoding="utf-8")).encode())
    assert convert(resaved, tmp_path / "a.json") == convert(source, tmp_path / "b.json")


@pytest.mark.parametrize("name", FIXTURES + ["least.json", "steps.json"])
def test_promtool_accepts_the_metrics(name, tmp_path):
    metrics = convert(SAMPLES / name, tmp_path / "out.prom")
    done = subprocess.run([tool("promtool"), "check", "metrics"], input=metrics, text=True,
                          capture_output=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_no_series_repeats_over_the_files_of_several_processes(tmp_path):
    series = []
    changes = [{}, {"pid": 1}, {"host": "container"}, {"started_unix": 5}, {"program": "execed"}]
    for change in changes:
        report = harness.load_report(SAMPLES / "format1.json")
        report["process"] |= change
        for kernel in report["kernels"]:
            kernel["name"] = "main"
        (tmp_path / "in.json").write_text(json.dumps(report))
        lines = convert(tmp_path / "in.json", tmp_path / "out.prom").splitlines()
        series += [line.rpartition(" ")[0] for line in lines if not line.startswith("#")]
    assert len(set(series)) == len(series) > 200


def test_hostile_names_stay_in_their_csv_cell(tmp_path):
    lines = convert(SAMPLES / "hostile.json", tmp_path / "out.csv").splitlines()
    rows = list(csv.DictReader(lines, strict=True))
    assert [row["Instances"] for row in rows] == ["300", "30500", "42", "10", "20", "3", "10"]
    assert rows[0]["Name"] == "'=a\"b,c;d\\n%n\\x1b[31m</script>|`x`\\\\xff\\u202e endgemm"
    assert rows[0]["API"] == "cuda"


def test_hostile_names_stay_in_their_markdown_cell(tmp_path):
    text = convert(SAMPLES / "hostile.json", tmp_path / "out.md")
    rows = [re.sub(r"\\.", "", line) for line in text.splitlines() if line.startswith("|")]
    assert [row.count("|") for row in rows] == [10] * 8 + [8] * 3 + [6] * 5
    assert "<" not in text


def test_hostile_names_stay_in_their_flame_graph_frame(tmp_path):
    lines = convert(SAMPLES / "hostile.json", tmp_path / "out.folded").splitlines()
    assert [line.count(";") for line in lines] == [4, 2, 0, 2, 0, 0, 1]
    assert sum(int(line.rpartition(" ")[2]) for line in lines[:-1]) == harness.load_report(
        SAMPLES / "hostile.json")["host"]["gpu_ns"]


def test_the_trace_is_json_in_time_order_within_each_lane(tmp_path):
    trace = json.loads(convert(SAMPLES / "hostile.json", tmp_path / "out.trace.json"))
    slices = [(event["pid"], event["tid"], event["ts"], event["name"][-4:])
              for event in trace["traceEvents"] if event["ph"] == "X"]
    assert slices == [(1, 1, 9000000.25, "gemm"), (1, 1, 9002000, "gemm"),
                      (2, 2, 9000000.5, "blur")]


def test_the_library_alone_writes_every_format_as_the_command_does(tmp_path):
    extensions = ["json", "txt", "csv", "md", "prom", "folded", "trace.json"]
    harness.run([harness.BUILD / "examples/vulkan/edges"], tmp_path,
                KTRACE_OUTPUT=",".join(f"live.{extension}" for extension in extensions))
    for extension in extensions:
        live = (tmp_path / f"live.{extension}").read_text(encoding="utf-8")
        assert convert(tmp_path / "live.json", tmp_path / f"later.{extension}") == live

    events = json.loads((tmp_path / "live.trace.json").read_text())["traceEvents"]
    report = harness.load_report(tmp_path / "live.json")
    timed = sum(row["timed"] for row in report["kernels"] + report["operations"])
    assert sum(event["ph"] == "X" for event in events) == timed > 0
