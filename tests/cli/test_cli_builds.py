"""Builds of one kernel in tables, merges and diffs."""

import itertools
import json

import harness
import pytest
from cli_samples import kernel, ktrace, save

A, B, C = "0000000a", "1b2b3b4b", "cccccccc"
TIMES = {A: 10_000, B: 100_000, C: 300_000}


def row(build, tagged, name="k", named=True):
    text = f"{name} #{build}" if tagged else name
    resources = {"registers": TIMES[build] // 10_000, "static_shared_bytes": 0, "local_bytes": 0}
    return kernel(text, [TIMES[build]] * 50, symbol=name, id=text, resources=resources,
                  **{"build": build} if named else {})


def save_run(folder, name, *builds, **options):
    return save(folder / f"{name}.json", [row(each, len(builds) > 1, **options) for each in builds])


def merged(folder, *paths):
    ktrace(folder, "merge", *paths, "-o", "sum.json")
    rows = harness.load_report(folder / "sum.json")["kernels"]
    assert all(each["id"] == each["name"] for each in rows)
    return {each["name"]: each["calls"] for each in rows}


def verdicts(folder, *words):
    rows = json.loads(ktrace(folder, "diff", *words, "-f", "json").stdout)["kernels"]
    return sorted((each["name"], each["verdict"]) for each in rows)


def test_a_merge_joins_each_build_whichever_ranks_saw_it(tmp_path):
    a, b, both = (save_run(tmp_path, "a", A), save_run(tmp_path, "b", B),
                  save_run(tmp_path, "both", A, B))
    for order in itertools.permutations([a, b, both]):
        assert merged(tmp_path, *order) == {f"k #{A}": 100, f"k #{B}": 100}
    assert merged(tmp_path, a, b) == {f"k #{A}": 50, f"k #{B}": 50}
    stage = (tmp_path / "sum.json").rename(tmp_path / "stage.json")
    assert merged(tmp_path, stage, b) == {f"k #{A}": 50, f"k #{B}": 100}
    assert merged(tmp_path, a, a) == {"k": 100}


def test_a_report_that_names_no_builds_still_merges_and_pairs(tmp_path):
    old, new = save_run(tmp_path, "old", A, named=False), save_run(tmp_path, "new", A)
    assert merged(tmp_path, old, new) == merged(tmp_path, new, old) == {"k": 100}
    assert verdicts(tmp_path, old, new) == [("k", "same")]
    assert verdicts(tmp_path, old, save_run(tmp_path, "both", B, A)) == [
        (f"k #{A}", "same"), (f"k #{B}", "new")]


@pytest.mark.parametrize("before, after, expected", [
    ([A], [B], [("k", "slower")]),
    ([B], [A, B], [(f"k #{A}", "new"), (f"k #{B}", "same")]),
    ([A, B], [A], [("k", "same"), (f"k #{B}", "vanished")]),
    ([A, B], [B, A], [(f"k #{A}", "same"), (f"k #{B}", "same")]),
    ([A, B], [A, C], [(f"k #{A}", "same"), (f"k #{C}", "slower")]),
])
def test_a_diff_pairs_the_same_build_first(before, after, expected, tmp_path):
    sides = save_run(tmp_path, "before", *before), save_run(tmp_path, "after", *after)
    assert verdicts(tmp_path, *sides) == expected


def test_runs_that_each_chose_one_build_pair_with_that_build(tmp_path):
    runs = [save_run(tmp_path, str(n), *builds) for n, builds in enumerate([(A, B), (A,), (B,)])]
    found = verdicts(tmp_path, runs[0], "--vs", *runs[1:])
    assert [verdict for _, verdict in found] == ["same"] * 2


@pytest.mark.parametrize("name", ["triton_" + "fused_add_mul_" * 20,
                                  f"void ns::scale<{'ns::part, ' * 30}int>(float*, int)"])
@pytest.mark.parametrize("form", ["txt", "md"])
def test_a_shortened_name_keeps_its_tag(name, form, tmp_path):
    path = save(tmp_path / "a.json", [row(build, True, name) for build in (A, B)])
    for words in (["report", path, "--top", "1"], ["diff", path, path]):
        lines = ktrace(tmp_path, *words, "-f", form).stdout.splitlines()
        first = next(line for line in lines if "triton" in line or "scale" in line)
        assert B in first and "void" not in first


def test_builds_are_one_family(tmp_path):
    path = save(tmp_path / "a.json", [row(build, True, "void f(int)") for build in (A, B)])
    lines = ktrace(tmp_path, "report", path, "--group", "family", "-f", "md").stdout.splitlines()
    assert [line.split(" | ")[0] for line in lines if "100.0%" in line] == ["| f"]


def test_a_malformed_build_is_named(tmp_path):
    path = save(tmp_path / "a.json", [kernel("k", [1000], build="12x")])
    said = ktrace(tmp_path, "report", path, status=2).stderr
    assert "kernels[0].build: expected 8 hexadecimal digits" in said
