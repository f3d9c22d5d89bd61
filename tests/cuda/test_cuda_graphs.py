"""Kernels inside graphs. Each scenario checks that they ran in order, with the right arguments."""

import cuda_harness as cuda
import pytest
from cuda_harness import US, assert_lasts, needs_fake


def run_fully_timed(scenario, folder, lengths_us, **options):
    run = cuda.run(scenario, folder, KTRACE_BUDGET="all", **options)
    assert run.missed == {}
    assert run.kernels.keys() == lengths_us.keys()
    for name, length_us in lengths_us.items():
        assert_lasts(run.kernels[name], length_us * US)
    return run


@pytest.mark.parametrize("route", ["link", "dlsym-ptsz", "proc"])
def test_replayed_and_direct_launches_share_a_row_however_instantiated(route, tmp_path):
    run = run_fully_timed("captured", tmp_path, {"short": 20, "long": 200}, route=route)
    assert run.calls == {"short": 105, "long": 50}


def test_kernels_on_parallel_branches_have_their_own_lengths(tmp_path):
    run_fully_timed("branches", tmp_path, {"ends": 20, "left": 200, "right": 60})


def test_kernels_in_nested_child_graphs_are_timed(tmp_path):
    run_fully_timed("children", tmp_path, {"inner": 20, "outer": 60})


@pytest.mark.parametrize(
    "scenario, lengths_us",
    [
        ("updated_whole 7", {"even": 20, "odd": 20}),
        ("kernel_setters", {"first": 20, "second": 60, "third": 20}),
        ("other_setters 1 plain", {"reader": 200}),
        ("child_setter", {"even": 20, "odd": 20}),
        ("disabled_node", {"toggled": 20, "constant": 20}),
    ],
)
@pytest.mark.parametrize("route", cuda.sized(["link", "dlsym", "proc"], ["proc"]))
def test_kernels_stay_timed_after_a_change(scenario, lengths_us, route, tmp_path):
    run_fully_timed(scenario, tmp_path, lengths_us, route=route)


def test_a_graph_that_records_events_is_timed_now_and_then_through_changes(tmp_path):
    run = cuda.run("other_setters 100 recording", tmp_path, KTRACE_BUDGET="all")
    assert run.kernels["reader"]["timed"] >= 10 and "cuda-stopwatch" in run.notes
    assert_lasts(run.kernels["reader"], 200 * US)


def test_an_update_pairs_nodes_by_their_edges(tmp_path):
    _, runs = cuda.run_at_each_budget("reordered_update", tmp_path)
    assert runs["all"].missed == {}
    for name, length_us in {"left": 20, "right": 40, "join": 60, "replacement": 80}.items():
        assert_lasts(runs["all"].kernels[name], length_us * US)


def test_a_setter_changes_the_shape_that_is_counted(tmp_path):
    (shape,) = cuda.run("kernel_setters", tmp_path, compare=False).kernels["second"]["shapes"]
    assert shape["grid"] == [8, 1, 1]


def test_a_graph_updated_all_the_time_is_still_sampled_within_a_budget(tmp_path):
    settings = {"KTRACE_BUDGET": "20%"}
    run = cuda.run("updated_whole 4000", tmp_path, compare=False, alone=True, **settings)
    assert run.kernels.keys() == {"even", "odd"}
    assert all(0 < row["timed"] < row["calls"] for row in run.kernels.values())


@pytest.mark.parametrize("budget", ["all", "5%"])
def test_replays_on_two_streams_stay_in_order(budget, tmp_path):
    run = cuda.run(f"two_streams {cuda.sized(1000, 50)}", tmp_path, KTRACE_BUDGET=budget)
    assert run.kernels["ordered"]["timed"] > 0


@pytest.mark.parametrize("part", ["allocation", "conditional", "device-launch", "device-updatable"])
def test_a_graph_that_cannot_be_copied_is_timed_whole_and_only_once(part, tmp_path):
    run = cuda.run(f"uncopyable {part}", tmp_path)
    (graph,) = [row for row in run.report["kernels"] if row["kind"] == "graph"]
    inside = run.kernels["inside"]
    # A real driver can take longer over a first launch than a gate waits.
    assert graph["calls"] == 10 and graph["timed"] >= cuda.sized(10, 9)
    assert 199 * US < graph["min_ns"] < cuda.sized(210, 300) * US
    assert (inside["calls"], inside["grouped"], inside["timed"]) == (20, 20, 0)
    assert run.report["host"]["gpu_ns"] == graph["total_ns"]
    assert "cuda-graph-whole" in run.notes


def test_user_objects_are_released_with_the_programs_graph(tmp_path):
    assert cuda.run("user_object", tmp_path).calls == {"owner": 10}


def test_a_graph_destroyed_while_it_runs_keeps_its_readings(tmp_path):
    run_fully_timed("short_lived_graphs 50 idle", tmp_path, {"even": 20, "odd": 20})


def test_graphs_made_while_the_gpu_is_busy_are_counted_with_a_note(tmp_path):
    run = cuda.run("short_lived_graphs 50 busy", tmp_path, KTRACE_BUDGET="all")
    assert not run.untimed or {"cuda-graph-not-ready", "cuda-graph-no-twin"} & set(run.notes)


@needs_fake
@pytest.mark.parametrize("scenario", ["updated_whole", "many_replays"])
def test_ktrace_holds_no_more_objects_after_ten_times_the_work(scenario, tmp_path):
    def live(count):
        log = tmp_path / "log"
        folder = tmp_path / str(count)
        cuda.run(f"{scenario} {count}", folder, KTRACE_BUDGET="all", FAKE_CUDA_LOG=log)
        return {name: n for name, n in cuda.read_log(log).items() if name.startswith("live-")}

    assert live(200) == live(20)
