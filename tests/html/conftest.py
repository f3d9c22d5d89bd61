"""A browser, and the page of a report in it."""

import itertools
import json

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import conda
import harness
from page_browser import Chromium, Firefox
from page_builds import IS_INSTRUMENTED, PLAIN_ONLY

LOADS = itertools.count()
FIND_SHOWN = "[...document.querySelectorAll(arguments[0])].filter((e) => e.offsetHeight)"
READ_TABLE = """
    const table = [...document.querySelectorAll(`table[aria-label="${arguments[0]}"]`)]
        .find((candidate) => candidate.offsetWidth);
    const titles = [...table.tHead.rows[0].cells].map((cell) => cell.textContent);
    const lines = [...table.tBodies[0].rows].filter((line) => line.className !== "detail");
    return lines.map((line) => titles.map((title, index) =>
        [title, line.cells[index].innerText.replace(/\\s+/g, " ").trim()]));
"""
READ_FACTS = """
    return [...document.querySelectorAll(`${arguments[0]} dt`)].map((term) =>
        [term.textContent, term.nextSibling.textContent.replace(/\\s+/g, " ")]);
"""
READ_CHART = """
    const chart = Chart.getChart(document.querySelector(".panel:not([hidden]) canvas"));
    return chart && JSON.parse(JSON.stringify(chart.data.datasets,
        (key, value) => (key === "row" ? undefined : value)));
"""


class Page:
    def __init__(self, browser, folder):
        self.browser, self.folder = browser, folder

    def ktrace(self, *arguments, status=0):
        return harness.run([harness.KTRACE, *arguments], self.folder, profiled=False, status=status)

    def store(self, name, report):
        (self.folder / name).write_text(json.dumps(report), encoding="utf-8")
        return name

    def show(self, report, view="kernels", flags=()):
        self.ktrace("report", self.store("in.json", report), "-o", "page.html", *flags)
        self.load(view)

    def load(self, view=""):
        """A browser keeps its page if only the fragment is new. If that is the same as before,
        Firefox's driver does not wait for the page. So each load has a number in both."""
        number = f"load={next(LOADS)}"
        fragment = view and f"#{view}{'&' if '?' in view else '?'}{number}"
        self.browser.get(f"{(self.folder / 'page.html').as_uri()}?{number}{fragment}")

    def resize(self, width):
        self.browser.resize(width)
        self.wait(lambda: self.script("return innerWidth") == width)

    def search(self, words):
        self.script("document.activeElement.blur()")
        self.press("/", words or Keys.BACKSPACE)
        return self.texts(".status")[0]

    def script(self, source, *arguments):
        return self.browser.execute_script(source, *arguments)

    def all(self, selector):
        """The elements that are shown."""
        return self.script(f"return {FIND_SHOWN}", selector)

    def texts(self, selector):
        texts = self.script(f"return {FIND_SHOWN}.map((e) => e.innerText)", selector)
        return [" ".join(text.split()) for text in texts]

    def click(self, selector, text):
        """Clicks the first such element whose text starts with `text`."""
        find = f"return {FIND_SHOWN}.find((e) => e.innerText.startsWith(arguments[1]))"
        self.script(find, selector, text).click()

    def press(self, *keys):
        ActionChains(self.browser, duration=0).send_keys(*keys).perform()

    @property
    def focused(self):
        return self.script("return document.activeElement.textContent")

    def rows(self, table):
        return [dict(cells) for cells in self.script(READ_TABLE, table)]

    def column(self, table, title):
        return [row[title] for row in self.rows(table)]

    def facts(self, selector):
        return dict(self.script(READ_FACTS, selector))

    def wait(self, condition):
        return WebDriverWait(self.browser, 60, poll_frequency=0.05).until(lambda _: condition())

    def chart(self):
        """The data sets of the view's first chart."""
        return self.wait(lambda: self.script(READ_CHART))

    def wait_for_tab(self, title):
        self.wait(lambda: self.texts("[aria-selected=true]") == [title])

    def follow(self, text, title):
        """Clicks the link, and waits for the view with that title."""
        self.click("a", text)
        self.wait_for_tab(title)

    def visit_everything(self):
        """Shows each view in turn, with its first rows opened."""
        for index, title in enumerate(self.texts("[role=tab]")):
            self.script(f"{FIND_SHOWN}[{index}].click()", "[role=tab]")
            self.script(f"{FIND_SHOWN}.slice(0, 20).forEach((e) => e.click())", ".opener")
            self.wait(lambda: self.script(
                f"return {FIND_SHOWN}.every((e) => Chart.getChart(e))", "canvas"))
            yield title


def start_firefox():
    if IS_INSTRUMENTED:
        pytest.skip(PLAIN_ONLY)
    return Firefox(conda.environment("geckodriver", "geckodriver") / "bin/geckodriver")


@pytest.fixture(scope="session", params=[Chromium, start_firefox], ids=["chromium", "firefox"])
def browser(request):
    with request.param() as started:
        yield started


@pytest.fixture
def page(browser, tmp_path):
    """Fails the test when the page logs an error, as a refused request to the network does."""
    shown = Page(browser, tmp_path)
    shown.resize(1440)
    browser.prefer("light")
    yield shown
    assert browser.take_errors() == []
