"""Runs the CUDA scenarios on the fake driver or, with TEST_REAL_GPU=1, on the machine's own."""

import contextlib
import fcntl
import os
from collections import Counter
from pathlib import Path

import harness
import pytest

REAL = os.environ.get("TEST_REAL_GPU") == "1"
BUILT = harness.BUILD / "tests" / "cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
US = 1000
# The notes that show a busy machine. A sanitizer is always too slow for the whole calibration.
DISTURBED = {"cuda-stall", "cuda-ungated"} | (set() if harness.RUNTIME else {"cuda-rough-offset"})

needs_fake = pytest.mark.skipif(REAL, reason="needs the fake driver")


def sized(fake, real):
    return real if REAL else fake


def driver_environment(version=""):
    return {} if REAL else {"LD_LIBRARY_PATH": BUILT / "driver" / version}


def command(scenario, route="proc"):
    program = "scenarios_linked" if route.startswith("link") else "scenarios"
    return [BUILT / "programs" / program, route, *scenario.split()]


class Run(harness.Run):
    """A run of a scenario, with what it printed."""

    def lines(self, kind):
        return [line.split()[1:] for line in self.stdout.splitlines() if line.startswith(kind)]

    @property
    def facts(self):
        return {name: int(value) for name, value in self.lines("fact ")}

    @property
    def figures(self):
        return {name: int(value) for name, value in self.lines("figure ")}

    @property
    def repeatable_output(self):
        return [line for line in self.stdout.splitlines() if not line.startswith("figure ")]

    @property
    def runs(self):
        """What the kernels counted, by symbol."""
        return add_up((name, int(runs)) for name, runs, _ in self.lines("kernel "))

    @property
    def counted(self):
        """What ktrace counted, by symbol."""
        rows = self.report["kernels"]
        return add_up((row["symbol"], row["calls"]) for row in rows if row["kind"] == "kernel")

    @property
    def untimed(self):
        """The number of calls with no reading, by name, where there are any."""
        return add_up((row["name"], row["calls"] - row["timed"]) for row in self.report["kernels"])

    def note_count(self, code):
        return int(self.notes.get(code, ": 0.").rsplit(": ", 1)[1].strip(".").replace(",", ""))


def add_up(pairs):
    totals = Counter()
    for name, count in pairs:
        totals[name] += count
    return dict(+totals)


@contextlib.contextmanager
def gpu_turn(alone):
    """Processes share a GPU in time slices, so one that measures needs it to itself."""
    if not REAL:
        yield
        return
    # Any two files that all workers see will do. The queue keeps a lone run from starving.
    with open(__file__) as queue, open(harness.__file__) as gpu:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(gpu, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        yield


def run_once(scenario, folder, *, route="proc", version="", alone=False, **options):
    options = driver_environment(version) | options
    with gpu_turn(alone):
        done = Run(**vars(harness.run(command(scenario, route), folder, **options)))
    assert done.status or done.facts["fake"] != REAL, "the wrong driver was loaded"
    return done


def run(scenario, folder, *, counts=True, calm=False, compare=True, **options):
    """Runs the scenario bare and under ktrace, which must not change what it prints.

    counts: ktrace's counts must equal the kernels' own.
    calm: try again if the machine was so busy that the watchdog fired.
    """
    if compare:
        bare = run_once(scenario, folder / "bare", **options | dict(profiled=False, alone=False))
    for attempt in range(sized(20, 3)):
        done = run_once(scenario, folder / f"attempt-{attempt}", **options)
        if not calm or not DISTURBED & set(done.notes):
            break
    if compare:
        assert done.repeatable_output == bare.repeatable_output
    if counts:
        assert done.counted == done.runs
    return done


def assert_lasts(row, expected_ns):
    """Exact on the fake driver. On a GPU, the kernel also has to start and to count itself."""
    if REAL:
        assert 0.97 * expected_ns - 1 * US <= row["min_ns"] <= 1.03 * expected_ns + 4 * US
    else:
        expected = pytest.approx(expected_ns, abs=1 * US if harness.RUNTIME else 1)
        assert row["min_ns"] == expected and row["max_ns"] == expected


def read_log(path):
    """What FAKE_CUDA_LOG wrote."""
    lines = map(str.split, path.read_text().splitlines())
    return Counter({name: int(count) for name, count in lines})
