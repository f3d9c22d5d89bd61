"""Runs programs under the built library, and reads their reports."""

import functools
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
REAL_GPU = os.environ.get("TEST_REAL_GPU") == "1"


def preload(*libraries):
    """The LD_PRELOAD value for these libraries."""
    return ":".join(str(path) for path in (RUNTIME, *libraries) if path)


def clean_environment(**changes):
    """This environment with no ktrace setting in it. A change to None removes the variable."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("KTRACE_")}
    return {name: str(value) for name, value in (kept | changes).items() if value is not None}


@functools.cache
def validator():
    import jsonschema

    schema = json.loads((ROOT / "docs" / "report.schema.json").read_text(encoding="utf-8"))
    return jsonschema.validators.validator_for(schema)(schema)


@functools.lru_cache(maxsize=16)
def validate(text):
    validator().validate(json.loads(text))


def load_report(path):
    """Reads a report and checks it against the schema, except on a GPU machine, which may lack
    the package for that."""
    text = Path(path).read_text(encoding="utf-8")
    if not REAL_GPU:
        validate(text)
    return json.loads(text)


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
    if RUNTIME and Path(command[0]) == KTRACE and "run" not in command and "doctor" not in command:
        # Other programs, and the drivers that they load, have leaks of their own.
        defaults["ASAN_OPTIONS"] = os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=1"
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
