"""The benchmark's arithmetic."""

import random

import pytest
from ktrace_bench import stats, tools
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
        return {"symbol": symbol, "calls": calls, "total_ns": total_ns, "kind": kind}

    report = {"kernels": [row("a", 1, 5), row("a", 2, None), row("whole", 1, 9, "graph")]}
    assert tools.tallies_of_report(report) == {"a": Tally(3, 5)}


def test_cuptis_rows_add_up_without_ktraces_own_kernel(tmp_path):
    path = tmp_path / "truth.tsv"
    path.write_text("2\t0\t30\t10\ta\n64\t0\t999\t9\tktrace_empty\n1\t1\t5\t5\ta\n")
    assert tools.read_cupti(path) == {"a": Tally(3, 35)}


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


def test_each_side_goes_first_equally_often():
    assert sum(stats.balanced_coins(20, random.Random(1))) == 10
