"""Programs from conda-forge for tests. Each is installed once, outside the tree."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ktrace-tests"


def environment(name, *packages):
    """The folder that holds these packages. Skips the test when they cannot be had."""
    folder, ready = CACHE / name, CACHE / name / "ready"
    if ready.exists():
        return folder
    if not shutil.which("micromamba"):
        pytest.skip(f"needs micromamba, to install {' '.join(packages)}")

    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not ready.exists():
            shutil.rmtree(folder, ignore_errors=True)
            done = subprocess.run(
                ["micromamba", "create", "--quiet", "--yes", "--no-pyc", "--prefix", folder,
                 "--override-channels", "--channel", "conda-forge", *packages],
                capture_output=True, text=True,
            )
            if done.returncode:
                pytest.skip(f"could not install {' '.join(packages)}: {done.stderr[-300:]}")
            ready.touch()
    return folder
