"""Pairing, naming the sides, and the forms of a diff."""

import json

import harness
import pytest
from cli_samples import Terminal, kernel, ktrace, save, untimed


def steady(name, ns, calls=100, width=1, **fields):
    return kernel(name, {width: [ns] * calls}, **fields)


def diff_of(folder, before, after, **process):
    save(folder / "a.json", before, **process)
    save(folder / "b.json", after, **process)
    return json.loads(ktrace(folder, "diff", "a.json", "b.json", "-f", "json").stdout)


def pairs(folder, before, after):
    return {(row["former_name"], row["name"], row["verdict"])
            for row in diff_of(folder, before, after)["kernels"]}


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "a.json", [steady("gemm", 1e5), steady("norm", 2e4), steady("old", 1e4),
                               steady("copy", 1e4), untimed("hidden", 5)])
    save(tmp_path / "b.json", [steady("gemm", 1.2e5), steady("norm", 1e4, weight=2),
                               steady("fresh", 1e4), steady("copy", 1e4), untimed("hidden", 5)])
    return tmp_path


def test_the_table_has_every_verdict_in_order(folder):
    text = ktrace(folder, "diff", "a.json", "b.json", "--fail-above", "5%", status=1).stdout
    lines = text[text.index("\nVerdict"):].splitlines()[2:8]
    assert [line.split() for line in lines] == [line.split() for line in [
        "FAIL     +20.0% 5.1%  100 us  120 us        100  +2.00 ms 75.0% gemm",
        "faster   -50.0% 3.6% 20.0 us 10.0 us 100 -> 200    ~+0 ns 14.3% norm",
        "new           -    -       - 10.0 us        100  +1.00 ms  6.2% fresh",
        "vanished      -    - 10.0 us       -        100  -1.00 ms  7.1% old",
        "same      +0.0% 4.6% 10.0 us 10.0 us        100     +0 ns  7.1% copy",
        "untimed       -    -       -       -          5         -  0.0% hidden",
    ]]
    assert text.endswith("FAIL: 1 kernel with 1% of the time or more slowed down by over 5%.\n")


def test_with_no_limit_nothing_fails(folder):
    assert "FAIL" not in ktrace(folder, "diff", "a.json", "b.json").stdout


def test_every_form_is_written_even_when_the_gate_fails(folder):
    outputs = [word for form in ("txt", "MD", "json", "html") for word in ("-o", f"out/d.{form}")]
    run = ktrace(folder, "diff", "a.json", "b.json", "--fail-above=10%", *outputs, status=1)
    assert (folder / "out/d.txt").read_text() == run.stdout
    assert "| gemm | **FAIL** | **+20.0%** |" in (folder / "out/d.MD").read_text()
    assert json.loads((folder / "out/d.json").read_text())["failures"] == 1
    assert "gemm" in (folder / "out/d.html").read_text()


@pytest.mark.parametrize("limit", ["15%", "15", " 15 % ", "1.5e1%"])
def test_a_limit_is_read_as_people_type_it(folder, limit):
    run = ktrace(folder, "diff", "a.json", "b.json", "--fail-above", limit, "-fjson", status=1)
    assert json.loads(run.stdout)["fail_above"] == 0.15


@pytest.mark.parametrize("limit", ["0.05", "-5%", "five", "5%%", "nan", ""])
def test_a_doubtful_limit_is_refused(folder, limit):
    run = ktrace(folder, "diff", "a.json", "b.json", "--fail-above", limit, status=2)
    assert "--fail-above" in run.stderr and "expected a percentage" in run.stderr


@pytest.mark.parametrize("words", [
    ["old", "new/"],
    ["old/*.json", "new/?.json"],
    ["old/0.json, old/1.json", "new/0.json,new/1.json,new/2.json"],
    ["old/0.json", "old/1.json", "./old/1.json", "--vs", "new/0.json", "new/1.json", "new/2.json"],
])
def test_a_side_may_be_several_runs(tmp_path, words):
    for side, count in ("old", 2), ("new", 3):
        for i in range(count):
            save(tmp_path / side / f"{i}.json", [steady("k", 1e4)])
    diff = json.loads(ktrace(tmp_path, "diff", "-f", "json", *words).stdout)
    assert (diff["before"]["runs"], diff["after"]["runs"]) == (2, 3)
    assert diff["before"]["gpu_ns"] == diff["after"]["gpu_ns"] == 1e6
    assert diff["kernels"][0]["after"]["calls"] == 100


@pytest.mark.parametrize("words, message", [
    (["a.json"], "from before and from after"),
    (["a.json", "b.json", "--vs"], "from before and from after"),
    (["a.json", "b.json", "a.json"], "put --vs between"),
    (["a.json", "c.json"], "c.json: No such file"),
    (["a.json", "c*.json"], "c*.json: no file matches"),
    (["a.json", "b.json", "-o", "d.csv"], "d.csv: a diff is"),
    (["a.json", "b.json", "-o", "b.json"], "b.json: it is also an input"),
    (["a.json", "b.json", "-o", "a.json/d.md"], "a.json/d.md: Not a directory"),
])
def test_a_mistake_exits_2_and_is_named(folder, words, message):
    assert message in ktrace(folder, "diff", *words, status=2).stderr


def test_a_gate_with_nothing_to_compare_does_not_pass(tmp_path):
    diff_of(tmp_path, [steady("one", 1e4)], [steady("other", 1e4)])
    run = ktrace(tmp_path, "diff", "a.json", "b.json", "--fail-above", "5%", status=2)
    assert "no kernel is timed in both a.json and b.json" in run.stderr
    assert "PASS" not in run.stdout


def test_a_shader_pairs_by_name_when_its_id_changed(tmp_path):
    assert pairs(tmp_path, [steady("blur", 1e4, id="11")], [steady("blur", 2e4, id="22")]) == {
        (None, "blur", "slower")}


def test_a_renamed_kernel_pairs_by_its_id(tmp_path):
    assert pairs(tmp_path, [steady("main", 1e4, id="11")], [steady("blur", 1e4, id="11")]) == {
        ("main", "blur", "same")}


def test_shaders_named_by_a_changed_hash_pair_by_their_launches(tmp_path):
    before = [steady("main #0badf00d", 1e4, width=8), steady("main #12345678", 2e4, width=9),
              steady("main #aaaa1111", 3e4, calls=50, width=9), steady("main #cccc3333", 9e4)]
    after = [steady("main #deadbeef", 9e4, width=8), steady("main #87654321", 2e4, width=9),
             steady("main #bbbb2222", 1e4, calls=50, width=9), steady("main #cccc3333", 9e4)]
    assert pairs(tmp_path, before, after) == {
        ("main #0badf00d", "main #deadbeef", "slower"), (None, "main #cccc3333", "same"),
        ("main #aaaa1111", "main #bbbb2222", "faster"),
        ("main #12345678", "main #87654321", "same")}
    assert "was  main #0badf00d" in ktrace(tmp_path, "diff", "a.json", "b.json").stdout
    assert ", was main" in ktrace(tmp_path, "diff", "a.json", "b.json", "-f", "md").stdout


def test_a_shader_with_a_new_local_size_pairs_if_it_runs_as_often(tmp_path):
    before = [steady("main #0badf00d 64x1x1", 1e4), steady("main #11112222 8x8x1", 1e4, calls=7)]
    after = [steady("main #deadbeef 32x1x1", 2e4), steady("main #33334444 4x4x1", 1e4, calls=9)]
    assert pairs(tmp_path, before, after) == {
        ("main #0badf00d 64x1x1", "main #deadbeef 32x1x1", "slower"),
        (None, "main #11112222 8x8x1", "vanished"), (None, "main #33334444 4x4x1", "new")}


def test_namesakes_in_anonymous_namespaces_pair_by_their_files(tmp_path):
    def side(hash_, a_ns, b_ns):
        return [steady("(anonymous namespace)::step()", ns,
                       symbol=f"_ZN36_GLOBAL__N__{hash_}_4_{file}_cu_{hash_[::-1]}4stepEv")
                for file, ns in (("x", a_ns), ("y", b_ns))]

    rows = diff_of(tmp_path, side("1a2b3c4d", 1e4, 2e4), side("90817263", 4e4, 2e4))["kernels"]
    assert [row["change"] for row in rows] == [3, 0]


def test_namesakes_that_nothing_tells_apart_pair_in_order_of_time(tmp_path):
    rows = diff_of(tmp_path, [steady("k", 1e4, id="a"), steady("k", 5e4, id="b")],
                   [steady("k", 1e5, id="c"), steady("k", 1e4, id="d")])["kernels"]
    assert [row["change"] for row in rows] == [1, 0]


def test_other_template_arguments_make_another_kernel(tmp_path):
    assert pairs(tmp_path, [steady("fill<16777216>", 1e4)], [steady("fill<33554432>", 2e4)]) == {
        (None, "fill<16777216>", "vanished"), (None, "fill<33554432>", "new")}


def test_a_kernel_is_one_row_on_whichever_devices_it_ran(tmp_path):
    diff = diff_of(tmp_path, [steady("k", 1e4), steady("k", 1e4, device=1)],
                   [steady("k", 1e4, calls=200, device=1)], devices=["GPU", "GPU"])
    assert [(row["verdict"], row["before"]["calls"]) for row in diff["kernels"]] == [("same", 200)]


def test_what_weakens_the_comparison_is_noted(tmp_path):
    save(tmp_path / "a.json", [steady("k", 1e4, calls=1)], devices=["Old GPU"], finished=False)
    save(tmp_path / "b.json", [steady("k", 1.2e4, calls=1)], devices=["New GPU"])
    run = ktrace(tmp_path, "diff", "a.json", "b.json", "--fail-above", "5%", "-f", "json")
    assert {note["code"] for note in json.loads(run.stdout)["notes"]} == {
        "diff-undecided", "diff-devices", "diff-unfinished", "diff-single-runs", "diff-per-run"}


def test_top_never_hides_a_failure(tmp_path):
    diff_of(tmp_path, [steady(f"{kind}{i}", 1e4) for kind in "xy" for i in range(5)],
            [steady(f"{kind}{i}", ns) for kind, ns in (("x", 2e4), ("y", 1e4)) for i in range(5)])
    text = ktrace(tmp_path, "diff", "a.json", "b.json", "--fail-above=5", "-n2", status=1).stdout
    assert (text.count("\nFAIL "), text.count("\nsame ")) == (5, 2)
    assert "Not shown: 3." in text


def test_names_stay_text_and_fit_the_page(tmp_path):
    names = ["a|b\n\x1b[2J%n</script>", *("f<" + "T, " * 2000 + f"{end}>" for end in ("x", "y"))]
    diff = diff_of(tmp_path, *[[steady(name, 1e4) for name in names]] * 2)
    assert {row["name"] for row in diff["kernels"]} == set(names)
    text = ktrace(tmp_path, "diff", "a.json", "b.json", "-o", "d.md").stdout
    assert "\x1b" not in text and max(map(len, text.splitlines())) <= 120
    assert len({line for line in text.splitlines() if line.startswith("same")}) == 3
    table = (tmp_path / "d.md").read_text().partition("\n| Kernel |")[2]
    rows = [line for line in table.splitlines() if line.startswith("|")]
    assert [row.replace("\\|", "").count("|") for row in rows] == [10] * 4


@pytest.mark.parametrize("environment, coloured", [
    ({}, True), ({"NO_COLOR": "1"}, False), ({"NO_COLOR": ""}, True), ({"TERM": "dumb"}, False)])
def test_a_terminal_gets_colour_unless_it_declines(folder, environment, coloured):
    command = [harness.KTRACE, "diff", "a.json", "b.json", "-o", "d.txt"]
    with Terminal(command, folder, **environment) as terminal:
        assert terminal.finish() == 0
        assert ("\x1b[" in terminal.output) == coloured
    assert "\x1b" not in (folder / "d.txt").read_text()
