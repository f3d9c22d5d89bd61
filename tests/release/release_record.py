"""What ktrace 0.1.0 (commit acc1249) released, as kept in released/, and how to observe it today.

Nothing in released/ is ever changed or regenerated: users' scripts and programs depend on it.
"""

import json
from pathlib import Path

import harness

RELEASED = Path(__file__).parent / "released"
SAMPLES = harness.ROOT / "tests/report/samples"
SAMPLE = SAMPLES / "format1.json"
EDGES = harness.BUILD / "examples/vulkan/edges"
JSON_TYPES = {dict: "object", list: "array", str: "string", bool: "boolean", int: "number",
              float: "number"}


def released(name):
    lines = (RELEASED / name).read_text(encoding="utf-8").splitlines()
    assert lines
    return lines


def assert_kept(name, present):
    """Each line of the list is still present. More may be."""
    assert [line for line in released(name) if line not in present] == []


def ktrace(folder, *words, status=0, **environment):
    return harness.run([harness.KTRACE, *words], folder, profiled=False, status=status,
                       **environment)


def profile(folder, *words, status=0, **environment):
    return ktrace(folder, "run", *words, status=status, LD_PRELOAD=harness.preload() or None,
                  **environment)


def json_fields(value, path=""):
    """Such as ".kernels[].calls number", for each member that is not null."""
    found = {f"{path} {JSON_TYPES[type(value)]}"} if path and value is not None else set()
    if isinstance(value, dict):
        return found.union(*(json_fields(item, f"{path}.{key}") for key, item in value.items()))
    if isinstance(value, list):
        return found.union(*(json_fields(item, f"{path}[]") for item in value))
    return found


def save_variant(path, change):
    """Saves the sample, after `change` has edited it in place."""
    report = json.loads(SAMPLE.read_text(encoding="utf-8"))
    change(report)
    path.write_text(json.dumps(report))
    return path


def save_run(path, **kernels):
    """A report in which each kernel was timed 100 times, always at the given nanoseconds."""
    def row(name, ns):
        times = {"calls": 100, "timed": 100, "total_ns": 100 * ns, "min_ns": ns, "max_ns": ns,
                 "first_ns": ns, "last_ns": ns, "readings": [100, ns, 0], "histogram": [ns, 100]}
        return {"name": name, "api": "cuda", "device": 0, "shapes": [times], **times}

    path.write_text(json.dumps({"format": 1, "devices": [{"name": "GPU", "api": "cuda"}],
                                "kernels": [row(*kernel) for kernel in kernels.items()]}))
    return path
