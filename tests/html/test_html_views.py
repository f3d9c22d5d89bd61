"""The flame graphs, the roofline, and the views of a run and of a merge."""

import re

import pytest
from selenium.webdriver import Keys

from page_builds import plain_only
from page_samples import GPU, from_sites, report, stats, steady, tree

pytestmark = plain_only

NESTED = tree(("step", 0), ("forward", 1), ("backward", 1))


def under(field):
    """gemm takes 300 us in each of forward and backward, add 200 in backward, copy 200 outside."""
    return report(
        from_sites(steady("gemm", 60_000), {field: 2}, {field: 3}),
        from_sites(steady("add", 20_000), {field: 3}),
        steady("copy", 20_000),
        **{f"{field}s": NESTED},
    )


def flame(page):
    """Each box as (depth, left, width, name), in percent of the graph's width."""
    boxes = page.script("""
        const whole = document.querySelector(".flame").offsetWidth / 100;
        return arguments[0].map((box) => [
            box.offsetTop / box.offsetHeight,
            Math.round(box.offsetLeft / whole),
            Math.round(box.offsetWidth / whole),
            box.innerText,
        ]);
    """, page.all(".flame button"))
    return sorted(map(tuple, boxes))


@pytest.mark.parametrize("field", ["scope", "stack"])
def test_the_flame_graph_nests_boxes_as_wide_as_their_time(page, field):
    page.show(under(field), f"{field}s")
    assert flame(page) == [
        (0, 0, 100, "all"),
        (1, 0, 80, "step"), (1, 80, 20, "copy"),
        (2, 0, 50, "backward"), (2, 50, 30, "forward"),
        (3, 0, 30, "gemm"), (3, 30, 20, "add"), (3, 50, 30, "gemm"),
    ]


def test_the_flame_graph_zooms_by_click_and_by_keyboard(page):
    page.show(under("scope"), "scopes")
    page.click(".flame button", "backward")
    assert flame(page)[2:] == [(2, 0, 100, "backward"), (3, 0, 60, "gemm"), (3, 60, 40, "add")]
    page.press(Keys.ESCAPE, Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ARROW_RIGHT, Keys.ENTER)
    assert flame(page)[2:] == [(2, 0, 100, "forward"), (3, 0, 100, "gemm")]
    assert page.texts(".flame-status") == ["forward 300 µs · 30.0% of all GPU time · 5 calls"]


@pytest.mark.parametrize("typed, found, kernels, scopes", [
    ("forward", "300 µs, 30.0%", {"gemm in the scopes found": "300 µs"},
     {"step": "300 µs", "step / forward": "300 µs"}),
    ("-backward", "500 µs, 50.0%", {"gemm in the scopes found": "300 µs", "copy": "200 µs"},
     {"step": "300 µs", "step / forward": "300 µs"}),
    ("ADD", "200 µs, 20.0%", {"add": "200 µs"}, {"step": "200 µs", "step / backward": "200 µs"}),
    ("step gemm", "600 µs, 60.0%", {"gemm": "600 µs"},
     {"step": "600 µs", "step / backward": "300 µs", "step / forward": "300 µs"}),
])
def test_a_search_finds_the_same_time_in_every_view(page, typed, found, kernels, scopes):
    page.show(under("scope"))
    assert f": {found} of all GPU time" in page.search(typed)
    assert {row["Kernel"]: row["Total"] for row in page.rows("Kernels")} == kernels
    page.click("[role=tab]", "Scopes")
    status = page.search(typed)
    assert status.startswith(f"Found {found} of all GPU time")
    assert status.endswith("200 µs in no scope") == ("copy" in kernels)
    assert {row["Scope"]: row["Total"] for row in page.rows("Scopes")} == scopes


def test_the_table_of_scopes_does_not_deny_what_was_found_outside_them(page):
    page.show(under("scope"), "scopes")
    assert page.search("copy").startswith("Found 200 µs")
    assert page.texts(".empty") == ["All of it ran in no scope."]
    page.search("absent")
    assert page.texts(".empty") == ["Nothing matches."]


def test_a_box_has_a_name_only_where_a_letter_fits(page):
    rows = [from_sites(steady(name, ns), {"scope": 1}) for name, ns in [("big", 97), ("thin", 3)]]
    for width, names in [(1440, ["big", "thin"]), (390, ["big", ""])]:
        page.resize(width)
        page.show(report(*rows, scopes=NESTED), "scopes")
        assert page.texts(".flame .kernel") == names


@pytest.mark.parametrize("field", ["scope", "stack"])
def test_a_search_says_what_lies_outside_the_zoom_and_a_button_zooms_out(page, field):
    page.show(under(field), f"{field}s")
    assert page.all(".flame-bar button") == []
    page.click(".flame button", "forward")
    assert "300 µs of it lies outside forward" in page.search("gemm")
    assert "All of it lies outside forward" in page.search("add")
    page.click(".flame-bar button", "Zoom out")
    assert page.texts(".status") == ["Found 200 µs, 20.0% of all GPU time"]
    assert page.texts(".flame button:not(.unmatched)") == ["all", "step", "backward", "add"]


def test_a_scope_has_its_host_time_even_with_no_gpu_work(page):
    scopes = [{**scope, "host_ns": 10**6} for scope in tree(("step", 0), ("load", 1))]
    page.show(report(from_sites(steady("k", 1000), {"scope": 1}), scopes=scopes), "scopes")
    assert [(row["Scope"], row["Total"], row["Host/entry"]) for row in page.rows("Scopes")] == [
        ("step", "10.0 µs", "200 µs"), ("step / load", "0 ns", "200 µs")]


def test_scopes_have_a_table_with_their_time_per_entry(page):
    page.show(under("scope"), "scopes")
    assert [(row["Scope"], row["Total"], row["GPU/entry"]) for row in page.rows("Scopes")] == [
        ("step", "800 µs", "160 µs"),
        ("step / backward", "500 µs", "100 µs"),
        ("step / forward", "300 µs", "60.0 µs"),
    ]


def test_numbered_scopes_of_a_stored_report_are_folded(page):
    steps = tree(*((f"step {n}", 0) for n in range(100)))
    sites = ({"scope": n} for n in range(1, 101))
    page.show(report(from_sites(steady("gemm", 1000, 100), *sites), scopes=steps), "scopes")
    assert [row["Scope"] for row in page.rows("Scopes")] == ["step N"]


def declared(**peaks):
    work = {"level": "whole", "work": {"flops": 2e6, "bytes": 5e5}}
    return report(from_sites(steady("gemm", 1000), work), devices=[{**GPU, **peaks}])


def test_the_roofline_puts_a_kernel_under_the_peaks_of_its_device(page):
    page.show(declared(peak_gflops=1000, peak_gbps=100), "roofline")
    points, roof = page.chart()
    assert points["data"] == [{"x": 4, "y": 200}]
    assert roof["data"] == [{"x": 1, "y": 100}, {"x": 10, "y": 1000}, {"x": 100, "y": 1000}]
    row = page.rows("Declared work")[0]
    assert (row["GFLOP/s"], row["GB/s"], row["Of peak"]) == ("200", "50.0", "50.0%")


@pytest.mark.parametrize("peak, missing", [
    ({"peak_gbps": 335_000}, "KTRACE_PEAK_GFLOPS"),
    ({"peak_gflops": 989_000}, "KTRACE_PEAK_GBPS"),
])
def test_one_peak_gives_a_roof_in_view_and_the_other_is_asked_for(page, peak, missing):
    page.show(declared(**peak), "roofline")
    heights = [point["y"] for point in page.chart()[1]["data"]]
    top = page.script("return Chart.getChart(document.querySelector('canvas')).scales.y.max")
    assert min(heights) < top and top > peak.get("peak_gflops", 4 * 335_000)
    assert re.findall("KTRACE_[A-Z_]+", page.texts(".hint")[0]) == [missing]


def test_with_no_known_peak_there_is_no_roof_and_no_efficiency(page):
    page.show(declared(), "roofline")
    assert [points["label"] for points in page.chart()] == ["whole"]
    assert "Of peak" not in page.rows("Declared work")[0]
    assert "KTRACE_PEAK_GFLOPS" in page.texts(".hint")[0]


def test_the_run_view_has_the_device_the_host_and_the_frames(page):
    page.show(report(steady("k", 100_000, launch_ns=40_000), frames=stats([250_000] * 4)), "run")
    expected = {
        "Driver": "13.0", "Timer cost, subtracted": "2.25 µs", "In launch calls": "40.0 µs",
        "Waiting for the GPU": "500 µs", "Added by ktrace": "10.0 µs",
        "Frames": "4", "p99": "250 µs",
    }
    assert page.facts(".panel").items() >= expected.items()
    assert page.texts(".method") == ["Method: gated event pairs"]
    page.click("[role=tab]", "Kernels")
    assert page.column("Kernels", "Per frame") == ["250 µs"]


def test_an_unfinished_run_says_so_above_every_view(page):
    page.show(report(steady("k", 100_000), process={"finished": False}), "run")
    assert page.texts(".banner strong") == ["Unfinished."]


def test_a_merge_shows_its_slowest_rank_and_the_kernel_that_makes_it_so(page):
    files = [
        page.store(f"{rank}.json", report(
            steady("gemm", 100_000), steady("reduce", 80_000 if rank == 1 else 20_000),
            process={"rank": rank, "host": f"node{rank}", "pid": 7}))
        for rank in (2, 0, 1)
    ]
    page.ktrace("merge", *files, "-o", "page.html")
    page.load("ranks")
    assert page.texts("h2") == ["The most GPU time is on rank 1, 28.6% over the mean"]
    assert page.chart()[0]["data"] == [1.2e6, 1.8e6, 1.2e6]
    assert page.column("Ranks", "Rank")[0] == "rank 1 node1"
    assert list(page.rows("Spread")[0].values())[:6] == [
        "reduce", "400 µs", "rank 1", "200 µs", "400 µs", "800 µs"]


def test_a_rank_that_did_not_run_a_kernel_counts_as_zero(page):
    files = [
        page.store(f"{rank}.json", report(
            steady("gemm", 100_000 + 1000 * rank), *[steady("checkpoint", 40_000)] * (rank == 2),
            process={"rank": rank}))
        for rank in range(4)
    ]
    page.ktrace("merge", *files, "-o", "page.html")
    page.load("ranks")
    assert list(page.rows("Spread")[0].values()) == [
        "checkpoint", "300 µs", "rank 2", "0 ns", "100 µs", "400 µs", "173 µs", "1"]
