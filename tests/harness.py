"""Runs programs under the built library, and reads their reports."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("TEST_BUILD", ROOT / "build")).resolve()
LIBRARY = BUILD / "libktrace.so"
KTRACE = BUILD / "ktrace"
# A sanitizer's runtime must come first in LD_PRELOAD. Empty in a plain build.
RUNTIME = os.environ.get("TEST_SANITIZER_RUNTIME", "")


def preload(*libraries):
    """The LD_PRELOAD value for these libraries."""
    return ":".join(str(path) for path in (RUNTIME, *libraries) if path)


def clean_environment(**changes):
    """This environment with no ktrace setting in it. A change to None removes the variable."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("KTRACE_")}
    return {name: str(value) for name, value in (kept | changes).items() if value is not None}


def load_report(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


@dataclass
class Run:
    status: int
    stdout: str
    stderr: str
    folder: Path

    @property
    def reports(self):
        return [load_report(path) for path in sorted(self.folder.glob("ktrace-*.json"))]

    @property
    def report(self):
        reports = self.reports
        assert len(reports) == 1, f"{len(reports)} reports; stderr:\n{self.stderr}"
        return reports[0]

    @property
    def kernels(self):
        """The report's rows by name."""
        return {row["name"]: row for row in self.report["kernels"]}

    @property
    def calls(self):
        return {name: row["calls"] for name, row in self.kernels.items()}

    @property
    def notes(self):
        """The report's messages by code."""
        return {note["code"]: note["message"] for note in self.report["notes"]}


def run(command, folder, *, profiled=True, status=0, timeout=120, **environment):
    """Runs the command in the folder and checks its exit status, unless that is None."""
    Path(folder).mkdir(parents=True, exist_ok=True)
    defaults = {"LD_PRELOAD": preload(LIBRARY)} if profiled else {}
    done = subprocess.run(
        [str(word) for word in command],
        cwd=folder,
        env=clean_environment(**(defaults | environment)),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout,
    )
    assert status in (None, done.returncode), f"status {done.returncode}; stderr:\n{done.stderr}"
    return Run(done.returncode, done.stdout, done.stderr, Path(folder))
