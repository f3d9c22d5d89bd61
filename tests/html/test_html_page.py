"""The page as a whole: one offline file, for any report, screen and theme."""

import re

import pytest
from selenium.webdriver import Keys

import harness
from page_builds import plain_only
from page_samples import from_sites, full_report, kernel, report, shape, steady, tree

MARKUP = "</script><!--<script><img src=x>&amp;\"'@DATA@%n"
FETCHING = "[src], [href]:not([href^='#'])"
# Puts the pointer on a chart's first points in turn, and answers with the tooltips that it saw.
SWEEP = """
    const [canvas, answer] = arguments;
    const chart = Chart.getChart(canvas), tips = new Set();
    (async () => {
        for (const { x, y } of chart.getDatasetMeta(0).data.slice(0, 8)) {
            const { left, top } = canvas.getBoundingClientRect();
            const clientY = top + Math.min(y + 1, chart.chartArea.bottom - 2);
            canvas.dispatchEvent(new MouseEvent("mousemove", { clientX: left + x, clientY }));
            await new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)));
            (chart.tooltip.body || []).forEach(({ lines }) => tips.add(lines[0]));
        }
        answer([...tips].sort().reverse());
    })();
"""
# Opens the first row of each table, and answers with the columns that are then nowhere to be seen.
UNREACHED = """
    const panel = document.querySelector(".panel:not([hidden])"), unreached = [];
    for (const table of panel.getElementsByTagName("table")) {
        const line = table.tBodies[0].rows[0];
        line.querySelector("[aria-expanded=false]")?.click();
        const moved = [...line.nextSibling?.querySelector(".moved")?.children || []]
            .filter((entry) => entry.offsetWidth)
            .map((entry) => entry.children[0].textContent + entry.children[1].textContent);
        for (const [index, { textContent: title }] of [...table.rows[0].cells].entries()) {
            const cell = line.cells[index];
            if (!cell.offsetWidth && !moved.includes(title + cell.textContent))
                unreached.push(title);
        }
    }
    return unreached;
"""


def show_merge(page, name):
    files = [page.store(f"{index}.json", full_report(name)) for index in range(2)]
    page.ktrace("merge", *files, "-o", "page.html")
    page.load()


def show_diff(page, name):
    files = [page.store(f"<img src={index}>.json", full_report(name)) for index in range(2)]
    page.ktrace("diff", *files, "-g", "line", "-o", "page.html")
    page.load()


def test_the_library_alone_writes_the_page(page):
    run = harness.run([harness.BUILD / "examples/vulkan/edges"], page.folder,
                      KTRACE_OUTPUT="page.html,ktrace-0.json")
    page.load("kernels")
    calls = [int(text.replace(",", "")) for text in page.column("Kernels", "Calls")]
    assert calls == [row["calls"] for row in run.report["kernels"]] != []


def test_a_long_command_leaves_room_for_the_report(page):
    command = "python3 train.py" + " --some-flag value" * 40
    page.resize(390)
    page.show(report(steady("k", 1000), process={"command": command}), "run")
    assert page.all("header")[0].size["height"] < 150
    assert page.texts(".command") == [command]


def test_only_views_with_something_to_show_have_a_tab(page):
    page.show(report(steady("k", 1000)))
    assert page.texts("[role=tab]") == ["Overview", "Kernels", "Run"]


@pytest.mark.parametrize("show", [show_merge, show_diff])
def test_names_stay_text_in_every_view_and_nothing_is_fetched(page, show):
    """Controls, and characters that reorder text, are spelled out."""
    show(page, f"{MARKUP}\x1b[31m\u202eb\u0085")
    for view in page.visit_everything():
        assert MARKUP in page.texts(".panel")[0] or show is show_diff and "Notes" in view, view
        assert not re.search("[\x1b\u202e\u0085]", page.script("return document.body.innerText"))
    assert page.script("return document.querySelectorAll(arguments[0]).length", FETCHING) == 0
    assert page.script("return performance.getEntriesByType('resource').length") == 0


@pytest.mark.parametrize("sparse", [
    {"format": 1, "kernels": []},
    report(from_sites(kernel("untimed", shape([], 3)), {"scope": 1}), scopes=tree(("step", 0))),
    report(from_sites(steady("instant", 0), {"level": "whole", "work": {"elements": 5}})),
], ids=["empty", "untimed", "instant"])
def test_what_a_report_lacks_never_shows_as_a_value(page, sparse):
    page.show(sparse)
    for view in page.visit_everything():
        text = page.texts("body")[0]
        assert view in text and not re.search("NaN|undefined|null|Infinity|false|∞", text)


@plain_only
@pytest.mark.parametrize("show", [show_merge, show_diff])
@pytest.mark.parametrize("width", [360, 800])
def test_every_view_fits_a_narrow_screen_and_keeps_every_figure(page, show, width):
    page.resize(width)
    show(page, "long_" * 30)
    for view in page.visit_everything():
        spills = "return arguments[0].filter((e) => e.scrollWidth > e.clientWidth + 1).length"
        assert page.script(spills, page.all("html, .table, section")) == 0, view
        assert page.script(UNREACHED) == [], view


def test_every_chart_explains_the_point_under_the_pointer(page):
    show_merge(page, "gemm")
    tips = {}
    for view in "Roofline", "Run", "Ranks":
        page.click("[role=tab]", view)
        page.chart()
        tips[view] = page.browser.execute_async_script(SWEEP, page.all("canvas")[0])
    assert tips["Roofline"] == ["gemm: 0.00000333 GFLOP/s at 10.0 FLOP/byte"]
    assert tips["Run"] == ["2 frames (50.0%)", "0 frames (0.0%)"]
    assert tips["Ranks"] == ["300,000\u00a0s"]


def test_tabs_follow_the_arrow_keys_and_the_back_button(page):
    page.show(full_report("k"), "no-such-view")
    page.all("[role=tab]")[0].send_keys(Keys.ARROW_LEFT)
    assert page.texts("[aria-selected=true]") == ["Notes1"]
    assert page.facts(".notes") == {"k": "k"}
    page.browser.back()
    page.wait_for_tab("Overview")


def test_the_theme_follows_the_system_and_the_button_and_so_do_charts(page):
    def colours():
        ink = page.script("return getComputedStyle(document.body).color")
        return sum(map(int, re.findall(r"\d+", ink))), page.chart()[0]["backgroundColor"]

    page.browser.prefer("dark")
    page.show(full_report("k"), "roofline")
    # Firefox tells the page's process of the change in its own time.
    page.wait(lambda: page.script("return document.documentElement.dataset.theme") == "dark")
    dark_ink, dark_point = colours()
    page.click("header button", "Light")
    light_ink, light_point = colours()
    assert dark_ink > 600 and light_ink < 200 and dark_point != light_point


def save(page, button, name):
    page.browser.download_to(page.folder)
    page.click("header button", button)
    saved = page.folder / name
    page.wait(lambda: saved.exists() and saved.stat().st_size)
    return saved


def test_the_saved_json_is_the_report_in_the_page(page):
    page.show(full_report(MARKUP))
    page.ktrace("report", "in.json", "-o", "expected.json")
    saved = save(page, "Save JSON", "page.json")
    assert harness.load_report(saved) == harness.load_report(page.folder / "expected.json")


def test_the_button_and_the_command_both_call_a_saved_diff_a_diff(page):
    show_diff(page, "k")
    saved = save(page, "Save diff as JSON", "page.diff.json")
    assert "it is a diff" in page.ktrace("report", saved, status=2).stderr
