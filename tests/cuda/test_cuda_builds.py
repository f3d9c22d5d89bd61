"""Builds of one kernel get a row each, and one build has one row however it is reached."""

import re
import struct

import cuda_harness as cuda
import harness
import pytest
from cuda_harness import US

NVCC = cuda.TOOLKIT / "bin" / "nvcc"
SOURCE = 'extern "C" __global__ void generated(float *x) { x[threadIdx.x] *= FACTOR; }\n'


def by_calls(run):
    return {row["calls"]: row for row in run.report["kernels"]}


@pytest.mark.parametrize("fate", ["kept", "unloaded"])
@pytest.mark.parametrize("builds", [1, 2])
def test_a_build_is_one_row_by_every_way_and_no_call_fails(builds, fate, tmp_path):
    run = cuda.run(f"every_way {builds} {fate}", tmp_path, CUDA_LOG_FILE="stderr")
    assert list(run.calls.values()) == [44] * builds
    assert "[CUDA]" not in run.stderr


@pytest.mark.parametrize("version", cuda.sized(["", "11.4"], [""]))
def test_each_build_has_its_own_name_id_resources_and_time(version, tmp_path):
    rows = by_calls(cuda.run("builds 1234", tmp_path, route="dlsym", version=version))
    assert len({row["build"] for row in rows.values()}) == 4
    for build, row in rows.items():
        assert row["symbol"] == "generated"
        assert row["name"] == row["id"] == f"generated #{row['build']}"
        assert row["resources"]["static_shared_bytes"] == (1024 * build if build > 2 else 0)
    assert rows[4]["min_ns"] == pytest.approx(40 * US, abs=5 * US)


def test_a_build_is_the_same_in_every_run_and_is_tagged_only_beside_another(tmp_path):
    forward, backward, alone = (
        by_calls(cuda.run(f"builds {digits}", tmp_path / digits)) for digits in ("12", "321", "2"))
    assert [forward[build]["id"] for build in (1, 2)] == [backward[build]["id"] for build in (1, 2)]
    assert alone[2]["name"] == alone[2]["id"] == "generated"
    assert alone[2]["build"] == forward[2]["build"]


def hash_of(path):
    of_file, in_memory = harness.run(
        [cuda.BUILT / "hash_image", path], path.parent, profiled=False).stdout.split()
    assert of_file == in_memory
    return int(of_file, 16)


def compiled(folder, form, factor):
    folder.mkdir()
    (folder / "kernel.cu").write_text(SOURCE)
    # Line tables hold the folder. In a fatbin they cannot be told from the code.
    source = ["kernel.cu"] if form == "fatbin" else ["-lineinfo", folder / "kernel.cu"]
    command = [NVCC, f"-{form}", "-arch=sm_90", f"-DFACTOR={factor}", "-o", "image", *source]
    harness.run(command, folder, profiled=False)
    return folder / "image"


@pytest.mark.skipif(not NVCC.exists(), reason=f"needs {NVCC}")
@pytest.mark.parametrize("form", ["cubin", "ptx", "fatbin"])
def test_an_images_hash_follows_its_code_and_not_its_folder(form, tmp_path):
    first, moved, changed = (hash_of(compiled(tmp_path / name, form, factor))
                             for name, factor in (("a", 3), ("longer", 3), ("b", 5)))
    assert 0 != first == moved != changed


def fatbin(body):
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def test_wrappers_and_large_images_are_not_hashed(tmp_path):
    images = {
        "small": fatbin(bytes(1000)),
        "large": fatbin(bytes(5 << 20)),
        "wrapper": struct.pack("<IIQQ", 0x466243B1, 1, 0xDEAD, 0),
        "long text": b".version 7.0\n" * (1 << 19),
        "empty": b"",
    }
    for name, image in images.items():
        (tmp_path / name).write_bytes(image)
    assert [name for name in images if hash_of(tmp_path / name)] == ["small"]


@cuda.needs_fake
@pytest.mark.parametrize(
    "kind, marked", [("queued", ["small"]), ("beside", []), ("varies", [])])
def test_only_a_kernel_that_queues_for_room_includes_waiting(kind, marked, tmp_path):
    _, runs = cuda.run_at_each_budget(f"crowded {kind} 20000", tmp_path)
    assert runs["1%"].kernels["small"]["timed"] < 5000
    for run in runs.values():
        assert [name for name, row in run.kernels.items() if row["includes_waiting"]] == marked
        assert bool(re.search(r"w +small$", run.stderr, re.M)) == bool(marked)
