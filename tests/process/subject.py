"""Runs subject.c under the build of the library that has the probe backend."""

import contextlib
import signal
import subprocess
import time

import harness
import pytest

FOLDER = harness.BUILD / "tests" / "process"
SUBJECT = FOLDER / "subject"
PROBE = FOLDER / "libktrace_probe.so"
PRELOAD = harness.preload(PROBE)

without_sanitizer = pytest.mark.skipif(
    bool(harness.RUNTIME), reason="a sanitizer brings its own allocator, threads and libraries"
)
without_tsan = pytest.mark.skipif(
    "tsan" in harness.RUNTIME, reason="ThreadSanitizer has its own thread, and defers signals"
)


def run(steps, folder, **options):
    return harness.run([SUBJECT, *steps.split()], folder, **({"LD_PRELOAD": PRELOAD} | options))


def started(steps, folder, **environment):
    return running([SUBJECT, *steps.split()], folder, **environment)


@contextlib.contextmanager
def running(command, folder, **environment):
    """The running program, once it has said "ready". It is killed on the way out."""
    with subprocess.Popen(
        command,
        cwd=folder,
        env=harness.clean_environment(**({"LD_PRELOAD": PRELOAD} | environment)),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def finish(process, folder):
    process.wait(timeout=90)
    return harness.Run(process.returncode, process.stdout.read(), process.stderr.read(), folder)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in a minute"
        time.sleep(0.001)


def calls(report):
    return {row["name"]: row["calls"] for row in report["kernels"]}


def all_calls(folder):
    """The calls in each JSON report of the folder, in a fixed order."""
    found = [calls(harness.load_report(path)) for path in folder.glob("*.json")]
    return sorted(found, key=lambda rows: sorted(rows.items()))


def assert_full_report(result, expected):
    assert result.calls == expected
    assert all(row["timed"] == row["calls"] for row in result.kernels.values())
    assert result.report["process"]["finished"]
