"""The manual keeps up with the code."""

import re

import harness

DOCS = harness.ROOT / "docs"
NOTE_CODE = re.compile(
    r'(?:(?:kt_note\w*|kt_profile_note|note_if|_whole)\(|limit_code =|define NOTE_CODE)'
    r'[^";]*"([a-z-]+)"'
    r'|"(vulkan-[a-z-]+)"'
)


def test_every_note_code_is_in_the_manual_and_no_other():
    sources = "".join(path.read_text() for path in (harness.ROOT / "src").rglob("*.[ch]"))
    raised = {first or second for first, second in NOTE_CODE.findall(sources)}
    rows = re.findall(r"^\| (`.*?) \|", (DOCS / "notes.md").read_text(), re.MULTILINE)
    assert set(re.findall(r"`([a-z-]+)`", "".join(rows))) == raised


def anchors(path):
    titles = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles}


def test_every_link_between_pages_leads_somewhere():
    for page in [harness.ROOT / "README.md", *DOCS.glob("*.md")]:
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name} links to {name}"
            assert not anchor or anchor in anchors(target), f"{page.name} links to {name}#{anchor}"
