"""ktrace's dlsym, and other libraries in the same process."""

import re

import cuda_harness as cuda
import harness
import pytest

NEIGHBOURS = cuda.BUILT / "neighbours"
PLUGINS = {"none": "libplugin.so", "local": "libcuda_plugin.so", "global": "libplugin.so"}


def probe(folder, driver, version=""):
    """The probe's lines, bare and under ktrace."""
    paths = [NEIGHBOURS, *cuda.driver_environment(version).values()]
    command = [NEIGHBOURS / "probe", driver]
    settings = {"LD_LIBRARY_PATH": ":".join(map(str, paths))}
    bare = harness.run(command, folder, LD_PRELOAD=harness.preload(), **settings)
    profiled = harness.run(command, folder, **settings)
    assert (profiled.reports, profiled.stderr) == ([], "")
    return bare.stdout.splitlines(), profiled.stdout.splitlines()


def without_searcher(lines):
    """A failed search names the file that made it, which for one of its hooks is ktrace."""
    return [re.sub(r", \S+: (undefined symbol: cuLaunch)", r", \1", line) for line in lines]


@pytest.mark.parametrize("driver", ["none", "local", "global"])
def test_dlsym_and_dlerror_answer_as_they_do_without_ktrace(driver, tmp_path):
    bare, profiled = probe(tmp_path, driver)
    assert without_searcher(profiled) == without_searcher(bare)
    assert bare[:3] == ["early: found", "layered: 21", "plugin plugin_private: " + PLUGINS[driver]]
    assert ("default cuLaunchKernel: found, no error" in bare) == (driver == "global")
    assert ("plugin cuLaunchKernel: found" in bare) == (driver != "none")


@cuda.needs_fake
@pytest.mark.parametrize("driver", ["local", "global"])
def test_no_hook_is_handed_out_for_what_an_old_driver_lacks(driver, tmp_path):
    bare, profiled = probe(tmp_path, driver, "11.4")
    assert without_searcher(profiled) == without_searcher(bare)
    assert not any("cuLaunchKernelEx: found" in line for line in profiled)


@pytest.mark.parametrize("first", ["ktrace", "neighbour"])
@pytest.mark.parametrize(
    "hook, route, fact",
    [
        ("dlsym", "dlsym", ("hooked_launches", 30)),
        ("launch", "link", ("hooked_launches", 30)),
        ("malloc", "proc", ("hooked_malloc", 1)),
    ],
)
def test_ktrace_and_another_preloaded_hook_both_work(hook, route, fact, first, tmp_path):
    if harness.RUNTIME and hook != "launch":
        pytest.skip("a sanitizer cannot start with this hook loaded")
    libraries = [harness.LIBRARY, NEIGHBOURS / f"lib{hook}_hook.so"]
    preload = harness.preload(*(libraries if first == "ktrace" else reversed(libraries)))
    run = cuda.run("steady 30", tmp_path, route=route, compare=False, LD_PRELOAD=preload)
    assert fact in run.facts.items()
    assert run.kernels["steady"]["timed"] > 0


def test_both_apis_in_one_process_give_one_report(tmp_path):
    program = cuda.BUILT / "programs" / "both_apis"
    if not program.exists():
        pytest.skip("it was built without the Vulkan loader or glslang")
    run = harness.run([program, "proc", "both_apis"], tmp_path, **cuda.driver_environment())
    assert run.calls == {"from_cuda": 3, "from_vulkan": 3}
    for name, row in run.kernels.items():
        assert name == "from_" + row["api"] == "from_" + run.report["devices"][row["device"]]["api"]
        assert row["timed"] > 0
