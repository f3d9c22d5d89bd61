"""How a frame adds up, on the fake layer's virtual clock: a triangle or a workgroup takes 1 us.

That clock runs ahead of the host's, so ktrace believes no reading of it above 2 ms.
"""

import json

import harness
import pytest
from vulkan_play import FINISH, PAINTERS, canvas, operations, play

SLOW_NS = 300_000
PASS = "pass; draw 0 40; draw 0 60; end_pass; fence;"
FRAME = f"dispatch 0 20; barrier; {PASS} barrier2 layout; fill; barrier;"
DRAWS = """Indexed IndexedIndirect IndirectCount IndirectCountKHR IndirectCountAMD
    IndexedIndirectCount IndexedIndirectCountKHR IndexedIndirectCountAMD IndirectByteCountEXT
    MultiEXT MultiIndexedEXT MeshTasksEXT MeshTasksIndirectEXT MeshTasksIndirectCountEXT
    MeshTasksNV MeshTasksIndirectNV MeshTasksIndirectCountNV ClusterHUAWEI
    ClusterIndirectHUAWEI""".split()


def simulate(script, folder, slow=(), **environment):
    return play(f"{canvas(layouts=False)} {PAINTERS}; {script} {FINISH}", folder, FAKE_CLOCK=1,
                FAKE_SLOW="".join(f"vkCmd{name}," for name in ("FillBuffer", *slow)), **environment)


def totals(run):
    rows = run.report["kernels"] + run.report["operations"]
    return {row["name"]: row["total_ns"] for row in rows}


@pytest.mark.parametrize("usage", ["once", "", "simultaneous"])
def test_rows_and_the_remainder_add_up_to_the_submits(tmp_path, usage):
    run = simulate(f"begin 0 {usage}; {FRAME} end; submit 0; wait;" * 3, tmp_path)
    assert totals(run) == {"a": 60_000, "p": 300_000, "fill buffer": 3 * SLOW_NS}
    submits = run.report["submits"]
    assert (submits["count"], submits["timed"]) == (3, 3)
    assert submits["unexplained_ns"] == pytest.approx(3 * SLOW_NS, rel=0.02)
    assert submits["total_ns"] == sum(totals(run).values()) + submits["unexplained_ns"]


def test_ktraces_own_commands_are_not_in_the_remainder(tmp_path):
    run = simulate(f"begin 0 once; {PASS * 200} end; submit 0", tmp_path)
    assert run.report["submits"] == {"count": 1, "timed": 1, "total_ns": 20_000_000,
                                     "unexplained_ns": 0}


def test_a_buffer_of_barriers_is_all_remainder_in_the_text_and_in_a_merge(tmp_path):
    run = simulate(f"begin 0; barrier2 layout; end; begin 1; {PASS} end; submit 0 1", tmp_path)
    [path] = tmp_path.glob("*.json")
    text = harness.run([harness.KTRACE, "report", "--full", path], tmp_path, profiled=False).stdout
    assert "400 us on the GPU in all, of which 300 us (75.0%) is in no row" in text

    other = run.report
    other["process"]["pid"] += 1
    (tmp_path / "other.json").write_text(json.dumps(other), encoding="utf-8")
    harness.run([harness.KTRACE, "merge", path, "other.json", "-o", "merged.json"], tmp_path,
                profiled=False)
    assert json.loads((tmp_path / "merged.json").read_text(encoding="utf-8"))["submits"] == {
        "count": 4, "timed": 4, "total_ns": 800_000, "unexplained_ns": 600_000}


def test_a_tight_budget_samples_operations_and_still_gets_the_totals(tmp_path):
    run = simulate(f"begin 0 once; {FRAME * 2} end; submit 0; wait;" * 250, tmp_path,
                   KTRACE_BUDGET="0.005%")
    assert totals(run) == {"a": 500 * 20_000, "p": 500 * 100_000, "fill buffer": 500 * SLOW_NS}
    assert operations(run, "calls", "draws")["p"] == (500, 1000)
    assert all(timed < 400 for timed, in operations(run, "timed").values())


def frames_with(untimed, count, frame=FRAME):
    """A buffer for one submit gets no timestamps for what is recorded in a pause."""
    pause = {"buffer": f"ktrace disable; barrier; {frame}", "nothing": frame,
             "commands": f"barrier; ktrace disable; {frame}"}[untimed]
    return f"begin 0 once; {pause} ktrace enable; end; submit 0; wait;" * count


def test_a_sample_of_buffers_gives_the_remainder_of_all(tmp_path):
    run = simulate(frames_with("nothing", 3) + frames_with("commands", 7) +
                   frames_with("buffer", 30), tmp_path)
    submits = run.report["submits"]
    assert (submits["count"], submits["timed"]) == (40, 10)
    assert submits["unexplained_ns"] == pytest.approx(40 * SLOW_NS, rel=0.02)


@pytest.mark.parametrize("sample", [
    frames_with("nothing", 3), frames_with("nothing", 5) + frames_with("nothing", 5, PASS)],
    ids=["few", "unlike"])
def test_a_sample_that_cannot_tell_the_remainder_gives_none(tmp_path, sample):
    run = simulate(sample + frames_with("buffer", 30), tmp_path)
    assert run.report["submits"] is None


START = "dispatch 0 5; barrier; pass suspend; draw 0 40; end_pass"
END = "pass resume; draw 0 60; end_pass; fence; dispatch 0 5; end"


@pytest.mark.parametrize("script", [
    f"begin 0 once; {START}; {END}; submit 0",
    f"begin 1 once; {END}; begin 0 once; {START}; end; submit 0 1",
    f"""allocate 5 0 secondary; begin 5; {END}
        begin 0 once; {START}; end; begin 1 once; execute 5; end; submit 0 1""",
], ids=["one-buffer", "two-buffers", "ends-in-a-secondary"])
def test_a_suspended_pass_is_timed_from_its_start_to_its_end(tmp_path, script):
    run = simulate(script, tmp_path)
    assert totals(run) == {"a": 10_000, "p": pytest.approx(100_000, abs=4000)}


def test_a_pass_suspended_in_a_simultaneous_buffer_is_counted(tmp_path):
    run = simulate(f"begin 0 simultaneous; {START}; end; begin 1; {END}; submit 0 1", tmp_path)
    assert operations(run, "calls", "lost", "draws") == {"p": (1, 1, 2)}
    assert "vulkan-simultaneous" in run.notes


def test_every_kind_of_draw_counts_once(tmp_path):
    draws = "".join(f"command vkCmdDraw{name};" for name in DRAWS)
    run = simulate(f"begin 0; pass; draw 0 0; {draws} end_pass; end; submit 0", tmp_path,
                   [f"Draw{name}" for name in DRAWS])
    assert operations(run, "calls", "draws") == {"p": (1, len(DRAWS) + 1)}


def test_rays_that_the_driver_lacks_have_rows(tmp_path):
    names = ["TraceRaysIndirectKHR", "TraceRaysIndirect2KHR", "CopyAccelerationStructureKHR",
             "BuildMicromapsEXT"]
    run = simulate(f"begin 0; {''.join(f'command vkCmd{name};' for name in names)} end; submit 0",
                   tmp_path, names)
    assert operations(run, "kind", "total_ns") == {
        "trace rays": ("rays", 2 * SLOW_NS), "copy acceleration structure": ("rays", SLOW_NS),
        "build micromaps": ("rays", SLOW_NS)}


def test_keeping_overlap_leaves_a_fill_in_the_group_that_it_overlaps(tmp_path):
    run = simulate(f"begin 0; dispatch 0 20; fill; barrier; fill; {PASS} end; submit 0", tmp_path,
                   KTRACE_VK_OVERLAP="keep")
    assert operations(run, "calls", "grouped")["fill buffer"] == (2, 1)
    assert totals(run) == {"a": 20_000 + SLOW_NS, "fill buffer": SLOW_NS, "p": 100_000}
    assert run.report["submits"]["unexplained_ns"] == 0


@pytest.mark.parametrize("fake, note", [({"FAKE_BITS": 0}, "vulkan-no-timestamps"),
                                        ({"FAKE_TRANSFER": 1}, "vulkan-transfer-queue")])
def test_a_queue_that_cannot_time_gets_no_queries(tmp_path, fake, note):
    run = simulate("begin 0; fill; barrier; fill; end; submit 0", tmp_path, **fake)
    assert operations(run, "calls", "timed", "bytes") == {"fill buffer": (2, 0, 32)}
    assert "stamps 0\n" in run.stderr and note in run.notes
    assert run.report["submits"] is None


def idle_in(run, call):
    return sum(idle["total_ns"] for idle in run.report["activity"]["idle"]
               if (idle["cause"], idle.get("call")) == ("driver", call))


def test_a_present_is_the_step_and_the_wait_for_an_image_is_idle_time(tmp_path):
    run = simulate(f"begin 0; {PASS} end;" + "acquire; submit 0; present; wait;" * 40, tmp_path)
    steps, activity = run.report["steps"], run.report["activity"]
    assert (steps["source"], steps["count"], steps["gpu_ns"]) == ("frame", 40, 100_000)
    assert idle_in(run, "vkAcquireNextImageKHR") >= 1_000_000 * steps["measured"]
    assert activity["busy_ns"] + sum(idle["total_ns"] for idle in activity["idle"]) == \
        activity["wall_ns"]
    assert "driver" not in [finding["cause"] for finding in run.report["findings"]]


@pytest.mark.parametrize("signal, wait", [("", "wait"), ("", "wait queue"), ("", "wait device"),
                                          ("signal", "wait")])
def test_a_wait_for_the_last_submit_shows_that_the_queue_is_empty(tmp_path, signal, wait):
    """The virtual GPU is done at once, though each reading says that it would be busy for 2 ms."""
    step = f"submit 0; {wait}; acquire; present;"
    run = simulate(f"{signal}; begin 0; dispatch 0 1900; end; {step * 20}", tmp_path)
    assert idle_in(run, "vkAcquireNextImageKHR") >= 1_500_000 * run.report["steps"]["measured"]


def test_a_compile_between_two_submits_is_the_drivers_idle_time(tmp_path):
    run = simulate("begin 0; dispatch 0; end; submit 0; wait; pipeline 5; submit 0", tmp_path)
    assert idle_in(run, "vkCreateComputePipelines") > 0
