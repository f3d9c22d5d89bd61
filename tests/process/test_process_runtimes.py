"""Node.js and Go, which end in ways of their own."""

import os
import shutil
import signal
import subprocess

import harness
import pytest
import subject

pytestmark = subject.without_sanitizer
each_signal = pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])

NODE_SCRIPT = """
process.dlopen({exports: {}}, process.argv[1]);
setInterval(() => {}, 1000);
console.log("ready");
"""


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


@pytest.fixture(scope="module")
def go_program(tmp_path_factory):
    path = tmp_path_factory.mktemp("go") / "launch"
    subprocess.run([program("go"), "build", "-o", path, harness.ROOT / "tests/process/launch.go"],
                   env=os.environ | {"GOCACHE": str(harness.BUILD / "go-cache")}, check=True)
    return path


def assert_signal_gives_full_report(command, number, folder):
    with subject.running(command, folder) as process:
        process.send_signal(number)
        result = subject.finish(process, folder)
    assert result.status == -number
    subject.assert_full_report(result, {"a": 3})
    assert "unseen-end" not in result.notes


@each_signal
def test_a_signal_to_node_gives_a_full_report(tmp_path, number):
    command = [program("node"), "-e", NODE_SCRIPT, subject.FOLDER / "libnode_addon.so"]
    assert_signal_gives_full_report(command, number, tmp_path)


@each_signal
def test_a_signal_to_go_gives_a_full_report(tmp_path, go_program, number):
    assert_signal_gives_full_report([go_program], number, tmp_path)


def test_go_that_simply_ends_leaves_a_report_that_says_so(tmp_path, go_program):
    with subject.running([go_program], tmp_path, KTRACE_INTERVAL="1000min") as process:
        subject.wait_until(lambda: subject.all_calls(tmp_path) == [{"a": 3}])
        process.stdin.close()
        result = subject.finish(process, tmp_path)
    assert (result.status, result.calls) == (0, {"a": 3})
    assert not result.report["process"]["finished"]
    assert "C.exit()" in result.notes["unseen-end"]


def test_go_that_ends_as_the_note_says_gives_a_full_report(tmp_path, go_program):
    result = harness.run([go_program, "exit"], tmp_path, LD_PRELOAD=subject.PRELOAD)
    subject.assert_full_report(result, {"a": 3})
