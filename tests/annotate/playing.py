"""Runs scripts through the test program `play`, and builds shaders and libraries for them."""

import shutil
import subprocess
from collections import Counter

import pytest

import harness

FOLDER = harness.BUILD / "tests" / "annotate"


def play(folder, *lines, program="play", prefix=(), **options):
    """A line is a text with spaces between its words, or a tuple of words."""
    if not (FOLDER / program).exists():
        pytest.skip(f"{program} was not built: what it needs is not installed")
    script = folder / "script"
    rows = (line.split() if isinstance(line, str) else line for line in lines)
    script.write_text("\n".join("\t".join(map(str, row)) for row in rows), encoding="utf-8")
    return harness.run([*prefix, FOLDER / program, script], folder, **options)


def path_of(tree, index):
    return (*path_of(tree, tree[index]["parent"]), tree[index]["name"]) if index else ()


def paths(run, kind="scope"):
    """For each row, its calls by the path of their scope or stack."""
    report, found = run.report, {}
    for row in report["kernels"]:
        calls = found[row["name"]] = Counter()
        for site in row["sites"]:
            calls["/".join(path_of(report[kind + "s"], site[kind]))] += site["calls"]
    return found


def task(name):
    """A CPU task takes its scope as a launch does."""
    return f"record {name} - 10"


def entries(report):
    """How often each scope was opened, by its path."""
    scopes = report["scopes"]
    return {"/".join(path_of(scopes, at)): scopes[at]["entries"] for at in range(1, len(scopes))}


def where(run):
    """The one scope of each row."""
    return {name: path for name, (path,) in paths(run).items()}


def tool(folder, *command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder, capture_output=True, encoding="utf-8", timeout=300,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def shader(folder, name, body="data[0] = 1;", head="", size="local_size_x = 8", flags=()):
    """Compiles NAME.comp to NAME.spv."""
    (folder / f"{name}.comp").write_text(
        f"#version 450\nlayout({size}) in;\n"
        f"layout(binding = 0) buffer Data {{ float data[]; }};\n{head}\nvoid main() {{ {body} }}\n"
    )
    tool(folder, "glslangValidator", "-V", *flags, folder / f"{name}.comp", "-o", f"{name}.spv")
    return f"{name}.spv"


def library(folder, arrays=(), functions=(), storage="", flags=(), language="c"):
    """A library with each (symbol, file) as an array, and functions that call their argument."""
    source = ["#include <stddef.h>", "#ifdef __cplusplus", '#define C extern "C"', "#else",
              "#define C", "#endif", "volatile int after;"]
    for symbol, file in arrays:
        listed = ",".join(map(str, (folder / file).read_bytes()))
        source.append(f"{storage} const unsigned char {symbol}[] __attribute__((aligned(4)))"
                      f" = {{{listed}}};")
    cases = "".join(f"case {index}: *bytes = sizeof {symbol}; return {symbol};"
                    for index, (symbol, _) in enumerate(arrays))
    source.append(f"C const void *code(int i, size_t *bytes) {{ switch (i) {{{cases}}} return 0;}}")
    for name in functions:
        source.append(f"static void {name}_inner(void (*call)(void)) {{ call(); after++; }}")
        source.append(f"C void {name}(void (*call)(void)) {{ {name}_inner(call); after++; }}")
    (folder / "library.c").write_text("\n".join(source))
    tool(folder, "cc", "-x", language, "-shared", "-fPIC", "-Wl,--build-id", *flags, "library.c",
         "-o", "libshaders.so")
    return "open ./libshaders.so"
