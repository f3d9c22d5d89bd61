"""How the layer gets into a process, and stays out of one."""

import json
import os
import shutil
import subprocess
from collections import Counter
from pathlib import Path

import harness
import pytest
from vulkan_play import (FINISH, LAYER_FOLDERS, SETUP, assert_all_timed, has_vulkan_ffmpeg,
                         needs_lavapipe, needs_validation, own_counts, play)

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


def variables(command, folder, **environment):
    """The entries that ktrace adds to a child's environment, and those that it removes."""
    bare, profiled = (
        Counter(harness.run(command, folder, LD_PRELOAD=preload, **environment).stdout.split("\0"))
        for preload in (harness.preload(), harness.preload(harness.LIBRARY)))
    return [sorted(entry.split("=")[0] for entry in entries.elements())
            for entries in (profiled - bare, bare - profiled)]


@pytest.mark.skipif("tsan" in harness.RUNTIME, reason="ThreadSanitizer alone crashes a shell")
@pytest.mark.parametrize("shell", [
    ["bash", "-c"], ["bash", "-c", 'bash -c "$0"; true'], ["sh", "-c"]])
def test_a_shells_children_get_ktraces_variables_once_and_the_rest_unchanged(tmp_path, shell):
    added, removed = variables([*shell, "env -0; true"], tmp_path, XDG_DATA_DIRS="/mine",
                               ODD="a=b\n c", NVTX_INJECTION64_PATH=None, LIBKTRACE_RUN=None)
    assert added == ["LD_PRELOAD", "LIBKTRACE_RUN", "NVTX_INJECTION64_PATH", "XDG_DATA_DIRS"]
    assert removed == ["LD_PRELOAD", "XDG_DATA_DIRS"]


def test_a_program_with_its_own_setenv_has_none_of_its_functions_called(tmp_path):
    source = """#include <stdlib.h>
        #include <unistd.h>
        int setenv(const char *name, const char *value, int replace) { _exit(3); }
        int putenv(char *entry) { _exit(4); }
        int main(void) { return !getenv("NVTX_INJECTION64_PATH"); }"""
    subprocess.run(["gcc", "-rdynamic", "-xc", "-", "-o", tmp_path / "shell"], input=source,
                   text=True, check=True)
    assert harness.run([tmp_path / "shell"], tmp_path, status=None).status == 0


def test_a_process_with_no_gpu_work_leaves_nothing_in_its_temporary_folder(tmp_path):
    harness.run(["true"], tmp_path, TMPDIR=tmp_path, XDG_RUNTIME_DIR=None)
    assert not list(tmp_path.iterdir())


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
    spoil(manifest_folder(tmp_path))
    assert manifest_folder(tmp_path).parent in (Path("/tmp"), Path("/dev/shm"))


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


def write_loader_settings(folder, layers):
    path = folder / "vulkan/loader_settings.d/vk_loader_settings.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"file_format_version": "1.0.0", "settings": {"layers": layers}}))
    return path


def assert_settings_are_blamed(settings, folder, **environment):
    run = play(SCRIPT, folder, validate=False, **environment)
    assert own_counts(run) == {"a": 1} and not run.reports
    assert f"ktrace: Vulkan was not profiled: {settings} " in run.stderr
    doctor = harness.run([harness.KTRACE, "doctor"], folder, status=1,
                         LD_PRELOAD=harness.preload(), **environment)
    assert f"problem  {settings} " in doctor.stdout


@pytest.mark.parametrize("name, subfolder", [
    ("HOME", ".config"), ("HOME", ".local/share"), ("XDG_CONFIG_HOME", ""), ("XDG_DATA_HOME", ""),
    ("XDG_CONFIG_DIRS", "")])
def test_loader_settings_are_named_when_the_layer_did_not_load(tmp_path, name, subfolder):
    """Blanking the manifest keeps the layer out, also of a loader too old to read its settings."""
    [manifest] = manifest_folder(tmp_path).rglob("*.json")
    manifest.write_text("{}".ljust(manifest.stat().st_size))
    settings = write_loader_settings(tmp_path / "user" / subfolder, [])
    assert_settings_are_blamed(settings, tmp_path, XDG_RUNTIME_DIR=tmp_path,
                               **{name: tmp_path / "user"})


def loader_that_reads_settings():
    """The system's, or else conda-forge's, which is kept in the build folder."""
    prefix = harness.BUILD / "vulkan-loader"
    for loader in [*Path("/usr").glob("lib*/libvulkan.so.1"),
                   *Path("/usr/lib").glob(f"{os.uname().machine}*/libvulkan.so.1"),
                   *prefix.glob("lib/libvulkan.so.1")]:
        if b"vk_loader_settings.json" in loader.read_bytes():
            return loader
    if not shutil.which("micromamba"):
        pytest.skip("the Vulkan loader reads no settings, and there is no micromamba to fetch one")
    done = subprocess.run(["micromamba", "create", "--yes", "--prefix", prefix, "--channel",
                           "conda-forge", "libvulkan-loader"], capture_output=True, text=True)
    if done.returncode:
        pytest.skip(f"conda-forge's Vulkan loader could not be fetched: {done.stderr[-200:]}")
    return prefix / "lib/libvulkan.so.1"


@needs_validation
def test_loader_settings_that_leave_ktrace_out_are_named_and_the_remedy_works(tmp_path):
    (tmp_path / "libvulkan.so.1").symlink_to(loader_that_reads_settings())
    environment = dict(LD_LIBRARY_PATH=tmp_path, HOME=tmp_path, XDG_CONFIG_HOME=None,
                       XDG_DATA_HOME=None)
    manifest = next(path for folder in LAYER_FOLDERS
                    for path in folder.glob("VkLayer_khronos_validation.json"))
    layers = [{"name": "VK_LAYER_KHRONOS_validation", "path": str(manifest), "control": "auto"}]
    settings = write_loader_settings(tmp_path / ".local/share", layers)
    assert_settings_are_blamed(settings, tmp_path / "left-out", **environment)

    layers.append({"control": "unordered_layer_location"})
    write_loader_settings(tmp_path / ".local/share", layers)
    run = play(SCRIPT, tmp_path / "let-in", validate=False, **environment)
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
