"""Child processes under time limits. bench/workers/serve.h describes what a worker is."""

import contextlib
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn


class Failure(Exception):
    """One measurement could not be made. The others go on."""


class Child:
    """A command in a process group of its own. Its output goes to STEM.out and STEM.log."""

    def __init__(self, command: Sequence[str], stem: Path, limit_s: float) -> None:
        self.stem, self.limit_s = stem, limit_s
        self.failure: Failure | None = None
        with self.file(".out").open("wb") as out, self.file(".log").open("wb") as log:
            self.process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=out, stderr=log, start_new_session=True
            )

    def file(self, suffix: str) -> Path:
        return self.stem.with_name(self.stem.name + suffix)

    def fail(self, what: str) -> NoReturn:
        self.kill()
        last_lines = self.file(".log").read_text(errors="replace").strip().splitlines()[-4:]
        self.failure = Failure("\n    ".join([f"{self.stem.name} {what}", *last_lines]))
        raise self.failure

    def kill(self) -> None:
        if self.process.returncode is None:
            os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()

    def wait(self) -> str:
        """Waits for a clean end, and returns what it printed."""
        try:
            status = self.process.wait(self.limit_s)
        except subprocess.TimeoutExpired:
            self.fail(f"did not end within {self.limit_s:g} s")
        if status:
            self.fail(f"ended with status {status}")
        return self.file(".out").read_text(errors="replace")


@dataclass(frozen=True)
class Block:
    """Some steps in a row."""

    wall_s: float
    cpu_s: float
    result: float


class Worker(Child):
    def __init__(self, command: Sequence[str], stem: Path, limit_s: float) -> None:
        self.folder = tempfile.TemporaryDirectory()
        address = f"{self.folder.name}/socket"
        self.listener = socket.create_server(address, family=socket.AF_UNIX)
        self.channel: socket.socket | None = None
        self.pid = 0  # Of the program itself, which may be under a script or another profiler.
        super().__init__(["env", f"BENCH_SOCKET={address}", *command], stem, limit_s)

    def connect(self) -> socket.socket:
        if self.failure:
            raise self.failure
        deadline = time.monotonic() + self.limit_s
        self.listener.settimeout(0.1)
        while not self.channel:
            try:
                self.channel, _ = self.listener.accept()
            except TimeoutError:
                if self.process.poll() is not None:
                    self.fail(f"ended with status {self.process.returncode} before its first step")
                if time.monotonic() > deadline:
                    self.fail(f"was not ready within {self.limit_s:g} s")
            else:
                peer = self.channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
                self.pid = struct.unpack("3i", peer)[0]
                self.channel.settimeout(self.limit_s)
        return self.channel

    def send(self, *script: str | int) -> None:
        try:
            self.connect().sendall(os.fsencode("\t".join(map(str, script)) + "\n"))
        except OSError as error:
            self.fail(f"took no orders: {error}")

    def receive(self) -> list[Block]:
        channel, answer = self.connect(), b""
        try:
            while not answer.endswith(b"done\n"):
                if not (more := channel.recv(1 << 16)):
                    self.wait()
                    self.fail("ended in the middle of its steps")
                answer += more
        except OSError as error:
            self.fail(f"gave no answer: {error}")
        return [Block(*map(float, line.split())) for line in answer.splitlines()[:-1]]

    def run(self, *script: str | int) -> list[Block]:
        self.send(*script)
        return self.receive()

    def step_seconds(self) -> float:
        """How long a step takes, from about a fifth of a second of them."""
        steps = max(1, round(0.2 / self.run(1, 1)[1].wall_s))
        return self.run(steps)[0].wall_s / steps

    def pin(self, cores: Iterable[int]) -> None:
        self.connect()
        with contextlib.suppress(FileNotFoundError):
            for thread in os.listdir(f"/proc/{self.pid}/task"):
                with contextlib.suppress(ProcessLookupError):
                    os.sched_setaffinity(int(thread), cores)

    def peak_mib(self) -> float | None:
        """The most resident memory so far, where the kernel says."""
        found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{self.pid}/status").read_text())
        return int(found[1]) / 1024 if found else None

    def dismiss(self) -> None:
        """Tells it to end."""
        if self.channel:
            self.channel.close()
        self.listener.close()
        self.folder.cleanup()
