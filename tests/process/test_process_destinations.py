"""An output that is a link, a FIFO or a device stays one."""

import fcntl
import json
import os
import socket
import subprocess

import harness
import pytest
import subject
from subject import run

MANY_KERNELS = " ".join(f"launch:kernel{i:03}:1" for i in range(300))


@pytest.mark.parametrize("exists", [True, False])
def test_the_end_of_a_chain_of_links_is_written(tmp_path, exists):
    target = tmp_path / "store/deep/latest"
    (tmp_path / "links").mkdir()
    (tmp_path / "r.json").symlink_to(tmp_path / "links/next")
    (tmp_path / "links/next").symlink_to("../store/deep/latest")
    if exists:
        target.parent.mkdir(parents=True)
        target.write_text("old")
    run("launch:a:1 sleep:20 launch:a:1", tmp_path, KTRACE_OUTPUT="r.json", KTRACE_INTERVAL="1ms")
    assert subject.calls(harness.load_report(target)) == {"a": 2}
    assert (tmp_path / "r.json").resolve() == target
    assert list(target.parent.iterdir()) == [target]


def test_a_second_process_does_not_overwrite_the_first_through_a_link(tmp_path):
    (tmp_path / "r.json").symlink_to("target")
    run("launch:first:1 exec:execv { launch:second:1 }", tmp_path, KTRACE_OUTPUT="r.json")
    assert subject.all_calls(tmp_path) == [{"first": 1}, {"second": 1}]


def test_a_ring_of_links_gets_a_message(tmp_path):
    (tmp_path / "r.json").symlink_to("r.json")
    result = run("launch:a:1", tmp_path, KTRACE_OUTPUT="r.json")
    assert result.stderr.count("r.json: Too many levels of symbolic links") == 1
    assert (tmp_path / "r.json").is_symlink()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a link to another user")
def test_another_users_link_in_a_shared_folder_is_not_followed(tmp_path):
    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    (tmp_path / "mine").write_text("mine")
    (shared / "r.json").symlink_to("../mine")
    os.lchown(shared / "r.json", 65534, 65534)
    assert "r.json: Permission denied" in run("launch:a:1", shared, KTRACE_OUTPUT="r.json").stderr
    assert (tmp_path / "mine").read_text() == "mine"


@pytest.fixture
def fifo(tmp_path):
    os.mkfifo(tmp_path / "r.json")
    yield tmp_path / "r.json"
    assert (tmp_path / "r.json").is_fifo()


def open_to_read(fifo):
    return open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK))


@pytest.mark.parametrize("ending, status", [("exit:0", 0), ("_exit:3", 3), ("raise:15", -15)])
def test_a_fifo_gets_the_last_report_and_no_other(tmp_path, fifo, ending, status):
    with open_to_read(fifo) as reader:
        run(f"at_end {{ launch:late:1 }} launch:a:1 sleep:20 launch:a:1 {ending}", tmp_path,
            status=status, KTRACE_OUTPUT="r.json,copy.json", KTRACE_INTERVAL="1ms")
        report = json.load(reader)
    assert report["process"]["finished"]
    assert subject.calls(report) == subject.calls(harness.load_report(tmp_path / "copy.json"))
    assert subject.calls(report)["a"] == 2


def test_a_fifo_with_no_reader_gets_a_message_and_the_table(tmp_path, fifo):
    result = run("launch:gemm:1 exit:3", tmp_path, status=3, KTRACE_OUTPUT=fifo, KTRACE_QUIET=1)
    assert result.stderr.count(f"cannot write {fifo}: no process is reading it") == 1
    assert "  gemm\n" in result.stderr


def test_a_reader_that_takes_nothing_does_not_block_the_exit(tmp_path, fifo):
    with open_to_read(fifo) as reader:
        fcntl.fcntl(reader, fcntl.F_SETPIPE_SZ, 4096)
        result = run(MANY_KERNELS, tmp_path, KTRACE_OUTPUT=fifo)
    assert "its reader has stopped reading" in result.stderr
    assert "  kernel299\n" in result.stderr


def run_into(stdout, steps, folder, **environment):
    return subprocess.run(
        [subject.SUBJECT, *steps.split()], cwd=folder, stdout=stdout, stderr=subprocess.PIPE,
        env=harness.clean_environment(LD_PRELOAD=subject.PRELOAD, **environment), text=True,
        timeout=90, check=True)


@pytest.mark.parametrize("no_threads", [0, 1])
def test_a_reader_that_has_gone_raises_no_signal(tmp_path, no_threads):
    reader, writer = os.pipe()
    os.close(reader)
    done = run_into(writer, "launch:a:1", tmp_path, KTRACE_OUTPUT="/dev/stdout",
                    FAIL_THREADS=no_threads)
    os.close(writer)
    assert "cannot write /dev/stdout: Broken pipe" in done.stderr


def test_a_link_to_stdout_gives_it_a_format(tmp_path):
    (tmp_path / "r.json").symlink_to("/dev/stdout")
    result = run(f"print:result {MANY_KERNELS}", tmp_path, KTRACE_OUTPUT="r.json")
    assert len(json.loads(result.stdout.removeprefix("result\n"))["kernels"]) == 300


def test_a_log_on_stdout_is_added_to_and_not_replaced(tmp_path):
    with open(tmp_path / "log", "w") as log:
        run_into(log, "say:before launch:gemm:1", tmp_path, KTRACE_OUTPUT="/dev/stdout")
        log.write("after\n")
    text = (tmp_path / "log").read_text()
    assert text.startswith("before\nktrace") and "gemm" in text and text.endswith("\nafter\n")


def test_a_socket_on_stdout_gets_the_report(tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        run_into(theirs, "launch:gemm:1", tmp_path, KTRACE_OUTPUT="/dev/stdout")
        assert b"gemm" in ours.recv(1 << 16, socket.MSG_DONTWAIT)


def test_a_terminal_needs_no_extension_and_no_file_is_made(tmp_path):
    ours, theirs = os.openpty()
    result = run("launch:gemm:1", tmp_path, KTRACE_OUTPUT=os.ttyname(theirs), KTRACE_QUIET=1)
    os.close(theirs)
    with open(ours, "rb") as terminal:
        assert terminal.readline().startswith(b"ktrace")
    assert (result.stderr, list(tmp_path.iterdir())) == ("", [])
