"""The flame graphs, the roofline, and the views of a run, of a merge and of a diff."""

import pytest
from selenium.webdriver import Keys

from page_samples import GPU, from_sites, kernel, report, shape, stats, steady, tree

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
    assert page.texts(".flame-status") == ["forward 300 µs · 30.0% of all · 5 calls"]


def test_a_search_of_the_flame_graph_counts_nested_matches_once(page):
    page.show(under("scope"), "scopes")
    page.press("/", "d")
    assert page.texts(".flame button:not(.unmatched)") == ["backward", "forward", "add"]
    assert page.texts(".status") == ["800 µs, 80.0%"]


def test_scopes_have_a_table_with_their_time_per_entry(page):
    page.show(under("scope"), "scopes")
    assert [(row["Scope"], row["Total"], row["Mean"]) for row in page.rows("Scopes")] == [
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
    assert page.column("kernels", "Per frame") == ["250 µs"]


def test_an_unfinished_or_launch_bound_run_says_so_on_top(page):
    host = {"wall_ns": 4e6, "launching_wall_ns": 4e6, "launching_gpu_ns": 1e6}
    page.show(report(steady("k", 100_000), host=host, process={"finished": False}))
    assert page.texts(".banner strong") == ["Unfinished.", "Bound by launches."]
    assert "25.0%" in page.texts(".banner")[1]
    page.click("[role=tab]", "Run")
    assert page.facts(".panel")["Bound by launches"] == "yes"


def test_a_merge_shows_its_slowest_rank_and_the_kernel_that_makes_it_so(page):
    files = [
        page.store(f"{rank}.json", report(
            steady("gemm", 100_000), steady("reduce", 80_000 if rank == 1 else 20_000),
            process={"rank": rank, "host": f"node{rank}", "pid": 7}))
        for rank in (2, 0, 1)
    ]
    page.ktrace("merge", *files, "-o", "page.html")
    page.load("ranks")
    assert page.texts("h2") == ["The slowest is rank 1, 28.6% over the mean"]
    assert page.chart()[0]["data"] == [1.2e6, 1.8e6, 1.2e6]
    assert page.column("Ranks", "Rank")[0] == "rank 1 node1"
    assert list(page.rows("Spread")[0].values())[:6] == [
        "reduce", "400 µs", "rank 1", "200 µs", "400 µs", "800 µs"]


def show_diff(page, *flags, status=0):
    def run(**times):
        return report(*(kernel(name, shape([ns - 10, ns + 10] * 50)) for name, ns in times.items()))

    before = page.store("a.json", run(gemm=100_000, add=40_000, norm=30_000, old=10_000))
    after = page.store("b.json", run(gemm=150_000, add=20_000, norm=30_000, fused=16_000))
    page.ktrace("diff", before, after, "-o", "page.html", *flags, status=status)
    page.load()


def test_a_diff_shows_each_change_with_its_verdict(page):
    show_diff(page)
    changes = {row["Kernel"]: (row["Verdict"], row["Change"], row["Total change"])
               for row in page.rows("Changes")}
    assert changes == {
        "gemm": ("slower", "+50.0%", "+5.00 ms"),
        "add": ("faster", "−50.0%", "−2.00 ms"),
        "norm": ("same", "0.0%", "0 ns"),
        "fused": ("new", "–", "+1.60 ms"),
        "old": ("vanished", "–", "−1.00 ms"),
    }
    assert (page.facts(".cards")["Change"], page.all(".banner")) == ("+20.0%", [])
    page.all("select")[0].send_keys("faster")
    assert page.column("Changes", "Kernel") == ["add"]
    page.click(".opener", "add")
    assert page.texts(".detail .facts") == [
        "Per call 40.0 µs Calls 100 Total 4.00 ms", "Per call 20.0 µs Calls 100 Total 2.00 ms"]


@pytest.mark.parametrize("limit, status, result, verdict", [
    ("10%", 1, "Failed.", "fails"),
    ("90%", 0, "Passed.", "slower"),
])
def test_a_diff_shows_the_result_of_its_gate(page, limit, status, result, verdict):
    show_diff(page, "--fail-above", limit, status=status)
    assert page.texts(".banner strong") == [result]
    assert page.column("Changes", "Verdict")[0] == verdict
