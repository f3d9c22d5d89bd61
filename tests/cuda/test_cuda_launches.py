"""Counts, times, names and shapes of ordinary launches."""

import cuda_harness as cuda
import harness
import pytest
from cuda_harness import US, assert_lasts, needs_fake

ROUTES = [way + flag for way in ("link", "dlsym", "proc", "proc4") for flag in ("", "-ptsz")]


@pytest.mark.parametrize("route", ROUTES)
def test_every_launch_function_is_timed_on_every_route(route, tmp_path):
    run = cuda.run("basic", tmp_path, route=route)
    assert run.calls == dict.fromkeys(["plain", "extended", "cooperative", "packed", "replayed"], 5)
    assert run.missed == {}
    assert {row["api"] for row in run.kernels.values()} == {"cuda"}


@pytest.mark.parametrize("route", ["link", "dlsym", "proc"])
def test_each_caller_of_get_proc_address_gets_the_abi_it_asked_for(route, tmp_path):
    assert cuda.run("lookups", tmp_path, route=route).calls == {"looked_up": 2}


@cuda.on_each_capability
def test_readings_on_an_idle_stream_are_the_kernels_own_length(capability, tmp_path):
    run = cuda.run("durations 20", tmp_path, capability=capability, alone=True)
    for name, length_ns in {"empty": 800, "short": 20 * US, "long": 200 * US}.items():
        assert_lasts(run.kernels[name], length_ns)
    assert run.missed == {}
    assert set(run.notes) <= cuda.sized(set(), {"cuda-stall", "estimated", "cuda-copy-small"})
    (device,) = run.report["devices"]
    offset_ns = 3280 if capability == "8.0" else 2000
    assert device["offset_ns"] == pytest.approx(offset_ns, abs=cuda.sized(1, 1500))


@cuda.on_each_capability
def test_readings_in_a_backlog_are_the_kernels_own_length(capability, tmp_path):
    run = cuda.run("backlog 100", tmp_path, capability=capability, alone=True)
    assert_lasts(run.kernels["queued"], 200 * US)


@pytest.mark.parametrize(
    "scenario, version",
    [(name, "") for name in ("basic", "resources library", "uncopyable allocation", "medley")]
    + cuda.sized([("captured", "12.2"), ("reload library", "12.2"), ("basic", "11.4")], []),
)
def test_the_driver_logs_no_errors(scenario, version, tmp_path):
    options = dict(route="dlsym", version=version, CUDA_LOG_FILE="stderr")
    _, runs = cuda.run_at_each_budget(scenario, tmp_path, **options)
    logged = [line for run in runs.values() for line in run.stderr.splitlines() if "[CUDA]" in line]
    assert logged == []


def test_names_are_demangled_and_symbols_kept(tmp_path):
    names = {
        "_Z5saxpyifPKfPf": "saxpy(int, float, float const*, float*)",
        "_ZN2at6native4fillILi4EfEEvPT0_": "void at::native::fill<4, float>(float*)",
        "triton_poi_fused_0": "triton_poi_fused_0",
        "_Znot_mangled": "_Znot_mangled",
        "long_" * 1200 + "a": "long_" * 1200 + "a",
        "long_" * 1200 + "b": "long_" * 1200 + "b",
    }
    run = cuda.run(f"names {' '.join(names)} --", tmp_path)
    assert {row["symbol"]: row["name"] for row in run.report["kernels"]} == names


def test_each_launch_shape_has_its_own_statistics(tmp_path):
    row = cuda.run("shapes", tmp_path).kernels["shaped"]
    shapes = {(*each["grid"], *each["block"], each["shared_bytes"]): each for each in row["shapes"]}
    expected = {
        (4, 3, 2, 8, 4, 2, 0): (20, 20 * US),
        (4, 3, 2, 8, 4, 2, 1024): (10, 60 * US),
        (500, 1, 1, 128, 1, 1, 0): (10, 40 * US),
    }
    assert shapes.keys() == expected.keys()
    for key, (calls, length_ns) in expected.items():
        assert shapes[key]["calls"] == calls
        assert_lasts(shapes[key], length_ns)
    assert sum(shape["total_ns"] for shape in row["shapes"]) == row["total_ns"]


@needs_fake
@pytest.mark.parametrize("budget", ["all", "1%"])
def test_a_new_shape_at_every_launch_still_gives_the_right_total(budget, tmp_path):
    run = cuda.run("endless_shapes 3000", tmp_path, KTRACE_BUDGET=budget)
    row = run.kernels["growing"]
    assert len(row["shapes"]) <= 65 and "shape-limit" in run.notes
    assert row["total_ns"] == pytest.approx(3000 * 20 * US, rel=0.15)


@pytest.mark.parametrize("kind", ["module", "library"])
def test_resources_and_occupancy_are_the_drivers_own(kind, tmp_path):
    run = cuda.run(f"resources {kind}", tmp_path)
    row, facts = run.kernels["hungry"], run.facts
    names = ["registers", "static_shared_bytes", "local_bytes"]
    assert row["resources"] == {name: facts[name] for name in names}
    occupancy = facts["resident_threads"] / facts["most_threads"]
    assert 0 < occupancy < 1
    assert row["shapes"][0]["occupancy"] == pytest.approx(occupancy, rel=1e-3)
    assert run.report["devices"][0]["multiprocessors"] == facts["multiprocessors"]


@pytest.mark.parametrize("route", ["link", "proc-ptsz"])
def test_a_refused_launch_is_not_counted_and_keeps_its_error(route, tmp_path):
    run = cuda.run("refused", tmp_path, route=route, CUDA_LOG_FILE="stderr")
    assert all(error for name, error in run.facts.items() if name != "fake")
    assert run.calls == {"accepted": 2}
    assert cuda.REAL or "[CUDA][E] Returning 1 from cuLaunchKernel" in run.stderr


@pytest.mark.parametrize("way", ["direct", "graph"])
def test_dependent_launches_stay_right_and_get_a_note(way, tmp_path):
    run = cuda.run(f"dependent {way}", tmp_path)
    assert "cuda-early-start" in run.notes
    assert_lasts(run.kernels["dependent"], 20 * US)
    assert run.missed == {}


@pytest.mark.parametrize("streams", [1, 2])
def test_only_kernels_that_ran_at_once_get_the_overlap_note(streams, tmp_path):
    run = cuda.run(f"overlap {streams}", tmp_path, alone=True)
    assert ("overlap" in run.notes) == (streams == 2)


def test_time_spent_waiting_for_the_gpu_is_reported(tmp_path):
    host = cuda.run("overlap 1", tmp_path).report["host"]
    assert host["wait_ns"] > 0.5 * 12 * 20e6
    assert not host["launch_bound"]


@pytest.mark.parametrize(
    "pause_ms, settings, kept",
    [
        (0, {}, "early middle late"),
        (0, {"KTRACE_CUDA_PROFILER": 1}, "middle"),
        (0, {"KTRACE_INCLUDE": "^(early|late)$"}, "early late"),
        (0, {"KTRACE_EXCLUDE": "mid"}, "early late"),
        (1000, {"KTRACE_SKIP": "900ms"}, "middle late"),
        (1000, {"KTRACE_DURATION": "900ms"}, "early"),
    ],
)
def test_focus_options_choose_what_is_recorded(pause_ms, settings, kept, tmp_path):
    run = cuda.run(f"phases {pause_ms}", tmp_path, counts=False, compare=not settings, **settings)
    assert run.calls == dict.fromkeys(kept.split(), 5)


def test_a_paused_run_counts_nothing(tmp_path):
    run = cuda.run("basic", tmp_path, counts=False, KTRACE_ENABLE=0)
    assert not any(report["kernels"] for report in run.reports)


def test_a_process_that_starts_cuda_but_launches_nothing_is_silent(tmp_path):
    run = cuda.run("nothing", tmp_path, counts=False)
    assert (run.reports, run.stderr) == ([], "")


@pytest.mark.parametrize("scenario", ["steady 30000", "many_replays 3000"])
def test_a_small_budget_samples_but_keeps_counts_and_totals(scenario, tmp_path):
    run = cuda.run(scenario, tmp_path, compare=False, alone=True, KTRACE_BUDGET="1%")
    (row,) = run.report["kernels"]
    assert 0 < row["timed"] < row["calls"] / 4
    assert row["estimated"] and "estimated" in run.notes
    assert row["total_ns"] == pytest.approx(row["calls"] * 5 * US, rel=cuda.sized(0.25, 0.6))
    assert run.report["host"]["added_ns"] > 0


@needs_fake
def test_the_first_launches_of_many_shapes_leave_a_budget_for_the_loop(tmp_path):
    run = cuda.run("varied_start 10", tmp_path, compare=False, KTRACE_BUDGET="1%")
    # The draws give 100 +-8. With first readings charged as sampled ones, they would give 13 +-4.
    assert run.kernels["looped"]["timed"] > 40


def test_the_budget_all_times_every_launch(tmp_path):
    assert cuda.run("steady 500", tmp_path, KTRACE_BUDGET="all").missed == {}


def test_the_example_is_profiled_through_the_cuda_runtime(tmp_path):
    program = harness.BUILD / "examples" / "cuda" / "heat"
    if not cuda.REAL or not program.exists():
        pytest.skip("needs a real GPU, and nvcc at build time")
    with cuda.gpu_turn(alone=False):
        run = harness.run([program], tmp_path)
        assert run.stdout == harness.run([program], tmp_path, profiled=False).stdout
    assert {name.split("(")[0]: calls for name, calls in run.calls.items()} == {
        "void fill<float>": 1,
        "void fill<double>": 20,
        "heat_top_edge": 1000,
        "diffuse": 1000,
        "add_up": 20,
    }


@needs_fake
@pytest.mark.parametrize("order", ["in-turn", "together"])
def test_destroyed_streams_leave_their_lanes_and_too_many_alive_get_a_note(order, tmp_path):
    done = cuda.run(f"many_lanes 300 {order}", tmp_path, KTRACE_BUDGET="all", KTRACE_TIMELINE=1000,
                    FAKE_CUDA_NO_REUSE=1)
    # The first lane is the legacy stream's, in which the kernel's tally is cleared and read.
    lanes = [event["lane"] for event in done.report["timeline"]]
    assert lanes == [1 + (i % 255 if order == "in-turn" else min(i, 254)) for i in range(300)]
    assert ("lane-limit" in done.notes) == (order == "together")
