"""The benchmark's arithmetic."""

import random

import pytest
from ktrace_bench import stats, tools
from ktrace_bench.disturbance_cases import as_bare, near_bare, report_figures
from ktrace_bench.stats import Tally


def test_errors_of_opposite_sign_do_not_cancel_but_biases_do():
    truth = {"a": Tally(10, 600), "b": Tally(10, 400)}
    rows = stats.differences(truth, {"a": Tally(10, 650), "b": Tally(10, 330)})
    assert stats.error(rows) == pytest.approx(0.12)
    assert stats.bias_ns(rows) == pytest.approx(-1)
    assert [row.kernel for row in rows] == ["b", "a"]
    assert not stats.miscounted(rows)


def test_a_kernel_that_one_side_lacks_is_all_error_and_miscounted():
    truth = {"both": Tally(1, 800), "missed": Tally(2, 200)}
    rows = stats.differences(truth, {"both": Tally(1, 800), "invented": Tally(1, 100)})
    assert stats.error(rows) == pytest.approx(0.3)
    assert {row.kernel for row in stats.miscounted(rows)} == {"missed", "invented"}


def test_rows_of_one_symbol_are_joined_and_an_untimed_one_adds_no_time():
    def row(symbol, calls, total_ns, kind="kernel"):
        return {"symbol": symbol, "calls": calls, "total_ns": total_ns, "kind": kind,
                "timed": int(total_ns is not None)}

    report = {"kernels": [row("a", 1, 5), row("a", 2, None), row("whole", 1, 9, "graph")]}
    assert tools.tallies_of_report(report) == {"a": Tally(3, 5, timed=1)}


def test_cuptis_rows_add_up_without_ktraces_own_kernels(tmp_path):
    path = tmp_path / "truth.tsv"
    lines = ["kernel 2 0 30 10 0 a", "kernel 64 0 999 9 0 ktrace_stamp", "kernel 1 1 5 5 0 a",
             "operation 4 0 80 9 512 fill", "busy 70 100"]
    path.write_text("".join(line.replace(" ", "\t") + "\n" for line in lines))
    assert tools.read_cupti(path) == {"a": Tally(3, 35, timed=3)}
    assert tools.read_cupti(path, "operation") == {"fill": Tally(4, 80, timed=4, bytes=512)}
    assert tools.read_busy_ns(path) == 70


def test_a_rare_slow_block_counts_in_full():
    assert stats.slowdown([(1, 1)] * 99 + [(1, 2)]).value == pytest.approx(0.01)


@pytest.mark.parametrize("count", [4, 12, 100])
def test_the_interval_holds_the_true_slowdown_about_95_times_in_100(count):
    generator = random.Random(count)
    held = 0
    for _ in range(1000):
        paces = [generator.uniform(0.9, 1.1) for _ in range(count)]
        pairs = [(pace * generator.gauss(1, 0.02), pace * generator.gauss(1.01, 0.02))
                 for pace in paces]
        estimate = stats.slowdown(pairs)
        held += abs(estimate.value - 0.01) <= estimate.margin
    assert 930 <= held <= 970


@pytest.mark.parametrize("count, spread", [(4, 0.03), (4, 0.06), (16, 0.03)])
def test_the_interval_over_processes_holds_the_truth_about_95_times_in_100(count, spread):
    generator = random.Random(count)
    held = 0
    for _ in range(1000):
        bare = [generator.gauss(1, 0.03) for _ in range(count)]
        loaded = [1.25 * generator.gauss(1, spread) for _ in range(count)]
        estimate = stats.slowdown_between(bare, loaded)
        held += abs(estimate.value - 0.25) <= estimate.margin
    assert 930 <= held <= 975


def test_the_slowest_step_in_a_thousand_needs_a_thousand():
    assert stats.one_in_a_thousand(range(1, 1000)) is None
    assert stats.one_in_a_thousand(range(4000, 0, -1)) == 3996


def test_a_time_may_differ_by_three_percent_or_by_bares_own_spread():
    def allowed(*bares):
        return [us for us in range(200) if near_bare("us").holds(us + 0.5, bares)]

    assert allowed({"us": 100}) == list(range(97, 103))
    assert allowed({"us": 100, "us_low": 99, "us_high": 120}) == list(range(97, 120))
    assert allowed({"us": 100}, {"us": 50}) == list(range(48, 103))


def test_a_winner_must_be_bares_only_if_bare_always_has_the_same():
    holds = as_bare("winner").holds
    assert not holds("b", [{"winner": "a"}, {"winner": "a"}])
    assert holds("b", [{"winner": "a"}, {"winner": "c"}])


def test_two_builds_in_one_row_are_neither_of_them_right():
    def right(*rows):
        kernels = [
            {"kind": "kernel", "calls": calls, "timed": 1,
             "resources": {"registers": 8, "static_shared_bytes": shared}}
            for calls, shared in rows
        ]
        report = {"kernels": kernels, "operations": [], "host": {"added_ns": 0}, "notes": []}
        printed = {"build0": "5/8/512", "build1": "500/8/48000"}
        return report_figures(report, printed)["builds_right"]

    assert right((505, 512)) == 0
    assert right((5, 512), (500, 48000)) == 2


def test_each_side_goes_first_equally_often():
    assert sum(stats.balanced_coins(20, random.Random(1))) == 10
