"""Runs the CUDA scenarios on the fake driver or, with TEST_REAL_GPU=1, on the machine's own."""

import contextlib
import fcntl
import os
import threading
from collections import Counter
from pathlib import Path

import harness
import pytest

REAL = os.environ.get("TEST_REAL_GPU") == "1"
BUILT = harness.BUILD / "tests" / "cuda"
TOOLKIT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"))
US = 1000
MIB = 1 << 20
BUDGETS = {"default": None, "1%": "1%", "all": "all"}
ONE_QUEUE = {"CUDA_DEVICE_MAX_CONNECTIONS": 1}
MOST_KERNELS_OF_A_SMALL_GRAPH = 4

needs_fake = pytest.mark.skipif(REAL, reason="needs the fake driver")


def sized(fake, real):
    return real if REAL else fake


# Below compute capability 9.0, ktrace times launches in another way.
on_each_capability = pytest.mark.parametrize("capability", sized(["9.0", "8.0"], ["own"]))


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

    @property
    def missed(self):
        """The same, but for what a real host or GPU, shared with other tests, was too late for."""
        late = ("cuda-stall", "cuda-gate-expired", "cuda-shared-queue")
        replays = self.note_count("cuda-graph-not-ready")
        most = sum(map(self.note_count, late)) + replays * MOST_KERNELS_OF_A_SMALL_GRAPH
        excused = REAL and sum(self.untimed.values()) <= most
        return {} if excused else self.untimed

    def note_count(self, code):
        return int(self.notes.get(code, ": 0.").rsplit(": ", 1)[1].strip(".").replace(",", ""))


def add_up(pairs):
    totals = Counter()
    for name, count in pairs:
        totals[name] += count
    return dict(+totals)


has_turn = threading.Event()


@contextlib.contextmanager
def gpu_turn(alone):
    """Processes share a GPU in time slices, so one that measures needs it to itself."""
    if not REAL or has_turn.is_set():
        yield
        return
    # Any two files that all workers see will do. The queue keeps a lone run from starving.
    with open(__file__) as queue, open(harness.__file__) as gpu:
        fcntl.flock(queue, fcntl.LOCK_EX)
        fcntl.flock(gpu, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        fcntl.flock(queue, fcntl.LOCK_UN)
        has_turn.set()
        try:
            yield
        finally:
            has_turn.clear()


def run_once(
    scenario, folder, *, route="proc", version="", capability=None, alone=False, **options
):
    if not REAL:
        libraries = harness.preload(*[harness.LIBRARY] * options.get("profiled", True))
        # Before a sanitizer's runtime, which would hide the driver's lock inside a sleep.
        preload = f"{BUILT / 'clock' / 'libvirtual_clock.so'}:{libraries}"
        options = {"LD_PRELOAD": preload, "FAKE_CUDA_CAPABILITY": capability} | options
    options = driver_environment(version) | options
    with gpu_turn(alone):
        done = Run(**vars(harness.run(command(scenario, route), folder, **options)))
    assert done.status or done.facts["fake"] != REAL, "the wrong driver was loaded"
    return done


def run_bare(scenario, folder, **options):
    return run_once(scenario, folder / "bare", **options | dict(profiled=False))


def run(scenario, folder, *, counts=True, compare=True, **options):
    """Runs the scenario bare and under ktrace, which must not change what it prints.

    counts: ktrace's counts must equal the kernels' own.
    """
    if compare:
        bare = run_bare(scenario, folder, **options | dict(alone=False))
    done = run_once(scenario, folder / "profiled", **options)
    if compare:
        assert done.repeatable_output == bare.repeatable_output
    if counts:
        assert done.counted == done.runs
    return done


def run_at_each_budget(scenario, folder, *, counts=True, **options):
    """Checks what run() does. Returns the bare run, and the others by budget."""
    bare = run_bare(scenario, folder, **options)
    runs = {
        name: run_once(scenario, folder / name.strip("%"), KTRACE_BUDGET=budget, **options)
        for name, budget in BUDGETS.items()
    }
    outputs = {name: done.repeatable_output for name, done in runs.items()}
    assert outputs == dict.fromkeys(runs, bare.repeatable_output)
    for done in runs.values():
        assert not counts or done.counted == done.runs
    return bare, runs


def figure(runs, name):
    return {budget: done.figures[name] for budget, done in runs.items()}


def assert_lasts(row, expected_ns, slack_ns=1):
    """Exact on the fake driver. On a GPU, the kernel also has to start and to count itself."""
    if REAL:
        assert 0.97 * expected_ns - 1 * US <= row["min_ns"] <= 1.03 * expected_ns + 4 * US
    else:
        expected = pytest.approx(expected_ns, abs=slack_ns)
        assert row["min_ns"] == expected and row["max_ns"] == expected


def read_log(path):
    """What FAKE_CUDA_LOG wrote."""
    lines = map(str.split, path.read_text().splitlines())
    return Counter({name: int(count) for name, count in lines})
