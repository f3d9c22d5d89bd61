#!/usr/bin/env python3
"""Joins the page's sources into one file, and writes it as a C header.

Usage: embed.py OUT.h PAGE.html SOURCE...

Each style sheet and script that the page links is replaced by the text of the SOURCE of that name.
The header holds the page in three parts, split where the report's data goes.
"""

import re
import sys
from pathlib import Path

LINK = re.compile(r'<link rel="stylesheet" href="(.+?)">|<script src="(.+?)"></script>')
DATA = "@DATA@"
PARTS = ("page_head", "page_middle", "page_tail")


def inline(link: re.Match[str], sources: dict[str, Path]) -> str:
    tag, name = ("style", link[1]) if link[1] else ("script", link[2])
    source = sources[Path(name).name]
    text = source.read_text(encoding="utf-8")
    if re.search(f"</{tag}|<!--", text, re.IGNORECASE):
        sys.exit(f"{source}: holds text that would end its <{tag}> element early")
    return f"<{tag}>\n{text}</{tag}>"


def c_array(name: str, text: str) -> str:
    data = text.encode()
    rows = (",".join(map(str, data[start:start + 32])) for start in range(0, len(data), 32))
    return f"static const unsigned char {name}[] = {{\n" + ",\n".join(rows) + "\n};\n"


def main() -> None:
    header, page, *paths = map(Path, sys.argv[1:])
    sources = {path.name: path for path in paths}
    parts = (
        LINK.sub(lambda link: inline(link, sources), part)
        for part in page.read_text(encoding="utf-8").split(DATA)
    )
    header.write_text("".join(map(c_array, PARTS, parts)), encoding="ascii")


if __name__ == "__main__":
    main()
