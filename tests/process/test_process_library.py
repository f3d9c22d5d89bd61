"""The library can be copied alone to another machine, and adds few names to a process."""

import os
import re
import subprocess

import harness
import pytest
from subject import without_sanitizer

pytestmark = [
    without_sanitizer,
    pytest.mark.skipif("coverage" in harness.BUILD.name, reason="gcov is linked in"),
]

LIBC_HOOKS = set(
    "_Exit __gmon_start__ __sysv_signal _exit daemon dlopen dlsym execl execle execlp execv execve "
    "execveat execvp execvpe fexecve sigaction signal".split()
)
CUPTI_HOOKS = set(
    "cuptiActivityDisable cuptiActivityDisableContext cuptiActivityEnable "
    "cuptiActivityEnableAndDump cuptiActivityEnableContext cuptiFinalize".split()
)


def describe(*command):
    return subprocess.check_output([*command, harness.LIBRARY], text=True)


def test_it_exports_only_its_hooks_and_its_api():
    symbols = describe("readelf", "--dyn-syms", "--wide")
    exports = set(re.findall(r"(?:GLOBAL|WEAK) +(?:DEFAULT|PROTECTED) +\d+ (\S+)", symbols))
    own = {name for name in exports if re.match("cu[A-Z]|ktrace_|InitializeInjectionNvtx", name)}
    assert exports - own == LIBC_HOOKS | CUPTI_HOOKS | {"shaderc_compile_into_spv"}


def test_it_needs_only_libc_and_libm():
    needed = re.findall(r"NEEDED +(\S+)", describe("objdump", "--private-headers"))
    assert {name for name in needed if not name.startswith("ld-")} == {"libc.so.6", "libm.so.6"}


def test_it_needs_no_glibc_newer_than_2_34():
    uses = re.findall(r"GLIBC_2\.(\d+)\S*\s+(\S+)", describe("objdump", "--dynamic-syms"))
    assert uses
    if int(re.search(r"2\.(\d+)", os.confstr("CS_GNU_LIBC_VERSION"))[1]) >= 38:
        pytest.skip("from glibc 2.38, the headers choose newer forms of strtol, sscanf and fmod")
    assert [name for minor, name in uses if int(minor) > 34] == []
