"""The table of kernels, and what opens under a row."""

import re

import pytest
from selenium.webdriver import Keys

from page_builds import plain_only
from page_samples import CPU, GPU, from_sites, kernel, report, shape, steady, tree

pytestmark = plain_only

THREE = report(
    steady("blur", 2_000, calls=150),
    steady("Scale", 600_000, calls=1),
    steady("add", 10_000, calls=10),
)


def names(page):
    return page.column("Kernels", "Kernel")


def test_kernels_come_largest_first_with_their_figures(page):
    page.show(THREE)
    assert names(page) == ["Scale", "blur", "add"]
    assert page.rows("Kernels")[1] == {
        "Kernel": "blur", "Share": "30.0%", "Total": "300 µs", "Calls": "150", "Mean": "2.00 µs",
        "Min": "2.00 µs", "p50": "2.00 µs", "p99": "2.00 µs", "Max": "2.00 µs",
    }
    widths = [bar.size["width"] for bar in page.all(".fill")]
    assert widths == pytest.approx([widths[0], widths[0] / 2, widths[0] / 6], abs=1)


def test_a_duration_has_three_digits_in_the_unit_that_suits_it(page):
    expected = {
        12_345_000_000_000: "12,345 s", 1_500_000_000: "1.50 s", 999_600: "1.00 ms",
        99_960: "100 µs", 1_000: "1.00 µs", 999: "999 ns", 0: "0 ns",
    }
    page.show(report(*(steady(f"k{ns}", ns, calls=1) for ns in expected)))
    assert page.column("Kernels", "Total") == list(expected.values())


def test_a_heading_sorts_by_its_column_and_again_reverses(page):
    page.show(THREE)
    page.click("th button", "Calls")
    assert names(page) == ["blur", "add", "Scale"]
    page.click("th button", "Calls")
    assert names(page) == ["Scale", "add", "blur"]
    assert page.texts("th[aria-sort=ascending]") == ["Calls"]
    page.click("th button", "Kernel")
    assert names(page) == ["add", "blur", "Scale"]


def test_a_kernel_with_no_reading_shows_no_time_and_sorts_last_both_ways(page):
    page.show(report(kernel("untimed", shape([], calls=7)), *THREE["kernels"]))
    for _ in range(2):
        page.click("th button", "Mean")
        last = page.rows("Kernels")[-1]
        assert (last["Kernel"], last["Calls"], last["Total"]) == ("untimed", "7", "–")
    page.press("/", "untimed")
    assert page.texts(".status") == ["1 of 4 kernels: not timed"]


@pytest.mark.parametrize("typed, kept, status", [
    ("  SCALE ", ["Scale"], "1 of 3 kernels: 600 µs, 60.0%"),
    ("-scale", ["blur", "add"], "2 of 3 kernels: 400 µs, 40.0%"),
    ("r b", ["blur"], "1 of 3 kernels: 300 µs, 30.0%"),
    ("(.*", [], "0 of 3 kernels: 0 ns, 0.0%"),
])
def test_search_keeps_the_rows_with_every_word_and_adds_them_up(page, typed, kept, status):
    page.show(THREE)
    page.press("/", typed)
    assert (names(page), page.texts(".status")) == (kept, [f"{status} of all GPU time"])
    assert page.texts(".empty") == ([] if kept else ["Nothing matches."])


def test_a_long_table_draws_a_part_and_searches_and_sorts_the_whole(page):
    page.show(report(*(steady(f"kernel_{index}_", 1000 + index, 1) for index in range(250))))
    assert len(names(page)) == 100
    page.click(".more", "Show more (150 left)")
    assert (len(names(page)), page.focused) == (200, "kernel_149_")
    page.click("th button", "Total")
    assert names(page)[0] == "kernel_0_"
    page.press("/", "_249_")
    assert (names(page), page.all(".more")) == (["kernel_249_"], [])


def test_long_names_are_short_and_distinct_and_whole_when_opened(page):
    long_names = [f"void gemm<{'Tile<64, 64>, ' * 420}{end}>(float*)" for end in ("Relu", "Gelu")]
    page.show(report(steady(long_names[0], 2000), steady(long_names[1], 1000)))
    assert len(set(names(page))) == 2 and all(len(name) < 70 for name in names(page))
    page.all(".opener")[1].click()
    assert page.texts(".full-name") == [long_names[1]]


def test_an_estimated_total_is_marked_and_has_its_interval(page):
    sampled = {**shape([1000] * 10, calls=1000), "total_variance": 10_000**2}
    page.show(report(kernel("sampled", sampled), steady("exact", 1000)))
    totals = [(row["Total"], row["±"]) for row in page.rows("Kernels")]
    assert totals == [("≈ 1.00 ms", "2.0%"), ("10.0 µs", "–")]
    assert re.search("≈ is estimated.* ± is half the width", page.texts(".marks")[0])
    page.click(".opener", "sampled")
    assert page.facts(".detail")["Total, 95% interval"] == "≈ 1.00 ms ± 19.6 µs"
    page.click("[role=tab]", "Overview")
    assert "GPU time ≈ 1.01 ms ± 19.6 µs" in page.texts(".cards > div")


def test_a_kernel_whose_time_is_in_another_row_says_so(page):
    inside = kernel("add", shape([], calls=5, grouped=5, flags=["grouped"]), grouped=5)
    page.show(report(steady("step", 1000, kind="graph"), inside))
    assert names(page) == ["step whole graph", "add timed in a group"]


def test_devices_can_be_shown_one_at_a_time_and_cpu_tasks_are_apart(page):
    rows = [steady("add", 2000), steady("add", 1000, device=1)]
    task = steady("parse", 9000, api="cpu", device=2, backend="avx2")
    page.show(report(*rows, task, devices=[GPU, GPU, CPU]))
    assert names(page) == ["add cuda 0", "add cuda 1"]
    page.all("select")[0].send_keys(Keys.END)
    assert names(page) == ["add cuda 1"]
    page.click("[role=tab]", "CPU tasks")
    assert page.column("CPU tasks", "Task") == ["parse avx2"]
    assert page.texts(".status") == ["1 task: 90.0 µs, 100.0% of all CPU time"]


def test_an_opened_row_has_its_shapes_tags_and_resources(page):
    row = kernel(
        "gemm",
        shape([3000] * 2, grid=[64, 8, 1], shared_bytes=49152, occupancy=0.5),
        shape([1000] * 1, grid=[4, 1, 1]),
        shape([500] * 1, grid=[0, 0, 0], flags=["indirect"]),
        resources={"registers": 96, "static_shared_bytes": 2048, "local_bytes": 16},
    )
    page.show(report(from_sites(row, {"scope": 1}, {"scope": 0}), scopes=tree(("forward", 0))))
    page.click(".opener", "gemm")
    assert page.rows("Shapes")[0] == {
        "Shape": "grid 64 × 8, block 128", "Share": "80.0%", "Total": "6.00 µs", "Calls": "2",
        "Mean": "3.00 µs", "Threads": "65,536", "Shared": "48.0 KiB", "Occupancy": "50.0%",
    }
    assert page.column("Shapes", "Shape")[1:] == [
        "grid 4, block 128 too small to fill the GPU", "block 128 indirect"]
    assert sorted(page.column("Tags", "Tag")) == ["<untagged>", "forward"]
    facts = page.facts(".detail")
    assert (facts["Registers per thread"], facts["Static shared"]) == ("96", "2.00 KiB")


@pytest.mark.parametrize("timed", [3, 600])
@pytest.mark.parametrize("fast, slow", [(0, 3), (4_000, 4_400), (1_000, 3 * 10**9)])
def test_the_histogram_holds_every_call_of_every_shape_in_its_place(page, fast, slow, timed):
    page.show(report(kernel("k", shape([fast] * timed, 900), shape([slow], grid=[9, 1, 1]))))
    page.click(".opener", "k")
    weights = [point["y"] for point in page.chart()[0]["data"]]
    middle = len(weights) // 2
    assert (sum(weights[:middle]), sum(weights[middle:])) == pytest.approx((900, 1))


def test_the_keyboard_alone_reaches_and_opens_a_row(page):
    page.show(THREE)
    page.press("/", Keys.TAB * (1 + len(page.all("th"))))
    assert page.focused == "Scale"
    page.press(Keys.END, Keys.ARROW_UP, Keys.ENTER)
    assert page.texts("[aria-expanded=true]") == page.texts(".full-name") == ["blur"]
    page.press(Keys.SPACE)
    assert page.all(".detail") == []


def test_a_first_call_that_compiled_is_shown_apart(page):
    page.show(report(kernel("blur", shape([1000] * 10, compile_ns=5_000_000))))
    row = page.rows("Kernels")[0]
    assert (row["Total"], row["Compiling"]) == ("10.0 µs", "5.00 ms")
    page.click("[role=tab]", "Overview")
    assert page.facts(".cards").items() >= {"GPU time": "10.0 µs", "Compiling": "5.00 ms"}.items()


def test_a_filtered_page_names_its_filter_and_has_shares_of_the_whole_run(page):
    page.show(THREE, flags=["--filter", "^(blur|add)"])
    assert page.column("Kernels", "Share") == ["30.0%", "10.0%"]
    assert re.search(r"\^\(blur\|add\).*Shares are of the whole run", page.texts(".banner")[0])
    page.click("[role=tab]", "Groups")
    assert page.texts(".status") == ["2 categories: 400 µs, 40.0% of all GPU time"]
    for title, selector in [("Overview", ".cards"), ("Run", "#run-panel")]:
        page.click("[role=tab]", title)
        assert page.facts(selector)["GPU time, in the rows kept"] == "400 µs"


def test_a_report_stored_with_a_filter_never_claims_shares_of_the_whole_run(page):
    page.ktrace("report", page.store("all.json", THREE), "--filter", "blur|add", "-o", "some.json")
    page.ktrace("report", "some.json", "--filter", "blur", "-o", "page.html")
    page.load("kernels")
    assert page.column("Kernels", "Share") == ["75.0%"]
    assert page.texts(".banner")[0].endswith("of the rows that the report was stored with.")


def test_a_filter_that_leaves_nothing_is_not_called_an_empty_run(page):
    page.show(THREE, "", ["--filter", "none"])
    assert page.texts("section") == [
        "The filter leaves no rows Kernels that --filter none leaves out: 3."]


def test_a_row_that_includes_waiting_says_so(page):
    queued = steady("queued", 140_000, calls=10)
    queued["shapes"][0]["crowded_ns"] = 1_400_000
    page.show(report(queued, steady("alone", 2_000, calls=1)))
    assert page.texts(".badge").count("includes waiting") == 1
    page.click(".opener", "queued")
    assert any("waiting for room on the GPU" in text for text in page.texts(".banner"))
    page.click("[role=tab]", "Overview")
    assert page.texts(".bars .badge") == ["includes waiting"]
    page.ktrace("diff", "in.json", "in.json", "-o", "page.html")
    page.browser.refresh()
    assert page.texts(".badge").count("includes waiting") == 1
