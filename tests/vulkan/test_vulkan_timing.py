"""Readings against the fake layer's virtual clock, on which a workgroup takes exactly 1 us."""

import re

import pytest
from vulkan_play import FINISH, SETUP, calls_by_scope, column, own_counts, play

STAMP_NS = 700
A_THEN_B = "dispatch 0 20; barrier; dispatch 1 200; barrier;"
WORK_WITH_NO_ROW = """WaitEvents WaitEvents2 BeginQuery EndQuery WriteTimestamp2
    BeginConditionalRenderingEXT""".split()


def simulate(script, folder, **environment):
    return play(SETUP + script + FINISH, folder, FAKE_CLOCK=1, **environment)


def ranges(run):
    return {name: (row["min_ns"], row["max_ns"]) for name, row in run.kernels.items()}


def stamps(run):
    return int(re.search(r"^stamps (\d+)$", run.stderr, re.MULTILINE)[1])


@pytest.mark.parametrize("usage", ["once", "", "simultaneous"])
@pytest.mark.parametrize("clock", [{}, {"FAKE_BITS": 32}, {"FAKE_BITS": 36, "FAKE_PERIOD": 10}],
                         ids=["plain", "32-bits", "36-bits-of-10-ns"])
def test_readings_are_exact_less_the_offset_and_across_a_wrap(tmp_path, usage, clock):
    run = simulate(f"begin 0 {usage}; {A_THEN_B * 50} end; submit 0", tmp_path, **clock)
    assert ranges(run) == {"a": (20000, 20000), "b": (200000, 200000)}
    assert column(run, "timed") == {"a": 50, "b": 50}
    assert run.report["devices"][0]["offset_ns"] == STAMP_NS


def test_each_run_of_a_secondary_has_its_own_reading(tmp_path):
    script = f"""allocate 5 0 secondary; begin 5 simultaneous; {A_THEN_B} end
        begin 0; dispatch 2 3; execute 5 5; dispatch 2 3; end; submit 0"""
    run = simulate(script, tmp_path)
    assert column(run, "total_ns") == {"a": 40000, "b": 400000, "c": 6000}


def test_neighbours_share_a_timestamp(tmp_path):
    run = simulate("begin 0;" + "dispatch 0; barrier;" * 1000 + "end; submit 0", tmp_path)
    assert 1000 < stamps(run) < 1060


def test_other_work_between_two_dispatches_is_in_neither_reading(tmp_path):
    commands = [f"vkCmd{name}" for name in WORK_WITH_NO_ROW]
    script = "".join(f"dispatch 0 20; command {name};" for name in commands)
    script += "dispatch 0 20; barrier2 layout;" + "dispatch 0 20;" * 500
    run = simulate(f"begin 0; {script} end; submit 0", tmp_path, FAKE_SLOW=",".join(commands) + ",")
    assert ranges(run) == {"a": (20000, 20000)}
    assert stamps(run) < 700
    assert "vulkan-conditional" in run.notes


def test_a_command_newer_than_ktrace_is_in_no_reading(tmp_path):
    script = "dispatch 0 20; command vkCmdTransmogrifyEXT; dispatch 0 20;" * 3
    run = simulate(f"begin 0; {script} end; submit 0", tmp_path, FAKE_SLOW="vkCmdTransmogrifyEXT,")
    assert ranges(run) == {"a": (20000, 20000)}
    assert "vulkan-unseen-dispatches" not in run.notes


def test_an_extension_that_dispatches_unseen_gets_a_note(tmp_path):
    name = "vkCmdExecuteGeneratedCommandsEXT"
    run = simulate(f"begin 0; dispatch 0; command {name}; end; submit 0", tmp_path,
                   FAKE_SLOW=f"{name},")
    assert "vulkan-unseen-dispatches" in run.notes


def test_a_clock_that_steps_back_loses_one_reading(tmp_path):
    run = simulate(f"begin 0; {A_THEN_B * 10} end; submit 0", tmp_path, FAKE_BACKWARDS=20)
    assert ranges(run) == {"a": (20000, 20000), "b": (200000, 200000)}
    assert sum(column(run, "lost").values()) == 1
    assert run.notes["vulkan-lost-readings"].endswith(": 1.")


def test_the_timeline_keeps_the_gaps_between_dispatches(tmp_path):
    run = simulate(f"begin 0; {A_THEN_B * 2} end; submit 0", tmp_path, FAKE_BITS=32,
                   KTRACE_TIMELINE=10)
    starts = [event["start_ns"] for event in run.report["timeline"]]
    assert [b - a - STAMP_NS for a, b in zip(starts, starts[1:])] == [20000, 200000, 20000]


COMPUTE, TRANSFER, HOST = 0x800, 0x1000, 0x4000


@pytest.mark.parametrize("between, held_back", [
    ("", 1),
    ("barrier", 0),
    (f"barrier {TRANSFER} {COMPUTE}", 1),
    (f"barrier {COMPUTE} {HOST}", 1),
    (f"barrier {COMPUTE} {TRANSFER}; barrier {TRANSFER} {COMPUTE}", 0),
])
def test_dispatches_that_lost_their_overlap_are_counted_in_a_note(tmp_path, between, held_back):
    run = simulate(f"begin 0; dispatch 0; {between}; dispatch 1; end; submit 0; wait; submit 0",
                   tmp_path)
    note = run.notes.get("vulkan-overlap-removed", ": 0.")
    assert note.endswith(f": {2 * held_back}.")


def groups(run):
    return [row for row in run.report["kernels"] if row["kind"] == "group"]


def test_keeping_overlap_times_what_lies_between_barriers_as_a_group(tmp_path):
    script = "dispatch 0 10; dispatch 1 20; dispatch 0 10; barrier; dispatch 2 5; barrier;" * 4
    run = simulate(f"begin 0; {script} end; submit 0", tmp_path, KTRACE_VK_OVERLAP="keep")
    [group] = groups(run)
    assert (group["calls"], group["timed"], group["total_ns"]) == (4, 4, 160000)
    assert group["shapes"][0]["grid"] == [40, 1, 1]
    rows = run.kernels
    assert {name: rows[name]["calls"] for name in "abc"} == own_counts(run)
    assert [rows[name]["grouped"] for name in "abc"] == [8, 4, 0]
    assert rows["c"]["total_ns"] == 20000
    assert run.report["host"]["gpu_ns"] == 180000
    assert "vulkan-overlap-removed" not in run.notes
    assert stamps(run) == 4 + 1 + 8


def test_a_group_belongs_to_the_label_that_holds_all_of_it(tmp_path):
    script = """begin 0; label outer; label x; dispatch 0; end_label; label y; indirect 1; end_label
        end_label; barrier; end; submit 0"""
    run = simulate(script, tmp_path, KTRACE_VK_OVERLAP="keep")
    [group] = groups(run)
    assert calls_by_scope(run) == {"/outer/x:a": 1, "/outer/y:b": 1, f"/outer:{group['name']}": 1}


def test_a_tight_budget_times_a_sample_and_still_gets_the_totals(tmp_path):
    work = "dispatch 0 2; barrier; dispatch 1 5; barrier;" * 25
    step = f"begin 0 once; {work} end; submit 0; wait;"
    # So small a share that even the most credit, which a slow run earns, times few of them.
    run = simulate(step * 200, tmp_path, KTRACE_BUDGET="0.05%")
    assert run.calls == own_counts(run) == {"a": 5000, "b": 5000}
    assert column(run, "total_ns") == {"a": 10_000_000, "b": 25_000_000}
    assert sum(column(run, "timed").values()) < 2000
    assert run.report["host"]["added_ns"] > stamps(run) * STAMP_NS
    assert "vulkan-reused" not in run.notes


def test_a_sampled_dispatch_is_kept_apart_from_untimed_neighbours(tmp_path):
    run = simulate("begin 0 once;" + "dispatch 0 3;" * 1000 + "end; submit 0", tmp_path,
                   KTRACE_BUDGET="1%")
    timed = run.kernels["a"]["timed"]
    assert ranges(run) == {"a": (3000, 3000)} and timed < 100
    assert timed <= int(run.notes["vulkan-overlap-removed"].split()[-1][:-1]) <= 2 * timed


def test_a_reused_buffer_keeps_its_timestamps_and_the_report_says_so(tmp_path):
    run = simulate(f"begin 0; {A_THEN_B} end;" + "submit 0; wait;" * 20, tmp_path,
                   KTRACE_BUDGET="1%")
    assert column(run, "timed") == {"a": 20, "b": 20}
    assert "vulkan-reused" in run.notes


def test_a_pipelines_first_dispatch_does_not_stand_for_the_others(tmp_path):
    script = """begin 0; dispatch 0 900; dispatch 0 10; end
        ktrace disable; begin 1 once; dispatch 0 7; end; ktrace enable; submit 0 1"""
    run = simulate(script, tmp_path)
    assert run.kernels["a"]["total_ns"] == 900000 + 10000 + 10000


def test_a_present_ends_a_frame(tmp_path):
    run = simulate(f"begin 0; {A_THEN_B} end;" + "submit 0; present; wait;" * 6, tmp_path)
    frames = run.report["frames"]
    assert (frames["calls"], frames["min_ns"], frames["max_ns"]) == (6, 220000, 220000)
