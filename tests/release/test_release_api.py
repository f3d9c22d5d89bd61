"""The library's symbols and ktrace.h keep all that was released."""

import re

import harness
import pytest
from release_record import RELEASED, assert_kept

HEADERS = {"released": RELEASED, "current": harness.ROOT / "include"}
COMPILERS = {"c": ["gcc", "-std=c99"], "c++": ["g++", "-xc++", "-std=c++11"]}


def tool(folder, *command):
    return harness.run(command, folder, profiled=False).stdout


def exported_symbols(folder):
    table = tool(folder, "readelf", "--dyn-syms", "--wide", harness.LIBRARY)
    return set(re.findall(r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +\d+ (\S+)", table))


def test_every_symbol_is_still_exported(tmp_path):
    assert_kept("symbols.txt", exported_symbols(tmp_path))


@pytest.mark.parametrize("mode", ["A_PLAIN_PROGRAM", "KTRACE_DISABLE", "KTRACE_BUILDING_LIBRARY"])
@pytest.mark.parametrize("header", HEADERS)
def test_the_header_keeps_its_constants_layouts_and_declarations(tmp_path, header, mode):
    tool(tmp_path, "gcc", "-std=c11", "-fsyntax-only", f"-D{mode}", "-I", HEADERS[header],
         RELEASED / "declarations.c")


def build(folder, header, language, *flags):
    tool(folder, *COMPILERS[language], *flags, "-I", HEADERS[header], RELEASED / "program.c",
         "-o", "program")
    return [folder / "program"]


def answers(run):
    return dict(line.split(" ", 1) for line in run.stdout.splitlines())


@pytest.mark.parametrize("language", COMPILERS)
@pytest.mark.parametrize("header", HEADERS)
def test_a_program_written_for_the_release_gets_the_same_answers(tmp_path, header, language):
    run = harness.run(build(tmp_path, header, language), tmp_path, KTRACE_QUIET=1)
    timer_ns = run.kernels["timed"]["total_ns"]
    assert answers(run) == {
        "loaded": "1", "workgroups": "2", "paused": "1", "enabled": "1", "rows": "1",
        "row": "fft avx2 0 0 4 4", "times": "120 30 10 50 30 30 30 50 50", "work": "40 80 120 160",
        "next": "x", "wrote": "0", "timer": str(timer_ns)}
    assert run.calls == {"fft": 4, "timed": 1}
    assert len(re.findall(r"avx2 +fft$", run.stderr, re.MULTILINE)) == 2

    asked = harness.load_report(tmp_path / "asked.json")
    assert [scope["name"] for scope in asked["scopes"][1:]] == ["step", "tile"]
    assert list(asked["kernels"][0]["levels"]) == ["midi"]
    assert [(cpu["peak_gflops"], cpu["peak_gbps"]) for cpu in asked["devices"]] == [(100, 200)]
    assert asked["frames"]["calls"] == 1


@pytest.mark.parametrize("flags, profiled", [([], False), (["-DKTRACE_DISABLE"], True)])
def test_it_does_nothing_with_no_library_or_when_disabled(tmp_path, flags, profiled):
    run = harness.run(build(tmp_path, "current", "c", *flags), tmp_path, profiled=profiled)
    assert answers(run).items() >= {"loaded": "0", "workgroups": "2", "rows": "0"}.items()
    assert [path.name for path in tmp_path.iterdir()] == ["program"]
