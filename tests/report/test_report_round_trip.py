"""Whatever ktrace writes, it reads: after any calls of the API, at its limits, and in merges."""

import itertools
import json
import random
from collections import Counter
from pathlib import Path

import harness
import pytest
from annotate.playing import play

TEN_YEARS_NS = 3653 * 86400 * 10**9
NAMES = ["a", "b", "-", "", "step 7", "<other>", "<untagged>", '"\\{[,', "核", "x" * 40000]
DURATIONS = [0, 1, 1000, 12345, 10**12, TEN_YEARS_NS, TEN_YEARS_NS, 2**62, 2**63 - 1, -5]
AMOUNTS = ["0", "1", "3.5", "0x1p-1074", "1e-300", "1e100", "1e101", "1.7e308", "-1", "-0.0", "nan",
           "inf", "-inf"]
FORMATS = ["txt", "csv", "md", "prom", "folded", "trace.json", "html"]


def ktrace(folder, *words):
    return harness.run([harness.KTRACE, *words], folder, profiled=False, timeout=600)


def refuse_constant(word):
    pytest.fail(f"{word} is not JSON")


def opened(path):
    """The report as ktrace reads it back. Its parts must add up."""
    ktrace(path.parent, "report", path, "-o", "again.json")
    report = json.loads((path.parent / "again.json").read_text(encoding="utf-8"),
                        parse_constant=refuse_constant)
    for row in report["kernels"]:
        for parts in (row["shapes"], row["sites"], row["tags"]):
            assert sum(part["calls"] for part in parts) == row["calls"]
            assert sum(part["total_ns"] or 0 for part in parts) == pytest.approx(
                row["total_ns"] or 0, rel=1e-12)
    return report


def sums(report):
    return Counter({key: sum(row[key] for row in report["kernels"])
                    for key in ("calls", "timed", "lost")})


def random_script(rng):
    """The lines, and what the report should then hold."""
    lines, expected, enabled = [], Counter(), True

    for _ in range(150):
        thread = rng.choice([(), (), ("@1",), ("@2",)])
        work = rng.choice([(), (*rng.choices(AMOUNTS, k=4), rng.randint(-1, 4))])
        (action,) = rng.choices(
            ["record", "timer", "push", "pop", "tag", "peak", "frame", "work", "switch", "reset"],
            [30, 4, 8, 6, 3, 3, 3, 2, 2, 1])
        if action == "record":
            ns, times = rng.choice(DURATIONS), rng.choice([1, 1, 40])
            name = rng.choice(NAMES if times == 1 else NAMES[:2])
            lines += [(*thread, "record", name, rng.choice(NAMES[:4]), ns, *work)] * times
            outcome = "timed" if 0 <= ns <= TEN_YEARS_NS else "lost"
            expected.update({"calls": times * enabled, outcome: times * enabled})
        elif action == "timer":
            lines += [("start",), (*thread, "stop", rng.choice(NAMES), *work)]
            expected.update({"calls": int(enabled), "timed": int(enabled)})
        elif action == "switch":
            enabled = not enabled
            lines.append(("enable" if enabled else "disable",))
        else:
            words = {"push": [rng.choice(NAMES)], "tag": [rng.choice(NAMES)], "work": work,
                     "peak": [rng.randint(0, 2), *rng.choices(AMOUNTS, k=2)]}
            lines.append((*thread, action, *words.get(action, [])))
            if action == "reset":
                expected.clear()
    return [*lines, "enable", "record last - 1"], expected + Counter(calls=1, timed=1)


@pytest.mark.parametrize("seed", range(12))
def test_random_calls_resets_and_merges_give_reports_that_open_and_add_up(seed, tmp_path):
    rng = random.Random(seed)
    reports = {}

    for index in range(2):
        lines, expected = random_script(rng)
        path = tmp_path / f"run{index}.json"
        play(tmp_path, *lines, KTRACE_OUTPUT=path, KTRACE_TIMELINE=rng.choice([0, 5, 1000]))
        report = opened(path)
        assert sums(report) == expected
        assert bool(expected["lost"]) == any(n["code"] == "bad-duration" for n in report["notes"])
        reports[path] = expected

    for index in range(3):
        inputs = rng.sample(sorted(reports), 2)
        path = tmp_path / f"merge{index}.json"
        ktrace(tmp_path, "merge", *inputs, "-o", path)
        reports[path] = reports[inputs[0]] + reports[inputs[1]]
        assert sums(opened(path)) == reports[path]
    ktrace(tmp_path, "report", path, "-o", ",".join(f"last.{ending}" for ending in FORMATS))


def words(count, first=""):
    """Scope names with nothing in them that looks like a number or an id."""
    letters = itertools.product("ghijklmnopqrstuvwxyz", repeat=4)
    return [first + "".join(word) for word in itertools.islice(letters, count)]


def test_a_run_with_100000_scopes_and_work_at_two_levels_opens(tmp_path):
    lines = [line for name in words(100000) for line in (
        f"push {name}", "record k - 5 1 1 1 1 1", "record k - 5 1 1 1 1 2", "pop")]
    play(tmp_path, *lines, KTRACE_OUTPUT="run.json", KTRACE_INTERVAL=0)
    assert "200,000" in ktrace(tmp_path, "report", "run.json").stdout


def test_a_merge_of_four_runs_with_60000_scopes_each_opens(tmp_path):
    for run in "wxyz":
        lines = [line for name in words(60000, run) for line in (f"tag {name}", "record k - 5")]
        play(tmp_path, *lines, KTRACE_OUTPUT=f"{run}.json", KTRACE_INTERVAL=0)
    ktrace(tmp_path, "merge", *(f"{run}.json" for run in "wxyz"), "-o", "merged.json")
    assert "240,000" in ktrace(tmp_path, "report", "merged.json").stdout


def test_a_gpu_peak_of_any_size_is_read_back(tmp_path):
    harness.run([harness.BUILD / "examples/vulkan/edges"], tmp_path, KTRACE_OUTPUT="run.json",
                KTRACE_PEAK_GFLOPS="1e300")
    assert opened(tmp_path / "run.json")["devices"][0]["peak_gflops"] == 1e300


def test_a_stored_report_whose_total_is_past_63_bits_opens(tmp_path):
    """What ktrace 0.1 wrote for two durations of (uint64_t)-5."""
    stored = (Path(__file__).parent / "samples/format1-centuries.json").read_text()
    (tmp_path / "stored.json").write_text(stored)
    assert opened(tmp_path / "stored.json")["kernels"][0]["total_ns"] == pytest.approx(2**63)
