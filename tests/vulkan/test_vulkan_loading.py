"""How the layer gets into a process, and stays out of one."""

import os
import shutil
from pathlib import Path

import harness
import pytest
from vulkan_play import (FINISH, SETUP, assert_all_timed, has_vulkan_ffmpeg, needs_lavapipe,
                         own_counts, play)

SCRIPT = f"{SETUP} begin 0; dispatch 0; barrier; end; submit 0 {FINISH}"


def variable(name, folder, **environment):
    """The value that a program sees, with ktrace's folder made under `folder`."""
    environment = {"XDG_RUNTIME_DIR": folder, "XDG_DATA_DIRS": None} | environment
    return harness.run(["printenv", name], folder, **environment).stdout.rstrip("\n")


def manifest_folder(folder, **environment):
    return Path(variable("XDG_DATA_DIRS", folder, **environment).split(":")[-1])


def test_a_process_with_no_gpu_work_says_nothing_and_keeps_the_default_folders(tmp_path):
    run = harness.run(["printenv", "XDG_DATA_DIRS"], tmp_path, XDG_RUNTIME_DIR=tmp_path,
                      XDG_DATA_DIRS="", KTRACE_BUDGET="nonsense", VK_LOADER_LAYERS_DISABLE="~all~")
    assert run.stdout.startswith(f"/usr/local/share:/usr/share:{tmp_path}/ktrace-")
    assert not run.stderr and not run.reports


def test_one_private_folder_serves_every_process(tmp_path):
    run = harness.run(["env", "bash", "-c", "env printenv XDG_DATA_DIRS"], tmp_path,
                      XDG_RUNTIME_DIR=tmp_path, XDG_DATA_DIRS="/mine")
    [folder] = tmp_path.iterdir()
    assert run.stdout == f"/mine:{folder}\n"
    assert folder.stat().st_mode & 0o777 == 0o700
    assert [path.name for path in folder.rglob("*") if path.is_file()] == ["ktrace.json"]


def test_bash_still_sees_the_variables_that_it_reads_first(tmp_path):
    run = harness.run(["bash", "-c", "echo $TEXTDOMAINDIR $SHELLOPTS"], tmp_path,
                      POSIXLY_CORRECT="y", TEXTDOMAINDIR="kept", XDG_DATA_DIRS=None)
    assert run.stdout.startswith("kept ") and "posix" in run.stdout


def test_the_implicit_layer_path_is_extended_where_it_is_set(tmp_path):
    path = variable("VK_IMPLICIT_LAYER_PATH", tmp_path, VK_IMPLICIT_LAYER_PATH="/mine")
    mine, ours = path.split(":")
    assert mine == "/mine" and Path(ours, "ktrace.json").exists()


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_text("")],
                         ids=["removed", "emptied"])
def test_a_damaged_manifest_is_written_again(tmp_path, damage):
    [manifest] = manifest_folder(tmp_path).rglob("*.json")
    damage(manifest)
    assert_all_timed(play(SCRIPT, tmp_path, XDG_RUNTIME_DIR=tmp_path), {"a": 1})


def make_link(folder):
    folder.rename(folder.with_name("elsewhere"))
    folder.symlink_to("elsewhere")


def give_away(folder):
    if os.geteuid() != 0:
        pytest.skip("only root can give a folder to someone else")
    os.chown(folder, 12345, 12345)


@pytest.mark.parametrize("spoil", [make_link, give_away, lambda folder: folder.chmod(0o777)],
                         ids=["link", "foreign", "open"])
def test_a_folder_that_others_control_is_not_used(tmp_path, spoil):
    spoil(manifest_folder(tmp_path / "first"))
    (tmp_path / "second").mkdir()
    chosen = manifest_folder(tmp_path / "first", TMPDIR=tmp_path / "second")
    assert chosen.parent == tmp_path / "second"


def copy_library(folder):
    folder.mkdir()
    return shutil.copy(harness.LIBRARY, folder)


@pytest.mark.parametrize("name", ["plain", 'quo"te\\', "größe"])
def test_the_library_works_from_a_relative_path_with_any_name(tmp_path, name):
    copy_library(tmp_path / name)
    run = play(SCRIPT, tmp_path, XDG_RUNTIME_DIR=tmp_path,
               LD_PRELOAD=harness.preload(f"{name}/libktrace.so"))
    assert_all_timed(run, {"a": 1})


def test_a_child_with_no_preload_runs_unprofiled(tmp_path):
    run = play(SCRIPT, tmp_path, prefix=["env", f"LD_PRELOAD={harness.preload()}"])
    assert own_counts(run) == {"a": 1}
    assert not run.reports and "ktrace" not in run.stderr


def test_a_child_that_preloads_another_copy_is_profiled_once(tmp_path):
    other = harness.preload(copy_library(tmp_path / "other"))
    run = play(SCRIPT, tmp_path, prefix=["env", f"LD_PRELOAD={other}"], XDG_RUNTIME_DIR=tmp_path)
    assert_all_timed(run, {"a": 1})


def test_the_layer_runs_beside_folders_and_layers_that_were_already_set(tmp_path):
    run = play(SCRIPT, tmp_path, XDG_DATA_DIRS=f"{tmp_path}:/usr/share", FAKE_CLOCK=1)
    assert run.kernels["a"]["total_ns"] == 1000


@pytest.mark.parametrize("name, value", [("VK_LOADER_LAYERS_DISABLE", "~implicit~"),
                                         ("DISABLE_KTRACE_VULKAN_LAYER", "1")])
def test_a_layer_that_is_shut_out_says_why(tmp_path, name, value):
    run = play(SCRIPT, tmp_path, validate=False, **{name: value})
    assert own_counts(run) == {"a": 1} and not run.reports
    assert f"ktrace: Vulkan was not profiled: {name}" in run.stderr


def test_the_remedy_for_disabled_layers_works(tmp_path):
    run = play(SCRIPT, tmp_path, validate=False, VK_LOADER_LAYERS_DISABLE="~implicit~",
               VK_LOADER_LAYERS_ENABLE="*KTRACE*")
    assert_all_timed(run, {"a": 1})
    assert "not profiled" not in run.stderr


@pytest.mark.skipif("tsan" in harness.RUNTIME, reason="ThreadSanitizer writes a file as it starts")
@pytest.mark.skipif(any(harness.BUILD.glob("libktrace.so.p/*.gcno")), reason="gcov writes files")
@needs_lavapipe
def test_a_manifest_that_cannot_be_written_is_explained(tmp_path):
    library = harness.preload(copy_library(tmp_path / "new"))
    run = play("open; close", tmp_path, validate=False, profiled=False,
               MESA_SHADER_CACHE_DISABLE="true", __GL_SHADER_DISK_CACHE=0,
               prefix=["prlimit", "--fsize=0", "env", f"LD_PRELOAD={library}"], status=None)
    assert "manifest could not be written" in run.stderr and "File too large" in run.stderr


@pytest.mark.skipif(not has_vulkan_ffmpeg(), reason="no ffmpeg with Vulkan filters")
def test_ffmpeg_gives_the_same_frames_and_has_every_dispatch_timed(tmp_path):
    command = """ffmpeg -nostdin -v error -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi
        -i testsrc2=size=64x64 -frames:v 5 -f framemd5
        -vf format=rgba,hwupload,hflip_vulkan,scale_vulkan=w=32:h=32,hwdownload,format=rgba
        -""".split()
    run = harness.run(command, tmp_path)
    assert run.stdout == harness.run(command, tmp_path, profiled=False).stdout
    assert [(row["calls"], row["timed"]) for row in run.report["kernels"]] == [(5, 5), (5, 5)]
