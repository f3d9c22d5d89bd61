"""What the reader chooses is in the address: a link brings it back, and Back undoes it."""

from selenium.webdriver import Keys

from page_builds import plain_only
from page_samples import GPU, from_sites, kernel, report, shape, steady, tree

pytestmark = plain_only

SHOWN = """
    const panel = document.querySelector(".panel:not([hidden])");
    return [panel.innerText, ...[...panel.querySelectorAll("input, select")].map((e) => e.value)];
"""
RUN = report(
    from_sites(kernel("a&b=#%", shape([900] * 2), shape([100] * 4, grid=[9, 1, 1])), {"scope": 2}),
    from_sites(steady("sgemm", 500), {"scope": 1}),
    steady("scale", 100, device=1),
    scopes=tree(("step", 0), ("forward", 1)),
    devices=[GPU, GPU],
)


def test_back_undoes_each_choice_and_its_address_brings_it_back(page):
    page.show(RUN)
    choices = [
        lambda: page.click("th button", "Calls"),
        lambda: page.all("select")[0].send_keys(Keys.ARROW_DOWN),
        lambda: page.search("a&b=#%"),
        lambda: page.click(".opener", "a&b"),
        lambda: page.click(".detail th button", "Calls"),
        lambda: page.click("[role=tab]", "Scopes"),
        lambda: page.click(".flame button", "forward"),
        lambda: page.click("[role=tab]", "Kernels"),
    ]
    states = []
    for choose in choices:
        states.append((page.script("return location.hash"), page.script(SHOWN)))
        choose()
        assert page.script(SHOWN) != states[-1][1]
    assert page.script(SHOWN) == states[5][1]

    for _, shown in reversed(states):
        page.browser.back()
        page.wait(lambda: page.script(SHOWN) == shown)
    for fragment, shown in states[5], states[7]:
        page.load(fragment[1:])
        assert page.script(SHOWN) == shown


def test_a_link_reaches_a_row_past_the_first_page(page):
    page.show(report(*(steady(f"k{n}", 9000 - n, 1) for n in range(150))), "kernels?open=149")
    assert page.texts(".full-name") == ["k149"]
    assert page.script("return arguments[0].getBoundingClientRect().top < innerHeight",
                       page.all(".full-name")[0])


def test_an_address_that_does_not_fit_the_report_is_passed_over(page):
    page.show(RUN)
    for view in "kernels", "scopes", "groups":
        page.load(view)
        plain = page.script(SHOWN)
        page.load(f"{view}?sort=-No&open=99&zoom=x&by=constructor&device=7&%=%")
        assert page.script(SHOWN) == plain
