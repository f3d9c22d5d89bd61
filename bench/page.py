#!/usr/bin/python3
"""Times the HTML page of a large report in headless Chromium, beside that of a small one.

Usage: bench/page.py [--kernels 5000] [--runs 7] [--build FOLDER]

Each time is the median over the runs, up to the frame that shows the result.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from selenium.webdriver.remote.webdriver import WebDriver

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests/html"))

from page_browser import start_chromium  # noqa: E402
from page_samples import large_report  # noqa: E402

SMALL = 50
# Runs a step, and answers with the milliseconds until the next frame has been drawn.
TIMER = """
    const find = (selector) => document.querySelector(selector);
    const type = (text) => Object.assign(find("input"), {value: text})
        .dispatchEvent(new Event("input"));
    let start = performance.now();
    %s;
    requestAnimationFrame(() => setTimeout(() => arguments[0](performance.now() - start)));
"""
STEPS = {
    "open, until usable": "find('.opener').focus(); start = 0",
    "sort by name": "find('th button').click()",
    "search": "type('functor1')",
    "open a kernel": "find('.opener').click()",
    "flame graph": "find('#scopes-tab').click()",
}


def write_page(ktrace: Path, folder: Path, kernels: int) -> Path:
    report, page = folder / f"{kernels}.json", folder / f"{kernels}.html"
    report.write_text(json.dumps(large_report(kernels)), encoding="utf-8")
    start = time.monotonic()
    subprocess.run([ktrace, "report", report, "-o", page], check=True, stdout=subprocess.DEVNULL)
    seconds = time.monotonic() - start
    print(f"{kernels} kernels: {page.stat().st_size / 2**20:.1f} MiB, converted in {seconds:.2f} s")
    return page


def time_steps(browser: WebDriver, page: Path) -> list[float]:
    browser.get("about:blank")
    browser.get(page.as_uri())
    return [browser.execute_async_script(TIMER % step) for step in STEPS.values()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kernels", type=int, default=5000)
    parser.add_argument("--runs", type=int, default=7)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, start_chromium() as browser:
        ktrace = options.build / "ktrace"
        pages = [write_page(ktrace, Path(folder), size) for size in (SMALL, options.kernels)]
        runs = [[time_steps(browser, page) for page in pages] for _ in range(options.runs)]

    print(f"{'ms':20}{SMALL:>8}{options.kernels:>8}{'ratio':>8}{'slowest':>9}")
    for index, step in enumerate(STEPS):
        small, large = ([run[side][index] for run in runs] for side in range(2))
        base, median = statistics.median(small), statistics.median(large)
        print(f"{step:20}{base:8.0f}{median:8.0f}{median / base:8.1f}{max(large):9.0f}")


if __name__ == "__main__":
    main()
