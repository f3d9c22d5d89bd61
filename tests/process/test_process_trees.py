"""Each process of a tree reports its own work once, and none overwrites another."""

import sys

import harness
import pytest
import subject
from subject import SUBJECT, all_calls, run, without_tsan

PYTHON_LAUNCH = """
import ctypes
def launch(name):
    ctypes.CDLL(None).probe_launch(name.encode(), True)
"""


def run_python(script, folder, **environment):
    (folder / "app.py").write_text(PYTHON_LAUNCH + script)
    return harness.run([sys.executable, "app.py"], folder, LD_PRELOAD=subject.PRELOAD,
                       **environment)


def run_shell(script, folder, **environment):
    return harness.run(["bash", "-c", script], folder, LD_PRELOAD=subject.PRELOAD, APP=SUBJECT,
                       **environment)


def test_only_processes_that_ran_kernels_report(tmp_path):
    result = run_shell('"$APP" say:idle | cat; env "$APP" launch:a:2', tmp_path)
    assert (result.stdout, result.calls) == ("idle\n", {"a": 2})


@pytest.mark.parametrize("ending, status", [("exit:0", 0), ("_exit:0", 0), ("raise:15", 15)])
def test_a_forked_child_with_no_work_writes_nothing(tmp_path, ending, status):
    result = run(f"launch:a:2 fork {{ {ending} }} wait launch:a:1", tmp_path)
    assert result.stdout == f"child {status}\n"
    subject.assert_full_report(result, {"a": 3})


@pytest.mark.parametrize("ending", ["exit:0", "_exit:0", "default:15 raise:15"])
def test_a_forked_child_reports_only_its_own_work(tmp_path, ending):
    run(f"launch:a:2 fork {{ launch:a:1 launch:b:4 {ending} }} wait launch:a:3", tmp_path)
    assert all_calls(tmp_path) == [{"a": 1, "b": 4}, {"a": 5}]


@subject.without_sanitizer
def test_children_forked_amid_launches_and_reports_do_not_hang(tmp_path):
    steps = "thread { repeat:99999 { launch:a:10 sleep:1 } } repeat:30 { fork { launch:b:1 } } wait"
    result = run(steps, tmp_path, KTRACE_INTERVAL="1ms")
    assert result.stdout == "child 0\n" * 30
    assert all_calls(tmp_path).count({"b": 1}) == 30


def test_a_child_of_vfork_does_not_end_the_parents_profile(tmp_path):
    result = run("launch:gemm:1 vfork wait launch:gemm:1", tmp_path)
    subject.assert_full_report(result, {"gemm": 2})
    assert result.stderr.count("  gemm\n") == 1


@without_tsan
def test_python_goes_on_profiling_after_subprocesses(tmp_path):
    script = """
import contextlib, subprocess
launch("a")
subprocess.run(["true"], check=True)
with contextlib.suppress(FileNotFoundError):
    subprocess.run(["no-such-program"])
launch("a")
"""
    subject.assert_full_report(run_python(script, tmp_path), {"a": 2})


@without_tsan
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_each_multiprocessing_worker_reports_its_own_work(tmp_path, method):
    script = f"""
import multiprocessing, time
if __name__ == "__main__":
    launch("parent")
    time.sleep({0.3 if harness.RUNTIME else 0})  # See before_fork.h.
    context = multiprocessing.get_context("{method}")
    workers = [context.Process(target=launch, args=(name,)) for name in "ab"]
    [worker.start() for worker in workers]
    [worker.join() for worker in workers]
"""
    run_python(script, tmp_path, KTRACE_OUTPUT="same.json", KTRACE_INTERVAL=0)
    assert all_calls(tmp_path) == [{"a": 1}, {"b": 1}, {"parent": 1}]


@without_tsan
def test_ranks_that_their_launcher_terminates_all_report(tmp_path):
    script = f"""
import os, subprocess
ranks = [subprocess.Popen(["{SUBJECT}", f"launch:a:{{rank + 1}}", "say:ready", "pause"],
                          env=os.environ | dict(RANK=str(rank), LOCAL_RANK=str(rank)),
                          stdout=subprocess.PIPE) for rank in range(3)]
[rank.stdout.readline() for rank in ranks]
[rank.terminate() for rank in ranks]
print(*(rank.wait() for rank in ranks))
"""
    assert run_python(script, tmp_path, KTRACE_OUTPUT="%r.json").stdout == "-15 -15 -15\n"
    for rank in range(3):
        assert subject.calls(harness.load_report(tmp_path / f"{rank}.json")) == {"a": rank + 1}


@pytest.mark.parametrize("joint", [";", "&"])
def test_processes_of_one_run_with_one_name_keep_all_their_reports(tmp_path, joint):
    script = f'for n in 1 2 3 4 5 6 7 8; do "$APP" launch:a:$n {joint} done; wait'
    result = run_shell(script, tmp_path, KTRACE_OUTPUT="r.json,r.txt")
    assert all_calls(tmp_path) == [{"a": n} for n in range(1, 9)]
    assert len(list(tmp_path.iterdir())) == 16
    assert result.stderr.count("another process has") >= 7


@pytest.mark.parametrize("interval, held", [("0", ".r.json.lock"), ("20ms", "r.json")])
def test_a_later_run_does_not_take_the_name_of_one_still_going(tmp_path, interval, held):
    steps = "launch:first:1 say:ready read"
    with subject.started(steps, tmp_path, KTRACE_OUTPUT="r.json", KTRACE_INTERVAL=interval) as app:
        subject.wait_until((tmp_path / held).exists)
        run("launch:second:1", tmp_path, KTRACE_OUTPUT="r.json")
        app.stdin.close()
        app.wait(timeout=90)
    assert subject.calls(harness.load_report(tmp_path / "r.json")) == {"first": 1}
    assert all_calls(tmp_path) == [{"first": 1}, {"second": 1}]


@pytest.mark.parametrize("how, output", [("execv", "r.json"), ("execv", None), ("bare", None)])
def test_a_program_does_not_overwrite_the_one_that_exec_replaced(tmp_path, how, output):
    run(f"launch:first:1 exec:{how} {{ launch:second:1 }}", tmp_path, KTRACE_OUTPUT=output)
    assert all_calls(tmp_path) == [{"first": 1}, {"second": 1}]


def test_a_later_run_replaces_an_earlier_one_even_after_a_kill(tmp_path):
    run("launch:killed:1 sleep:100 raise:9", tmp_path, status=-9, KTRACE_OUTPUT="r.json")
    script = 'for n in 1 2 3 4 5; do LD_PRELOAD=$PRELOAD "$APP" launch:a:$n; done'
    harness.run(["bash", "-c", script], tmp_path, profiled=False, PRELOAD=subject.PRELOAD,
                APP=SUBJECT, KTRACE_OUTPUT="r.json")
    assert all_calls(tmp_path) == [{"a": 5}]
    assert not list(tmp_path.glob("*.lock"))


# The shell gives the program its own pid, and makes each a run of its own, as a restart does.
RESTART = """
for name in $NAMES; do echo earlier > "$(printf "$name" $$)"; done
LD_PRELOAD=$PRELOAD exec $APP
"""


def run_restarted(app, names, folder, **environment):
    harness.run(["bash", "-c", RESTART], folder, profiled=False, PRELOAD=subject.PRELOAD, APP=app,
                NAMES=names, **environment)
    return sorted(path.name for path in folder.iterdir() if path.read_text() != "earlier\n")


def test_a_name_with_a_pid_never_replaces_an_earlier_runs_report(tmp_path):
    app = f"{SUBJECT} launch:a:1 sleep:50 try_exec:/dev/null launch:a:1"
    written = run_restarted(app, "%d.json %d.txt %d-2.json %d-2.txt", tmp_path,
                            KTRACE_OUTPUT="%p.json,%p.txt", KTRACE_INTERVAL="1ms")
    report = harness.load_report(tmp_path / written[0])
    assert written == [f"{report['process']['pid']}-3.{kind}" for kind in ("json", "txt")]
    assert subject.calls(report) == {"a": 2}


@without_tsan
def test_nor_does_one_that_the_program_asks_for_again_and_again(tmp_path):
    script = tmp_path / "app.py"
    script.write_text(PYTHON_LAUNCH + """
for _ in range(3):
    launch("a")
    assert ctypes.CDLL(None).ktrace_write_report(b"%p.json") == 0
""")
    (written,) = run_restarted(f"{sys.executable} {script}", "%d.json", tmp_path / "out",
                               KTRACE_OUTPUT="/dev/null")
    assert written.endswith("-2.json")
    assert subject.calls(harness.load_report(tmp_path / "out" / written)) == {"a": 3}
