"""A stored report's `failure`, in each format and in merges."""

import json

import harness
import pytest

LEAST = {"format": 1, "kernels": []}
FAULT = {"kind": "fault", "error": "illegal address (CUDA error 700)", "marked": False,
         "suspects": [{"name": "a*b\n", "where": "train.py:41", "launches": 3},
                      {"name": "gather", "where": None, "launches": 1}],
         "launches_left_out": 0}


def hang(name):
    return {"kind": "hang", "stalled_ns": 5e9, "suspects": [{"name": name, "where": "step"}]}


def store(folder, failure, rank=0):
    path = folder / f"rank{rank}.json"
    path.write_text(json.dumps(LEAST | {"failure": failure, "process": {"rank": rank, "pid": 7}}))
    return path


def ktrace(folder, *words, **options):
    return harness.run([harness.KTRACE, *words], folder, profiled=False, **options)


def written(folder, name, *words):
    ktrace(folder, *words, "-o", name)
    return (folder / name).read_text()


def test_it_reads_back_as_it_was_and_fits_the_schema(tmp_path):
    report = json.loads(written(tmp_path, "again.json", "report", store(tmp_path, FAULT)))
    assert report["failure"] == FAULT
    schema = json.loads((harness.ROOT / "docs/report.schema.json").read_text())
    pytest.importorskip("jsonschema").validate(report, schema)
    assert "failure" not in written(tmp_path, "none.json", "report", store(tmp_path, None))


def test_it_opens_the_text_and_the_markdown_and_sets_a_gauge(tmp_path):
    path = store(tmp_path, FAULT)
    assert written(tmp_path, "r.txt", "report", path).splitlines()[:5] == [
        "GPU fault: illegal address (CUDA error 700). These launches were in flight, oldest first:",
        r"  a*b\n at train.py:41 (3 launches)",
        "  gather",
        "Run it again with KTRACE_MARK=1 to narrow this down.",
        "",
    ]
    markdown = written(tmp_path, "r.md", "report", path)
    assert markdown.startswith("**GPU fault**: illegal address") and "\n- a\\*b" in markdown
    gauges = {line.split("{")[0]: line.split()[-1]
              for line in written(tmp_path, "r.prom", "report", path).splitlines()}
    assert (gauges["ktrace_gpu_fault"], gauges["ktrace_gpu_hang"]) == ("1", "0")


def test_a_merge_shows_which_rank_hangs_elsewhere(tmp_path):
    paths = [store(tmp_path, hang("spin" if rank == 2 else "allreduce"), rank) for rank in range(4)]
    written(tmp_path, "first.json", "merge", *paths[:2])
    assert written(tmp_path, "m.txt", "merge", "first.json", *paths[2:]).splitlines()[1:3] == [
        "  allreduce at step (3 launches), in rank 0 and 2 more",
        "  spin at step, in rank 2",
    ]


def test_in_a_merge_a_fault_hides_the_hangs_that_it_caused(tmp_path):
    failures = [hang("allreduce"), FAULT, hang("allreduce"), None]
    paths = [store(tmp_path, failure, rank) for rank, failure in enumerate(failures)]
    failure = json.loads(written(tmp_path, "m.json", "merge", *paths))["failure"]
    assert failure == FAULT | {"suspects": [
        suspect | {"process": "rank 1", "processes": 1} for suspect in FAULT["suspects"]]}


@pytest.mark.parametrize("failure, place", [
    ({"suspects": []}, "failure.kind"),
    ({"kind": "hang", "suspects": [{"where": "x"}]}, "failure.suspects[0].name"),
    ({"kind": "hang", "suspects": [{"name": "x"}] * 1025}, "limit of 1024"),
])
def test_a_bad_one_is_refused_with_its_place(tmp_path, failure, place):
    assert place in ktrace(tmp_path, "report", store(tmp_path, failure), status=2).stderr
