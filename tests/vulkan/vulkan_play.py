"""Runs scripts of Vulkan calls under ktrace. player.h lists the actions."""

import functools
import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import harness
import pytest

FOLDER = harness.BUILD / "tests" / "vulkan"
LAYER_FOLDERS = [Path(root, "share/vulkan/explicit_layer.d") for root in ("/usr", "/usr/local")]
LAVAPIPE = sorted(Path("/usr/share/vulkan/icd.d").glob(f"lvp_icd*{os.uname().machine}.json")) or \
    sorted(Path("/usr/share/vulkan/icd.d").glob("lvp_icd.json"))
VALIDATION = any((path / "VkLayer_khronos_validation.json").exists() for path in LAYER_FOLDERS)

# A device with three named kernels, a pool, and primary buffers 0 to 2.
KERNELS = "pipeline 0 a; pipeline 1 b; pipeline 2 c"
BUFFERS = "pool 0 0; allocate 0 0; allocate 1 0; allocate 2 0"
SETUP = f"open; {KERNELS}; {BUFFERS};"
FINISH = "; wait; counts; close"
PAINTERS = "painter 0 p; painter 1 q; painter 2 r"

needs_validation = pytest.mark.skipif(not VALIDATION, reason="no Khronos validation layer")
needs_lavapipe = pytest.mark.skipif(harness.REAL_GPU, reason="NVIDIA's driver fails this by itself")


def driver_environment(fake):
    """The fake layer is written for lavapipe. Other scripts run on the machine's first device."""
    if not fake:
        return {}
    if not LAVAPIPE:
        pytest.skip("the fake layer needs lavapipe")
    return {
        "PLAYER_FAKES": 1,
        "VK_ICD_FILENAMES": LAVAPIPE[0],
        "VK_LAYER_PATH": ":".join(map(str, [FOLDER, *LAYER_FOLDERS])),
    }


def messages(run):
    return Counter(re.findall(r"Validation (?:Error|Warning): \[ (\S+) \]", run.stdout))


def play(script, folder, *, validate=None, program="player", prefix=(), **environment):
    """Any FAKE_ variable turns the fake layer on. Without it, validation is on where installed,
    and must say nothing that it does not say about the program alone."""
    fake = any(name.startswith("FAKE_") for name in environment)
    environment = driver_environment(fake) | {"KTRACE_BUDGET": "all"} | environment
    if VALIDATION and (not fake if validate is None else validate):
        environment |= {
            "PLAYER_VALIDATES": 1,
            "VK_LAYER_ENABLES": "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
            "VK_LAYER_DUPLICATE_MESSAGE_LIMIT": 0,
        }
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "script").write_text(script, encoding="utf-8")
    command = [*prefix, FOLDER / program, folder / "script"]

    run = harness.run(command, folder, **environment)
    if "no rays" in run.stdout:
        pytest.skip("the driver traces no rays")
    if messages(run):
        alone = harness.run(command, folder / "alone", **environment | {"LD_PRELOAD": None})
        assert not messages(run) - messages(alone), run.stdout
    return run


def canvas(options="", layouts=True):
    """SETUP, with images to draw to and copy. The fake layer's clock does without layouts."""
    return f"{SETUP} canvas {options};" + "begin 0; layouts; end; submit 0; wait;" * layouts


def operations(run, *fields):
    return {row["name"]: tuple(map(row.get, fields)) for row in run.report["operations"]}


def own_counts(run):
    """How often each kernel says that it ran, by the name that SETUP gives it."""
    counts = Counter()
    for kernel, count in re.findall(r"^count (\d+) (\d+)$", run.stdout, re.MULTILINE):
        counts[chr(ord("a") + int(kernel))] += int(count)
    return dict(counts)


def column(run, field):
    return {name: row[field] for name, row in run.kernels.items()}


def assert_all_timed(run, expected):
    assert run.calls == expected
    assert column(run, "timed") == expected
    assert own_counts(run) == expected


def scope_paths(report):
    """Each scope's path, by its index."""
    paths = [""]
    for node in report["scopes"][1:]:
        paths.append(f"{paths[node['parent']]}/{node['name']}")
    return paths


def calls_by_scope(run):
    report = run.report
    paths, calls = scope_paths(report), Counter()
    for row in report["kernels"]:
        for site in row["sites"]:
            calls[f"{paths[site['scope']]}:{row['name']}"] += site["calls"]
    return dict(calls)


@functools.cache
def has_vulkan_ffmpeg():
    try:
        done = subprocess.run(["ffmpeg", "-filters"], capture_output=True, text=True, check=False)
    except FileNotFoundError:
        return False
    return "hflip_vulkan" in done.stdout
