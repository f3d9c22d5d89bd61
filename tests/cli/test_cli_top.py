"""ktrace top, once and on a terminal."""

import os
import signal
import socket
import termios

import harness
import pytest
from cli_samples import Terminal, kernel, ktrace, save, untimed, wait_for

RUNNING = {"finished": False, "host": socket.gethostname(), "pid": os.getpid()}
DEAD_PID = 2**22  # Linux's pids stay below this, so no new process can take it.
TOP = [harness.KTRACE, "top", "--delay", "50ms"]


def save_step(path, seconds, warm_calls, loop_calls, **process):
    kernels = [kernel("warm_up", [1e6] * warm_calls), kernel("loop", [1e5] * loop_calls)]
    save(path, kernels, elapsed_ns=seconds * 1e9, **(RUNNING | process))


def test_running_processes_are_added_up_and_old_reports_are_not(tmp_path):
    save_step(tmp_path / "0.json", 1, 100, 1000)
    save_step(tmp_path / "1.json", 1, 300, 3000, host="elsewhere")
    save_step(tmp_path / "done.json", 1, 7, 7, finished=True)
    save_step(tmp_path / "killed.json", 1, 7, 7, pid=DEAD_PID)
    (tmp_path / "package.json").write_text("{}")
    text = ktrace(tmp_path, "top").stdout
    assert text.startswith("app: 2 of 2 processes running, on Test GPU\nGPU 40.0% busy; 800 ms")
    assert "##### 50.0% 400 1.00 ms 400 ms 400 warm_up" in " ".join(text.split())
    assert "\x1b" not in text


def test_a_killed_process_is_not_revived_by_a_restart_with_its_pid(tmp_path):
    save_step(tmp_path / "7.json", 1, 1, 1, started_unix=100)
    os.utime(tmp_path / "7.json", (200, 200))
    save_step(tmp_path / "7-2.json", 1, 1, 1, started_unix=200)
    assert ktrace(tmp_path, "top").stdout.startswith("app: running")


@pytest.mark.parametrize("process, state", [
    ({"finished": True}, "finished"), ({"pid": DEAD_PID}, "ended with no final report")])
def test_with_nothing_running_the_newest_report_is_shown(tmp_path, process, state):
    save_step(tmp_path / "old.json", 1, 1, 1, finished=True, program="old")
    os.utime(tmp_path / "old.json", (1, 1))
    save_step(tmp_path / "new.json", 1, 1, 1, **process)
    assert ktrace(tmp_path, "top").stdout.startswith(f"app: {state},")


def test_a_table_is_sorted_and_cut_and_its_names_stay_text(tmp_path):
    save(tmp_path / "r.json", [kernel("rare", [1e6]), untimed("often\x1b[2J", 90)])
    lines = ktrace(tmp_path, "top", "r.json", "--sort", "calls", "-n", "1").stdout.splitlines()
    assert [line.split() for line in lines[4:]] == [["-", "90", "-", "-", "90", "often\\x1b[2J"]]


@pytest.mark.parametrize("words, message", [
    ([], "no JSON report in this folder"),
    (["missing.json"], "missing.json: No such file"),
    (["bad.json"], "bad.json: not a ktrace report"),
    (["--delay", "soon"], "--delay=soon: expected a time"),
])
def test_with_nothing_to_show_it_exits_2(tmp_path, words, message):
    (tmp_path / "bad.json").write_text("{}")
    assert message in ktrace(tmp_path, "top", *words, status=2).stderr


@pytest.fixture
def tmux(tmp_path):
    def call(*words, status=0):
        return harness.run(["tmux", "-S", "socket", "-f", "/dev/null", *words], tmp_path,
                           profiled=False, status=status).stdout

    call("new-session", "-d", "-x", "100", "-y", "12", *TOP)
    yield call
    call("send-keys", "q")
    wait_for(lambda: not call("list-sessions", status=None))


def screen_with(tmux, text):
    def look():
        screen = tmux("capture-pane", "-p")
        return text in screen and screen.splitlines()

    return wait_for(look)


def test_the_screen_follows_a_job_from_before_its_start_to_its_end(tmp_path, tmux):
    screen_with(tmux, "Waiting for a JSON report in this folder")
    save_step(tmp_path / "job.json", 1, 500, 1000)
    assert screen_with(tmux, "1-2 of 2")[4].endswith("warm_up")

    save_step(tmp_path / "job.json", 3, 500, 9000)
    screen_with(tmux, "GPU 40.0% busy")
    assert screen_with(tmux, "9,000")[4].split() == (
        "########## 100.0% 4.00 k 100 us 900 ms 9,000 loop".split())

    save_step(tmp_path / "job.json", 4, 500, 9500, finished=True)
    screen_with(tmux, "app: finished")

    save_step(tmp_path / "next.json", 1, 1, 1, program="next")
    screen_with(tmux, "next: running")


def test_a_process_that_has_ended_adds_to_the_totals_but_not_to_now(tmp_path):
    save(tmp_path / "0.json", [kernel("k", [1e6] * 100)], **RUNNING)
    save(tmp_path / "1.json", [kernel("k", [1e6] * 800)])
    text = " ".join(ktrace(tmp_path, "top", "0.json", "1.json").stdout.split())
    assert "1 of 2 processes running" in text and "GPU 10.0% busy" in text
    assert text.endswith("100.0% 100 1.00 ms 900 ms 900 k")


def test_keys_scroll_and_sort_and_the_screen_follows_the_window(tmp_path, tmux):
    save(tmp_path / "job.json", [kernel(f"k{i:02}", [1e6 / i / i] * i) for i in range(1, 31)])
    screen_with(tmux, "1-7 of 30")
    for keys, shown, first in [(["Down", "Down", "Up"], "2-8 of", "k02"),
                               (["NPage"] * 9, "24-30 of", "k24"), (["PPage"], "17-23 of", "k17"),
                               (["Home"], "1-7 of", "k01"), (["s", "s"], "sort: calls/s", "k30")]:
        tmux("send-keys", *keys)
        assert screen_with(tmux, shown)[4].endswith(first)
    tmux("resize-window", "-x", "60", "-y", "20")
    assert "#" not in "".join(screen_with(tmux, "1-15 of 30"))


@pytest.mark.parametrize("ending, status", [("q", 0), (signal.SIGTERM, -signal.SIGTERM)])
def test_the_terminal_is_restored(tmp_path, ending, status):
    with Terminal(TOP, tmp_path) as terminal:
        terminal.expect("q quit")
        assert not termios.tcgetattr(terminal.slave)[3] & termios.ECHO
        terminal.type(ending) if ending == "q" else terminal.process.send_signal(ending)
        assert terminal.finish() == status
        assert termios.tcgetattr(terminal.slave)[3] & termios.ECHO
        assert terminal.output.endswith("\x1b[?25h\x1b[?1049l")
