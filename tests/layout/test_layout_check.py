"""scripts/check-layout, on small made-up trees."""

import sys

import pytest

import harness


def check(folder, files, status):
    """`files` gives the text of each path under src. Returns the lines that were printed."""
    for name, text in files.items():
        path = folder / "src" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    command = [sys.executable, harness.ROOT / "scripts/check-layout", "src"]
    result = harness.run(command, folder, profiled=False, status=status)
    return (result.stdout + result.stderr).splitlines()


def including(*names):
    return "".join(f'#include "{name}"\n' for name in names)


def test_each_folder_may_include_just_what_the_layout_says(tmp_path):
    core = {"core/model", "core/sampling", "core/live"}
    gpu = core | {"backend/attribution", "backend/symbols"}
    backends = {f"backend/{name}" for name in ("attribution", "symbols", "cpu", "cuda", "vulkan")}
    allowed = {
        "base": set(),
        "core/model": set(),
        "core/sampling": {"core/model"},
        "core/live": core,
        "backend/attribution": core,
        "backend/symbols": set(),
        "backend/cpu": core | {"backend/attribution"},
        "backend/cuda": gpu,
        "backend/vulkan": gpu,
        "output": core | {"report"},
        "interpose": backends | {"output"},
        "report": {"core/model", "core/sampling"},
        "cli": {"report", "core/model"},
    }
    headers = [f"{folder}/used.h" for folder in allowed]
    users = {f"{folder}/user.c": including(*headers) for folder in allowed}
    assert set(check(tmp_path, dict.fromkeys(headers, "") | users, 1)) == {
        f"{folder}/user.c:{line}: {folder} may not include {other}/used.h"
        for folder in allowed
        for line, other in enumerate(allowed, 1)
        if other not in allowed[folder] | {folder, "base"}
    }


def test_subfolders_and_public_generated_and_system_headers_are_allowed(tmp_path):
    files = {
        "../include/ktrace.h": "",
        "report/view.h": including("report/json/read.h", "ktrace.h", "../../include/ktrace.h"),
        "report/view.c": including("report/view.h", "page_text.h") + "#include <stdio.h>\n",
        "report/json/read.h": "",
        "report/diff/diff.c": including("report/view.h", "report/json/read.h"),
        "cli/main.c": including("report/json/read.h"),
    }
    assert check(tmp_path, files, 0) == []


@pytest.mark.parametrize("line", [
    '#include "../cli/help.h"',
    '#include "base/../cli/help.h"',
    "#include <cli/help.h>",
    '  #  include"cli/help.h" /* why */\r',
])
def test_an_include_is_found_however_it_is_spelt(tmp_path, line):
    files = {"cli/help.h": "", "base/map.c": f"\n{line}\n"}
    assert check(tmp_path, files, 1) == ["base/map.c:2: base may not include cli/help.h"]


def test_the_sources_may_not_include_the_tests(tmp_path):
    files = {"../tests/fake.h": "", "base/map.c": including("../../tests/fake.h")}
    assert check(tmp_path, files, 1) == ["base/map.c:1: base may not include ../tests/fake.h"]


@pytest.mark.parametrize("name", ["main.c", "core/stray.h", "baseline/map.c", "backend/hip/a.c"])
def test_a_source_outside_the_layout_is_named(tmp_path, name):
    assert check(tmp_path, {name: ""}, 1) == [f"{name}: its folder is not in the layout"]


def test_each_ring_is_named_once_with_its_includes(tmp_path):
    files = {f"base/{name}.h": "" for name in "abcxy"} | {
        "base/a.c": including("base/a.h", "base/b.h"),
        "base/b.h": including("base/c.h"),
        "base/c.c": including("base/x.h", "base/a.h"),
        "base/x.c": including("y.h"),
        "base/y.c": including("x.h"),
        "base/outside.c": including("base/a.h"),
    }
    assert check(tmp_path, files, 1) == [
        "base/a: is in a ring of 3 modules",
        "    base/a.c:2 includes base/b.h",
        "    base/b.h:1 includes base/c.h",
        "    base/c.c:2 includes base/a.h",
        "base/x: is in a ring of 2 modules",
        "    base/x.c:1 includes base/y.h",
        "    base/y.c:1 includes base/x.h",
    ]


def test_two_ways_to_one_module_and_namesakes_are_no_ring(tmp_path):
    files = {
        "report/a.c": including("report/b.h", "report/c.h"),
        "report/b.h": including("report/c.h"),
        "report/c.h": including("base/a.h"),
        "base/a.h": "",
    }
    assert check(tmp_path, files, 0) == []


def test_a_folder_holds_28_files_of_any_kind_apart_from_its_subfolders(tmp_path):
    files = {f"{folder}/{n}.c": "" for folder in ("cli", "cli/live") for n in range(28)}
    assert check(tmp_path, files, 0) == []
    assert check(tmp_path, {"cli/meson.build": ""}, 1) == ["cli: holds 29 files, and may hold 28"]


def test_a_folder_without_sources_does_not_pass(tmp_path):
    assert "there are no C sources" in check(tmp_path, {}, 2)[-1]
