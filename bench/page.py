#!/usr/bin/python3
"""Times the HTML page of a large report in headless Chromium, beside another build's.

Each time runs up to the frame that shows the result. The builds take turns, in either order, so a
busy machine slows both alike. The exit status is 1 when this build's page is usable later.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from ktrace_bench.stats import slowdown

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/html"))

from page_browser import Chromium  # noqa: E402
from page_samples import large_report  # noqa: E402

# Runs a step, and answers with the milliseconds until the next frame has been drawn.
TIMER = """
    const find = (selector) => document.querySelector(selector);
    const type = (text) => Object.assign(find("input"), {value: text})
        .dispatchEvent(new Event("input"));
    const start = performance.now();
    %s;
    requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)));
"""
# Notes when the first frame with a row or a link in it has been drawn.
WATCHER = """
    window.usable = new Promise(function watch(done) {
        if (document.querySelector(".panel a, .opener")) setTimeout(() => done(performance.now()));
        else requestAnimationFrame(() => watch(done));
    });
"""
USABLE = "usable.then(arguments[0])"
LOADED = "arguments[0](performance.getEntriesByType('navigation')[0].duration)"
# Each has its script, and the part of the address to load first, if any.
STEPS = {
    "usable": (USABLE, ""),
    "usable at the kernels": (USABLE, "#kernels"),
    "read to its end": (LOADED, None),
    "sort by name": (TIMER % "find('th button').click()", None),
    "search": (TIMER % "type('functor1')", None),
    "open a kernel": (TIMER % "find('.opener').click()", None),
    "flame graph": (TIMER % "find('#scopes-tab').click()", None),
}


def write_page(ktrace: Path, report: Path, name: str) -> Path:
    page = report.with_name(f"{name}.html")
    subprocess.run([ktrace, "report", report, "-o", page], check=True, stdout=subprocess.DEVNULL)
    print(f"{name}: {ktrace}, {page.stat().st_size / 2**20:.1f} MiB")
    return page


def time_steps(browser: Chromium, page: Path) -> list[float]:
    times = []
    for script, fragment in STEPS.values():
        if fragment is not None:
            browser.get("about:blank")
            # Or this load would pay for clearing up after the last.
            browser.execute_cdp_cmd("HeapProfiler.collectGarbage", {})
            browser.get(page.as_uri() + fragment)
        times.append(browser.execute_async_script(script))
    return times


def take_turns(pages: list[Path], runs: int) -> list[list[list[float]]]:
    """By page, run and step. A first run warms the browser up, and is left out."""
    times: dict[Path, list[list[float]]] = {page: [] for page in pages}
    with Chromium() as browser:
        browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": WATCHER})
        for run in range(1 + runs):
            for page in pages[::-1] if run % 2 else pages:
                times[page].append(time_steps(browser, page))
    return [times[page][1:] for page in pages]


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/bench page", description=__doc__)
    add = parser.add_argument
    add("--against", type=Path, metavar="KTRACE", help="the ktrace command of another build")
    add("--kernels", type=int, default=5000, metavar="N")
    add("--runs", type=int, default=10, choices=range(2, 1000), metavar="N")
    add("--build", type=Path, default=ROOT / "build", metavar="FOLDER", help="implies --no-build")
    add("--no-build", action="store_true", help="install and build nothing")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        report.write_text(json.dumps(large_report(options.kernels)), encoding="utf-8")
        commands = {"this": options.build / "ktrace", "other": options.against}
        pages = [write_page(ktrace, report, name) for name, ktrace in commands.items() if ktrace]
        sides = take_turns(pages, options.runs)

    is_later = False
    print(f"\n{'median ms':22}{'this':>8}" + f"{'other':>8}  ratio, at 95%" * (len(sides) > 1))
    for index, (step, (script, _)) in enumerate(STEPS.items()):
        times = [[run[index] for run in side] for side in sides]
        line = f"{step:22}" + "".join(f"{statistics.median(side):8.0f}" for side in times)
        if options.against:
            change = slowdown(list(zip(times[1], times[0])))
            line += f"  {1 + change.value:.2f} +-{change.margin:.2f}"
            is_later |= script == USABLE and change.value > change.margin
        print(line)
    return int(is_later)


if __name__ == "__main__":
    sys.exit(main())
