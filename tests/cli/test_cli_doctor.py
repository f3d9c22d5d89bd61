"""ktrace doctor, on working, absent and broken drivers."""

import os
import shutil
import subprocess

import harness
import pytest
from cli_samples import ktrace

NO_VULKAN = {"VK_ICD_FILENAMES": "/dev/null", "VK_DRIVER_FILES": "/dev/null"}


def doctor(folder, *words, status=None, **environment):
    return ktrace(folder, "doctor", *words, status=status, **environment).stdout


def with_driver(folder, name):
    shutil.copy(harness.BUILD / "tests/cli/sick_driver.so", folder / name)
    return {"LD_LIBRARY_PATH": folder}


def test_lavapipe_its_timer_and_the_layer_are_found(tmp_path):
    text = doctor(tmp_path, "sh", status=0)
    for finding in ("llvmpipe", "64-bit timestamps", "the loader runs ktrace's layer",
                    "LD_PRELOAD reaches it", str(harness.LIBRARY), "Ready to profile"):
        assert finding in text
    assert not list(tmp_path.iterdir())


def test_a_current_cuda_driver_and_its_timer_are_found(tmp_path):
    text = doctor(tmp_path, status=0, LD_LIBRARY_PATH=harness.BUILD / "tests/cuda/driver",
                  **NO_VULKAN)
    assert "driver for CUDA 13.0" in text and "timer: stamp kernels" in text
    assert "dlsym" not in text


def test_what_weakens_cuda_timing_is_named(tmp_path):
    text = doctor(tmp_path, status=0, CUDA_LAUNCH_BLOCKING=1, NVTX_INJECTION64_PATH="tool.so",
                  CUDA_DISABLE_PTX_JIT=1, **with_driver(tmp_path, "libcuda.so.1"), **NO_VULKAN)
    for finding in ("CUDA 12.4", "Old\\x1bGPU 0, compute capability 75.76, 16 multiprocessors",
                    "CUDA_DISABLE_PTX_JIT=1", "CUDA_LAUNCH_BLOCKING=1", "NVTX_INJECTION64_PATH"):
        assert finding in text


@pytest.mark.skipif(harness.RUNTIME != "", reason="a sanitizer cannot start with this hook loaded")
@pytest.mark.parametrize("flags, finding", [
    ([], "ktrace counts the launches that it passes on"), (["-nostartfiles"], "may hide launches")])
def test_another_hook_of_dlsym_is_named(tmp_path, flags, finding):
    subprocess.run(["gcc", "-shared", "-xc", "/dev/null", "-o", tmp_path / "libcuda.so.1", *flags],
                   check=True)
    limiter = harness.BUILD / "tests/cuda/neighbours/liblimiter.so"
    run = harness.run([harness.KTRACE, "doctor"], tmp_path, status=1, LD_LIBRARY_PATH=tmp_path,
                      LD_PRELOAD=harness.preload(limiter, harness.LIBRARY), **NO_VULKAN)
    [line] = [line for line in run.stdout.splitlines() if "hooks dlsym" in line]
    assert str(limiter) in line and finding in line


@pytest.mark.parametrize("program, warned", [("host", False), ("host_with_gprof", True)])
def test_a_program_that_may_hide_its_deepbind_plugins_is_named(tmp_path, program, warned):
    text = doctor(tmp_path, harness.BUILD / "tests/cuda/neighbours" / program, **NO_VULKAN)
    assert ("built with -pg" in text and "RTLD_DEEPBIND" in text) == warned


def test_with_no_driver_it_says_that_nothing_would_be_reported(tmp_path):
    for name in "libcuda.so.1", "libvulkan.so.1":
        (tmp_path / name).touch()
    text = doctor(tmp_path, status=1, LD_LIBRARY_PATH=tmp_path)
    assert "no driver:" in text and "no loader:" in text and "No device can be profiled" in text


@pytest.mark.parametrize("sickness, finding", [
    ("crash", "it crashed: Aborted"),
    ("exit", "it ended the process with status 0"),
    ("mismatch", "cuInit failed with error 803: unsupported display driver"),
])
def test_a_broken_cuda_driver_does_not_stop_the_other_checks(tmp_path, sickness, finding):
    text = doctor(tmp_path, status=1, SICKNESS=sickness, **with_driver(tmp_path, "libcuda.so.1"))
    assert finding in text and "llvmpipe" in text


def test_a_loader_that_hangs_is_given_up(tmp_path):
    text = doctor(tmp_path, "--timeout", "1s", status=1, SICKNESS="hang",
                  **with_driver(tmp_path, "libvulkan.so.1"))
    assert "no answer within 1 s" in text.split("Vulkan\n")[1]


@pytest.mark.parametrize("environment, finding", [
    ({"KTRACE_BUDGT": "all"}, "KTRACE_BUDGT is not a ktrace setting"),
    ({"KTRACE_BUDGET": "lots"}, "KTRACE_BUDGET=lots is ignored: expected all,"),
    ({"KTRACE_ENABLE": "0"}, "nothing is recorded until"),
    ({"KTRACE_CUDA_PROFILER": "1"}, "calls cuProfilerStart"),
    ({"KTRACE_SKIP": "1h"}, "a shorter run records nothing"),
    ({"KTRACE_INCLUDE": "x"}, "may leave out every kernel"),
    ({"KTRACE_INTERVAL": "0"}, "leaves no report"),
    ({"KTRACE_OUTPUT": "a.pdf"}, "a.pdf: expected one of the extensions"),
    ({"KTRACE_OUTPUT": "/dev/null/%h/a.json"}, "cannot be written: Not a directory"),
    ({"KTRACE_OUTPUT": "new/folder/a.json"}, "new/folder/a.json can be written"),
])
def test_settings_that_could_empty_a_report_are_named(tmp_path, environment, finding):
    assert finding in doctor(tmp_path, **environment, **NO_VULKAN)


@pytest.mark.parametrize("variable, value", [
    ("VK_LOADER_LAYERS_DISABLE", "~implicit~"), ("DISABLE_KTRACE_VULKAN_LAYER", "1")])
def test_a_layer_that_is_shut_out_is_a_problem(tmp_path, variable, value):
    assert f"problem  {variable}" in doctor(tmp_path, status=1, **{variable: value})


def test_a_missing_library_is_a_problem(tmp_path):
    run = harness.run([shutil.copy(harness.KTRACE, tmp_path), "doctor"], tmp_path, profiled=False,
                      status=1, **NO_VULKAN)
    assert "libktrace.so is missing" in run.stdout


@pytest.mark.parametrize("flags, finding", [
    (["-static"], "linked statically"), (["-Wl,-dynamic-linker,/lib/ld-musl.so.1"], "uses musl")])
def test_a_program_that_the_preload_cannot_reach_is_a_problem(tmp_path, flags, finding):
    subprocess.run(["gcc", "-xc", "-", "-o", tmp_path / "app", *flags], input=b"int main(){}",
                   check=True)
    assert finding in doctor(tmp_path, "./app", status=1, **NO_VULKAN)


@pytest.mark.parametrize("content, finding", [
    (b"#!/bin/sh\n", "is a script"), (b"\x7fELF\x01", "another processor"), (None, "No such file")])
def test_other_programs_are_told_apart(tmp_path, content, finding):
    if content:
        (tmp_path / "app").write_bytes(content)
        (tmp_path / "app").chmod(0o755)
    path = f"{tmp_path}:{os.environ['PATH']}"
    assert finding in doctor(tmp_path, "app", PATH=path, **NO_VULKAN)
