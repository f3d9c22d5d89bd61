"""ktrace's dlsym, and other libraries in the same process."""

import re

import cuda_harness as cuda
import harness
import pytest

NEIGHBOURS = cuda.BUILT / "neighbours"
PLUGINS = {"none": "libplugin.so", "local": "libcuda_plugin.so", "global": "libplugin.so"}
STALE_ERROR = "an error after a dlopen that succeeded"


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
    preload = with_neighbour(f"{hook}_hook", first)
    run = cuda.run("steady 30", tmp_path, route=route, compare=False, LD_PRELOAD=preload)
    assert fact in run.facts.items()
    assert run.kernels["steady"]["timed"] > 0


def with_neighbour(name, first):
    libraries = [harness.LIBRARY, NEIGHBOURS / f"lib{name}.so"]
    return harness.preload(*(libraries if first == "ktrace" else reversed(libraries)))


@pytest.mark.skipif(harness.RUNTIME != "", reason="a sanitizer cannot start with this hook loaded")
@pytest.mark.parametrize("first", ["ktrace", "limiter"])
@pytest.mark.parametrize("eager", [None, 1], ids=["lazy", "eager"])
@pytest.mark.parametrize("route", ["dlsym", "proc", "link"])
def test_ktrace_and_a_limiter_each_see_every_launch_once(route, eager, first, tmp_path):
    run = cuda.run("steady 30", tmp_path, route=route, compare=False, LIMITER_EAGER=eager,
                   LD_PRELOAD=with_neighbour("limiter", first))
    assert run.facts["hooked_launches"] == run.calls["steady"] == 30
    assert run.kernels["steady"]["timed"] > 0
    assert not {"cuda-bypassed", "cuda-new-driver"} & set(run.notes)


def host(plugins, folder, program="host", **settings):
    """Runs plugins, given as "FLAGS NAME ROUTE, ...". They must print the same without ktrace."""
    command = [NEIGHBOURS / program]
    for flags, name, route in map(str.split, plugins.split(",")):
        if "deep" in flags and harness.RUNTIME:
            pytest.skip("sanitizers refuse RTLD_DEEPBIND")
        command += [flags, NEIGHBOURS / f"lib{name}.so", route]
    settings = cuda.driver_environment() | settings
    others = settings.get("LD_PRELOAD", "").replace(str(harness.LIBRARY), "")
    with cuda.gpu_turn(alone=False):
        bare = harness.run(command, folder / "bare",
                           **settings | {"LD_PRELOAD": others or harness.preload()})
        run = cuda.Run(**vars(harness.run(command, folder, **settings)))
    expected = cuda.Run(**vars(bare)).repeatable_output
    # The real driver's start-up leaves an error of its own. ktrace may clear it, but adds none.
    if cuda.REAL and STALE_ERROR not in run.repeatable_output:
        expected = [line for line in expected if line != STALE_ERROR]
    assert run.repeatable_output == expected
    return run


def assert_counted(run, launches):
    assert run.counted == run.runs == {"steady": launches}
    assert run.kernels["steady"]["timed"] > 0 and "cuda-bypassed" not in run.notes


PLUGIN_ROUTES = [
    "opens_driver dlsym", "opens_driver proc", "links_driver address", "links_driver default",
    "links_driver next", "calls_driver call", "needs_caller call", "needs_caller default",
]


@pytest.mark.parametrize("flags", ["deep", "deep-lazy", "deep-early"])
@pytest.mark.parametrize("plugin", PLUGIN_ROUTES)
def test_a_plugin_opened_with_deepbind_is_counted(plugin, flags, tmp_path):
    assert_counted(host(f"{flags} {plugin}", tmp_path), 30)


@pytest.mark.parametrize("order", [1, -1], ids=["deep-first", "deep-last"])
@pytest.mark.parametrize("deep, ordinary", [("calls_driver call", "opens_driver proc"),
                                            ("opens_driver proc", "links_driver address")])
def test_a_deepbind_plugin_is_counted_beside_an_ordinary_one(deep, ordinary, order, tmp_path):
    assert_counted(host(",".join([f"deep {deep}", f"local {ordinary}"][::order]), tmp_path), 60)


@pytest.mark.parametrize("flags", ["local", "global", "early"])
def test_a_plugin_that_finds_the_driver_with_rtld_next_is_counted(flags, tmp_path):
    assert_counted(host(f"{flags} links_driver next", tmp_path), 30)


@pytest.mark.parametrize("plugins, found", [
    ("deep plugin probe", 0),
    ("deep-lazy plugin probe", 0),
    ("idle cuda_plugin -, deep plugin probe", 0),
    ("idle-global cuda_plugin -, deep plugin probe", 1),
    ("deep cuda_plugin probe", 1),
])
def test_a_deepbind_plugin_finds_the_driver_only_where_it_does_alone(plugins, found, tmp_path):
    run = host(plugins, tmp_path)
    assert (run.facts, run.reports, run.stderr) == ({"found": found}, [], "")


@pytest.mark.skipif(harness.RUNTIME != "", reason="sanitizers refuse RTLD_DEEPBIND")
@pytest.mark.parametrize("flags, value", [("deep", 7), ("local", 1)])
def test_dlopen_finds_and_binds_what_it_does_alone(flags, value, tmp_path):
    run = host(f"idle-global upper_layer -, {flags} opener -", tmp_path)
    found = f"libplugin.so: {NEIGHBOURS}/libplugin.so, no cuda"
    assert run.stdout.splitlines() == [
        f"value {value}", f"opened {found}", f"opened {found}", f"opened $ORIGIN/{found}",
        "opened libmissing.so: nothing, no cuda", "unloaded",
    ]


@pytest.mark.parametrize("flags", ["local", "global", "lazy", "deep"])
@pytest.mark.parametrize("plugin", ["links_stub", "holds_stub"])
@pytest.mark.parametrize("route", ["cold", "warm"])
def test_a_librarys_own_stub_runs_and_its_launches_are_counted(route, plugin, flags, tmp_path):
    run = host(f"{flags} {plugin} {route}", tmp_path)
    assert run.facts["stub_launches"] == 30 + (route == "cold")
    assert_counted(run, 30)


def test_where_ktrace_meets_a_deepbind_plugin_late_it_counts_on_and_says_so(tmp_path):
    run = host("deep calls_driver call", tmp_path, "host_with_gprof")
    assert run.counted == run.runs
    assert "RTLD_DEEPBIND" in run.notes["cuda-bypassed"] and "-pg" in run.notes["cuda-bypassed"]


def test_where_a_deepbind_plugin_is_missed_a_message_says_why(tmp_path):
    run = host("deep-early calls_driver call", tmp_path, "host_with_gprof")
    assert not run.reports and "RTLD_DEEPBIND" in run.stderr


def test_a_process_with_no_driver_hears_nothing_of_deepbind(tmp_path):
    assert host("deep plugin probe", tmp_path, "host_with_gprof").stderr == ""


@pytest.mark.skipif(harness.RUNTIME != "", reason="a sanitizer cannot start with this hook loaded")
def test_where_a_limiter_hides_the_launches_a_message_says_why(tmp_path):
    run = host("local opens_driver dlsym", tmp_path, "host_with_gprof",
               LD_PRELOAD=with_neighbour("limiter", "limiter"))
    assert not run.reports and "another library hooks dlsym" in run.stderr


def test_both_apis_in_one_process_give_one_report(tmp_path):
    program = cuda.BUILT / "programs" / "both_apis"
    if not program.exists():
        pytest.skip("it was built without the Vulkan loader or glslang")
    with cuda.gpu_turn(alone=False):
        run = harness.run([program, "proc", "both_apis"], tmp_path, **cuda.driver_environment())
    assert run.calls == {"from_cuda": 3, "from_vulkan": 3}
    for name, row in run.kernels.items():
        assert name == "from_" + row["api"] == "from_" + run.report["devices"][row["device"]]["api"]
        assert row["timed"] > 0


@pytest.fixture(autouse=True)
def shared_gpu():
    """These tests start their own programs, whose contexts would disturb another's lone run."""
    with cuda.gpu_turn(alone=False):
        yield
