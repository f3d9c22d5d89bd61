"""Copies and fills are counted exactly, timed honestly, and overlap as they do alone."""

import cuda_harness as cuda
import pytest
from cuda_harness import MIB, ONE_QUEUE, US, needs_fake, sized

MS = 1000 * US
NAMES = {
    "up": "copy host-to-device",
    "down": "copy device-to-host",
    "up-pageable": "copy host-to-device (pageable)",
    "down-pageable": "copy device-to-host (pageable)",
    "within": "copy device-to-device",
}
# The fake driver's, and a range that any real GPU is within.
GBPS = {"up": (50, 2, 500), "down": (50, 2, 500), "within": (1480, 50, 9000),
        "up-pageable": (10, 0.5, 200), "down-pageable": (10, 0.5, 200)}


def operations(run):
    return {row["name"]: row for row in run.report["operations"]}


def assert_exact(run):
    moved = {" ".join(name): (int(calls), int(size)) for calls, size, *name in run.lines("moved ")}
    assert {name: (row["calls"], row["bytes"]) for name, row in operations(run).items()} == moved


@pytest.mark.parametrize(
    "route, version",
    [("proc", ""), ("link-ptsz", "")] + sized([("dlsym-ptsz", "11.4"), ("link", "12.2")], []),
)
def test_every_form_is_counted_with_its_bytes_and_direction(route, version, tmp_path):
    options = dict(route=route, version=version, KTRACE_BUDGET="all")
    run = cuda.run("every_copy", tmp_path, **options)
    assert_exact(run)
    assert run.report["kernels"] == [] and "cuda-error" not in run.notes
    for name, row in operations(run).items():
        assert row["timed"] > 0, name
        if row["kind"] == "copy" and row["direction"]:
            assert name == f"copy {row['direction']}" + " (pageable)" * row["pageable"]
    assert ("cuda-copy-batch" in run.notes) == (not version)
    assert "cuda-copy-small" in run.notes


@needs_fake
def test_a_copy_between_devices_is_a_peer_copy(tmp_path):
    run = cuda.run("peer_copy", tmp_path, FAKE_CUDA_DEVICES=2)
    assert_exact(run)
    assert operations(run)["copy peer"]["direction"] == "peer"


@pytest.mark.parametrize("way", NAMES)
def test_a_copy_has_its_own_time_and_scope_and_is_no_idle_time(way, tmp_path):
    run = cuda.run(f"copying_steps 20 {way} plain", tmp_path, alone=True, compare=not cuda.REAL)
    assert_exact(run)
    row, activity = operations(run)[NAMES[way]], run.report["activity"]
    fake, least, most = GBPS[way]
    assert least < row["gbps"] < most if cuda.REAL else row["gbps"] == pytest.approx(fake, rel=0.03)
    assert row["timed"] >= 18 and "cuda-stall" not in run.notes
    assert "cuda-copy-small" not in run.notes
    assert run.report["steps"]["count"] == pytest.approx(20, abs=1)
    assert activity["busy_ns"] > sized(0.98, 0.9) * activity["wall_ns"]
    scope = next(scope for scope in run.report["scopes"] if scope["name"] == "transfer")
    assert scope["operations"]["total_ns"] == pytest.approx(row["total_ns"], rel=0.02)


@pytest.mark.parametrize("way", sized(["up", "within"], ["within"]))
def test_the_programs_own_timing_of_a_copy_stays_the_same(way, tmp_path):
    bare, runs = cuda.run_at_each_budget(f"copying_steps 40 {way} timed", tmp_path, alone=True)
    alone_ns = pytest.approx(bare.figures["copy_ns_median"], rel=sized(0.01, 0.1))
    assert cuda.figure(runs, "copy_ns_median") == dict.fromkeys(runs, alone_ns)


BESIDE = [(way, when) for way in ("up", "down") for when in ("first", "last", "behind", "waiting")]


@pytest.mark.parametrize(
    "way, when", sized(BESIDE + [("up-pageable", "last")], [("up", "last"), ("down", "behind")])
)
def test_a_copy_still_overlaps_the_kernels_of_other_streams(way, when, tmp_path):
    scenario, options = f"copy_beside_kernels {way} {when}", dict(alone=True, **ONE_QUEUE)
    bare = cuda.run_bare(scenario, tmp_path, **options)
    run = cuda.run(scenario, tmp_path, compare=False, KTRACE_BUDGET="all", **options)
    assert_exact(run)
    assert bare.figures["step_ns_median"] < 3300 * US
    assert run.figures["step_ns_median"] <= 1.03 * bare.figures["step_ns_median"]
    row = operations(run)[NAMES[way]]
    if when == "behind":
        assert row["timed"] == 0 and run.note_count("cuda-copy-untimed") == row["calls"]
    else:
        assert row["timed"] >= 28
        assert row["p50_ns"] == pytest.approx(1 * MS, rel=sized(0.1, 0.6))


def test_a_size_with_no_reading_is_priced_by_the_nearest_that_has_one(tmp_path):
    row = operations(cuda.run("unread_size", tmp_path, alone=True))[NAMES["down"]]
    assert (row["calls"], row["timed"]) == (12, 2)
    assert row["total_ns"] == pytest.approx(row["max_ns"], rel=0.2)


@pytest.mark.parametrize("budget", ["all", "0.01%"])
@pytest.mark.parametrize("form", ["plain", "whole", "pageable"])
def test_a_graphs_copies_count_at_each_replay_as_they_are_then(form, budget, tmp_path):
    run = cuda.run(f"graph_of_copies {form}", tmp_path, KTRACE_BUDGET=budget)
    assert_exact(run)
    assert not {"cuda-stall", "cuda-graph-unread", "cuda-graph-no-twin"} & set(run.notes)
    rows = operations(run)
    upload = rows[NAMES["up-pageable" if form == "pageable" else "up"]]
    assert upload["timed"] == 0
    if form == "whole":
        assert upload["grouped"] == upload["calls"]
    elif budget == "all":
        assert "cuda-copy-untimed" in run.notes
        assert min(rows[NAMES[way]]["timed"] for way in ("down", "within")) >= sized(38, 20)
        assert cuda.REAL or rows[NAMES["down"]]["mean_ns"] == pytest.approx(MIB / 50, rel=0.1)


def test_a_graphs_fill_of_one_word_leaves_out_the_gap_around_it(tmp_path):
    fill = operations(cuda.run("captured", tmp_path, alone=True, KTRACE_BUDGET="all"))["fill"]
    assert fill["timed"] > 10
    assert fill["p50_ns"] == pytest.approx(800, abs=sized(20, 900))


def test_blocking_copies_and_another_threads_launches_are_all_counted(tmp_path):
    assert_exact(cuda.run("copying_thread", tmp_path, KTRACE_BUDGET="all"))


def test_a_copy_that_ends_the_program_has_its_reading(tmp_path):
    rows = operations(cuda.run("last_copy", tmp_path, alone=True))
    assert [(row["calls"], row["timed"]) for row in rows.values()] == [(1, 1), (1, 1)]
