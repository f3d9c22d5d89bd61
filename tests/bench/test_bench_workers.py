"""Workers that misbehave cost one measurement, and leave nothing running."""

import sys
import time
from pathlib import Path

import harness
import pytest
from ktrace_bench.programs import python_worker
from ktrace_bench.worker import Child, Failure, Worker

APPS = """
import itertools, time
def counts(): return itertools.count(1).__next__
def crashes(): raise SystemExit("no such device")
def hangs(): return lambda: time.sleep(600)
APPS = globals()
"""


@pytest.fixture
def hire(tmp_path):
    hired = []
    (tmp_path / "apps.py").write_text(APPS)

    def start(command):
        if isinstance(command, str):
            command = python_worker(tmp_path / "apps.py", command)
        hired.append(Worker(command, tmp_path / "worker", 60))
        return hired[-1]

    yield start
    for worker in hired:
        worker.dismiss()
        worker.kill()


def test_a_python_worker_runs_each_block_of_a_long_script(hire):
    worker = hire("counts")
    assert [block.result for block in worker.run(3, "getpid", 2)] == [3, 5]
    assert worker.run(*[1] * 50_000)[-1].result == 50_005
    worker.dismiss()
    assert worker.wait() == ""


def test_a_c_worker_passes_text_to_a_function(hire):
    worker = hire([harness.BUILD / "bench/workers/spawns"])
    assert len(worker.run("puts=a b=c", 1, 2)) == 2
    worker.dismiss()
    assert worker.wait() == "a b=c\n"


def test_a_crash_is_reported_with_its_last_words_every_time(hire):
    worker = hire("crashes")
    for _ in range(2):
        with pytest.raises(Failure, match="status 1\n.*no such device"):
            worker.run(1)


def test_a_program_that_never_connects_is_reported(hire):
    with pytest.raises(Failure, match="status 3 before its first step"):
        hire([sys.executable, "-c", "raise SystemExit(3)"]).run(1)


def test_a_hung_worker_is_killed(hire):
    worker = hire("hangs")
    worker.connect().settimeout(0.2)
    with pytest.raises(Failure, match="no answer"):
        worker.run(1)
    assert worker.process.returncode < 0


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it did not happen in a minute"
        time.sleep(0.01)


def is_running(pid):
    try:
        return "\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False


def test_a_time_limit_ends_a_scripts_children_too(tmp_path):
    child = Child(["sh", "-c", "sleep 600 & echo $!; wait"], tmp_path / "script", 0.1)
    wait_until(child.file(".out").read_text)
    with pytest.raises(Failure, match="did not end within 0.1 s"):
        child.wait()
    pid = int(child.file(".out").read_text())
    wait_until(lambda: not is_running(pid))
