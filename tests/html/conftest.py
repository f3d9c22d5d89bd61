"""A browser, and the page of a report in it."""

import json

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.wait import WebDriverWait

import conda
import harness
from page_browser import Chromium, Firefox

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
        """By way of another page, or the browser would only change the view of the one it has."""
        (self.folder / "blank.html").write_text("<!DOCTYPE html><meta charset=utf-8>")
        self.browser.get((self.folder / "blank.html").as_uri())
        self.browser.get(f"{(self.folder / 'page.html').as_uri()}#{view}")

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
        return self.script(
            "return [...document.querySelectorAll(arguments[0])].filter((e) => e.offsetHeight)",
            selector,
        )

    def texts(self, selector):
        texts = self.script("return arguments[0].map((e) => e.innerText)", self.all(selector))
        return [" ".join(text.split()) for text in texts]

    def click(self, selector, text):
        """Clicks the first such element whose text starts with `text`."""
        starts = [shown.startswith(text) for shown in self.texts(selector)]
        self.all(selector)[starts.index(True)].click()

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
        for tab in self.all("[role=tab]"):
            tab.click()
            self.script("arguments[0].forEach((e) => e.click())", self.all(".opener")[:20])
            self.wait(lambda: self.script(
                "return arguments[0].every((e) => Chart.getChart(e))", self.all("canvas")))
            yield tab.text


def is_instrumented():
    options = json.loads((harness.BUILD / "meson-info/intro-buildoptions.json").read_text())
    return harness.RUNTIME or {each["name"]: each["value"] for each in options}["b_coverage"]


def start_firefox():
    if is_instrumented():
        pytest.skip("a second browser runs no more of ktrace's C, so only the plain build has it")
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
