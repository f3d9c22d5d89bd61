"""Numbered scopes fold into one: live, in the tables of a stored report, and in merges."""

import json
import random
import re
import string
import uuid

import pytest
from playing import entries, paths, play, shader, task

import harness


def each(names, *inside, opens=("push",), closes="pop"):
    return [line for name in names for line in ((*opens, name), *(inside or [task("x")]), closes)]


def numbered(pattern, count, first=0):
    return [pattern.format(n) for n in range(first, first + count)]


def steps(count):
    return each(numbered("step {}", count), *each(["forward", "backward"]))


def ktrace(folder, *words):
    return harness.run([harness.KTRACE, *words], folder, profiled=False).stdout


def stored(folder, name, *lines, fold_above=0):
    play(folder, *lines, KTRACE_OUTPUT=name, KTRACE_FOLD_ABOVE=fold_above, KTRACE_QUIET=1)
    return folder / name


def test_50000_steps_fold_into_one_scope_and_a_report_as_small_as_that_of_500(tmp_path):
    sizes = {}
    for count in (500, 50000):
        run = play(tmp_path, *steps(count),
                   KTRACE_OUTPUT=f"{count}.json")
        report = harness.load_report(tmp_path / f"{count}.json")
        assert entries(report) == dict.fromkeys(["step N", "step N/forward", "step N/backward"],
                                                count)
        assert [scope.get("folded") for scope in report["scopes"]] == [None, True, None, None]
        assert [(tag["calls"], tag["total_ns"]) for tag in report["kernels"][0]["tags"]] == [
            (count, 10 * count)] * 2
        assert [note["code"] for note in report["notes"]] == ["scopes-folded"]
        sizes[count] = (run.folder / f"{count}.json").stat().st_size
    assert sizes[50000] <= 3 * sizes[500]


@pytest.mark.parametrize("limit, count, folds", [
    (None, 64, False), (None, 65, True), (3, 3, False), (3, 4, True), (0, 500, False)])
def test_scopes_fold_only_past_the_limit(tmp_path, limit, count, folds):
    names = numbered("step {}", count)
    run = play(tmp_path, *each(names * 2), KTRACE_FOLD_ABOVE=limit)
    assert paths(run) == {"x": {"step N": 2 * count} if folds else dict.fromkeys(names, 2)}
    assert ("scopes-folded" in run.notes) == folds


def test_layers_stay_apart_inside_steps_that_fold(tmp_path):
    layers = numbered("layer {}", 32)
    run = play(tmp_path, *each(numbered("step {}", 100), *each(layers)))
    assert paths(run) == {"x": {f"step N/{layer}": 100 for layer in layers}}


def test_children_that_become_siblings_fold_too(tmp_path):
    run = play(tmp_path, *(line for n in range(70) for line in each(
        [f"epoch {n}"], *each(numbered("step {}", 3, 3 * n)))))
    assert entries(run.report) == {"epoch N": 70, "epoch N/step N": 210}


DICE = random.Random(3)
SERIES = {
    "request N": [f"request {DICE.getrandbits(bits):x}" for bits in (4, 16, 32, 128) * 500],
    "job N done": [f"job {uuid.UUID(int=DICE.getrandbits(128))} done" for _ in range(2000)],
    "cmpl-N-N": [f"cmpl-{DICE.getrandbits(128):032X}-0" for _ in range(100)],
    "N": [hex(DICE.getrandbits(48)) for _ in range(100)] + numbered("{}", 100),
    "ProfilerStep#N": numbered("ProfilerStep#{}", 100),
    "fcN": numbered("fc{}", 100),
    "feed N": numbered("feed {}", 100),
    "load face N": numbered("load face {}", 100),
    "iteration N": numbered("iteration {:5d}", 100),
    "étape_N (rank N)": numbered("étape_{} (rank 0)", 100),
}


def test_numbers_and_ids_of_every_form_fold_and_other_names_do_not(tmp_path):
    others = ["request", "request queue", "add", "feed forward", "step 1"]
    run = play(tmp_path, *each(sum(SERIES.values(), others)))
    assert entries(run.report) == dict.fromkeys(others, 1) | {
        pattern: len(names) for pattern, names in SERIES.items()}


def test_names_that_differ_only_past_their_256th_byte_are_one_scope(tmp_path):
    run = play(tmp_path, *each(numbered("n" * 256 + "{}", 100)))
    assert entries(run.report) == {"n" * 256: 100}


def test_tags_fold_and_a_tag_is_entered_once_in_each_step(tmp_path):
    run = play(tmp_path, *each(numbered("item {}", 100), opens=["tag"], closes="tag t"),
               *each(numbered("step {}", 100), task("x"), task("x")))
    assert entries(run.report) == {"item N": 100, "step N": 100, "step N/t": 100}


def test_vulkan_labels_fold(tmp_path):
    shader(tmp_path, "a")
    run = play(tmp_path, "module 0 a.spv", "pipeline 0 0 main",
               *(("label", name, 0) for name in numbered("frame {}", 100)))
    assert list(paths(run).values()) == [{"frame N": 100}]
    assert entries(run.report) == {"frame N": 100}


def test_registered_strings_fold_before_their_table_is_full(tmp_path):
    def ranges(count, first):
        return each(numbered("step {}", count, first), opens=["nvtx-push", "registered"],
                    closes="nvtx-pop")

    run = play(tmp_path, *ranges(10, 0), "disable", *ranges(132000, 10), "enable",
               *ranges(10, 200000), "nvtx-push registered last", task("y"))
    assert paths(run) == {"x": {"step N": 20}, "y": {"last": 1}}


def test_a_folded_scope_counts_only_what_was_opened_since_a_reset(tmp_path):
    run = play(tmp_path, *steps(100), ("push", "step 100"), "reset", task("x"), "pop", *steps(9))
    assert entries(run.report) == {"step N": 10, "step N/forward": 9, "step N/backward": 9}


def test_large_steps_fold_before_they_fill_the_table(tmp_path):
    letters = "ghijklmnopqrs"
    inside = [line for a in letters for b in letters for c in letters
              for line in (f"push {a}{b}{c}", "pop")]
    run = play(tmp_path, *each(numbered("step {}", 66), *inside, task("x")))
    assert set(entries(run.report).values()) == {66}
    assert paths(run) == {"x": {"step N": 66}}
    assert list(run.notes) == ["scopes-folded"]


def operators(rounds):
    sizes = ", sizes = [" + "[4, 1024], " * 40 + "[]], input_op_ids = [(0,-1)]"
    return [line for n in range(rounds) for line in (
        *each([f"aten::linear, seq = {n}, op_id = {3 * n + 1}{sizes}"],
              *each([f"aten::mm, op_id = {3 * n + 2}{sizes[:30 + n]}"])),
        *each([f"MmBackward0, seq = {n}, op_id = {3 * n + 3}"]))]


@pytest.mark.parametrize("rounds", [1, 200])
def test_each_of_pytorchs_operators_is_one_scope(tmp_path, rounds):
    run = play(tmp_path, *operators(rounds), ("push", "decode, seq = 128"))
    assert entries(run.report) == {"decode, seq = 128": 1} | dict.fromkeys(
        ["aten::linear", "aten::linear/aten::mm", "MmBackward0"], rounds)
    assert run.notes == {}


@pytest.mark.skipif(bool(harness.RUNTIME), reason="a sanitizer holds memory of its own")
def test_memory_stays_flat_over_numbered_steps(tmp_path):
    run = play(tmp_path, *steps(500), "write a.json", "status VmRSS", *steps(50000), "write a.json",
               "status VmRSS", KTRACE_INTERVAL=0)
    # The script is read as a whole at the start.
    before_kib, after_kib = map(int, re.findall(r"(\d+) kB", run.stdout))
    assert after_kib - before_kib < 1024


def test_64_threads_that_serve_130000_requests_count_them_all_in_little_memory(tmp_path):
    requests = 5000 if harness.RUNTIME else 130000
    run = play(tmp_path, "launch", f"server {requests}", "write a.json", "status VmHWM",
               LD_LIBRARY_PATH=harness.BUILD / "tests" / "cuda" / "driver", KTRACE_INTERVAL="100ms",
               KTRACE_BUDGET="1%")
    assert entries(run.report) == {"request N": requests, "request N/decode": requests}
    assert paths(run) == {"kernel": {"": 1, "request N/decode": requests}}
    # A sanitizer holds memory of its own.
    assert harness.RUNTIME or int(re.search(r"(\d+) kB", run.stdout)[1]) < 100 * 1024


def test_a_series_folds_into_a_scope_that_other_threads_are_entering(tmp_path):
    run = play(tmp_path, "crowd-of-steps 650")
    expected = {f"{letter} step N": 200 for letter in string.ascii_lowercase}
    assert entries(run.report) == expected
    assert paths(run) == {"task": expected}


def test_a_stored_report_folds_in_every_format_but_json(tmp_path):
    path = stored(tmp_path, "whole.json", *operators(2), *steps(100))
    for words in (["-f", "csv", "-g", "scope"], ["-f", "txt", "-g", "scope", "--full"],
                  ["-f", "folded"], ["-f", "md", "-g", "scope", "-n", "300"], ["-f", "html"]):
        text = ktrace(tmp_path, "report", path, *words)
        assert "step N" in text and "aten::mm" in text
        assert not re.search("step.17", text) and "op_id" not in text
        assert re.search("step.17", ktrace(tmp_path, "report", path, *words, "--fold-above", "100"))
    assert "op_id" in ktrace(tmp_path, "report", path, "-f", "folded", "--fold-above", "0")
    ktrace(tmp_path, "report", path, "-o", "first.txt", "-o", "again.json")
    assert json.loads((tmp_path / "again.json").read_text()) == json.loads(path.read_text())


@pytest.mark.parametrize("command", ["merge", "report"])
@pytest.mark.parametrize("counts, flags, folds", [
    ((30, 34), [], False), ((30, 35), [], True), ((65, 1), [], True), ((1, 65), [], True),
    ((30, 35), ["--fold-above", "0"], False)])
def test_a_merge_folds_what_its_inputs_have_between_them(tmp_path, command, counts, flags, folds):
    names = [numbered("request {}", count, 1000 * at) for at, count in enumerate(counts)]
    inputs = [stored(tmp_path, f"{at}.json", *each(part), fold_above=64)
              for at, part in enumerate(names)]
    ktrace(tmp_path, command, *inputs, *flags, "-o", "sum.json")
    assert entries(harness.load_report(tmp_path / "sum.json")) == (
        {"request N": sum(counts)} if folds else dict.fromkeys(sum(names, []), 1))


@pytest.mark.parametrize("seed", range(8))
def test_folding_live_and_folding_a_stored_report_agree(tmp_path, seed):
    dice, lines = random.Random(seed), []
    for _ in range(3000):
        name = dice.choice(["step {}", "layer {}", "op, op_id = {}", "step N", "load face {}"])
        push = ("push", name.format(dice.randrange(dice.choice([2, 3, 6]))))
        lines.append(dice.choice([push, push, "pop", "pop", "pop", task("x"), task("y")]))
    live = play(tmp_path, *lines, KTRACE_FOLD_ABOVE=3)
    ktrace(tmp_path, "merge", stored(tmp_path, "whole.json", *lines), "--fold-above", "3",
           "-o", "later/ktrace-1.json")
    later = harness.Run(0, "", "", tmp_path / "later")
    assert "scopes-folded" in live.notes
    assert entries(live.report) == entries(later.report)
    assert paths(live) == paths(later)
    assert sum(entries(live.report).values()) == sum(line[0] == "push" for line in lines)
