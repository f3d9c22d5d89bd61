"""Lines, in each version of Python and each kind of frame."""

import csv
import io

import harness
import pytest
import python_harness as python
from python_harness import owners

BUILDS = ["system", *python.VERSIONS, "3.9-shared", "3.14-shared"]


@pytest.mark.parametrize("version", BUILDS)
def test_each_kind_of_frame_has_its_line(version, tmp_path):
    done = python.run("frames.py", tmp_path, version)
    report = python.unchecked_report(done)
    assert done.stdout == f"gil {not version.endswith('t')}\n"

    expected = python.marked_lines("frames.py")
    [copy] = report["operations"]
    expected[copy["name"]] = expected.pop("in_copy")
    for name in ("in_fx", "in_inductor", "in_stdlib", "in_package"):
        expected[name] = expected["in_string"]
    expected |= {"far_down": "encoder/model.py:701", "namesake": "decoder/model.py:1"}
    assert {name: list(owners(report, name, "line")) for name in expected} == {
        name: [line] for name, line in expected.items()
    }
    made = {f"made{number:02}.py:{line}" for number in range(10) for line in (1, 2)}
    assert set(owners(report, "reused", "line")) == made

    assert list(owners(report, "in_unicode", "function")) == ["größe_名前"]
    assert list(owners(report, "in_resumed", "function")) == ["step"]
    modules = {"in_forward": ["Wide"], "in_call": ["Wide"], "in_function": [None]}
    if not version.startswith(("3.9", "3.10")):
        modules["in_cell"] = ["Captured"]
    assert {name: list(owners(report, name, "module")) for name in modules} == modules

    # A hidden frame under __init__ would make two stacks of these.
    assert len(owners(report, "in_init", "stack")) == 1
    assert not any("value of a" in path.read_text() for path in tmp_path.glob("ktrace-*"))


@pytest.mark.parametrize("version", ["system", *python.VERSIONS])
def test_forks_subinterpreters_and_the_interpreters_end_do_no_harm(version, tmp_path):
    done = python.run("hazards.py forked subinterpreter ending", tmp_path, version)
    report = python.unchecked_report(done)
    lines = python.marked_lines("hazards.py")
    for name in ("parent", "parent_again", "outside"):
        assert list(owners(report, name, "line")) == [lines[name]]
    calls = {row["name"]: row["calls"] for row in report["kernels"]}
    assert calls["inside"] == calls["at_exit"] == calls["late"] == 1 and calls["daemon"] >= 2


@pytest.mark.parametrize("version", ["system", *python.VERSIONS])
@pytest.mark.parametrize("unnumbered", ["", "1"], ids=["new-torch", "old-torch"])
def test_nothing_is_left_over_from_the_last_look_at_a_thread(version, unnumbered, tmp_path):
    done = python.run("hazards.py alternating", tmp_path, version,
                      TORCH_NUMBERS_NO_PASSES=unnumbered)
    report = python.unchecked_report(done)
    lines = python.marked_lines("hazards.py")
    for name in ("deep", "shallow", "first", "second"):
        assert list(owners(report, name, "line")) == [lines[name]]
    assert set(owners(report, "dense", "module")) == {"Early", "Later"}


@pytest.mark.parametrize("budget, steps, error", [("all", 50, 0.01), ("1%", 3000, 0.1)])
def test_a_line_that_takes_three_times_as_long_has_three_quarters(budget, steps, error, tmp_path):
    python.run(f"three_to_one.py {steps}", tmp_path, KTRACE_BUDGET=budget)
    command = [harness.KTRACE, "report", *tmp_path.glob("*.json"), "-g", "line", "-f", "csv"]
    rows = list(csv.DictReader(io.StringIO(harness.run(command, tmp_path, profiled=False).stdout)))

    lines = python.marked_lines("three_to_one.py")
    assert [row["Name"] for row in rows] == [f"{lines[name]} {name}" for name in ("long", "short")]
    long_ns, short_ns = (float(row["Total Time (ns)"]) for row in rows)
    assert long_ns / (long_ns + short_ns) == pytest.approx(0.75, abs=error)
    assert sum(int(row["Instances"]) for row in rows) == 2 * steps


@pytest.mark.skipif(bool(harness.RUNTIME), reason="too slow under a sanitizer")
def test_endless_generated_code_leaves_room_for_the_programs_own(tmp_path):
    report = python.unchecked_report(python.run("hazards.py generated", tmp_path))
    line = python.marked_lines("hazards.py")["afterwards"]
    assert list(owners(report, "afterwards", "line")) == [line]
    assert len(report["python_stacks"]) < 5000


def test_idle_time_names_the_line_that_sleeps(tmp_path):
    done = python.run("hazards.py loader", tmp_path, virtual_clock=False)
    report = done.report
    places = [idle["where"] for idle in report["activity"]["idle"] if idle["cause"] == "host"]
    assert places[0] == python.marked_lines("hazards.py")["sleep"] + " loader"
    assert f"at {places[0]}" in " ".join(done.stderr.split("\nFinding ", 1)[1].split())


def test_without_process_vm_readv_the_main_thread_keeps_its_lines(tmp_path):
    preload = harness.preload(harness.LIBRARY, python.BUILT / "libno_readv.so")
    done = python.run("training.py", tmp_path, LD_PRELOAD=preload)
    assert "python-threads" in done.notes
    lines = set(owners(done.report, "gemm", "line"))
    assert lines == {python.marked_lines("training.py")["linear"], None}


@pytest.mark.skipif(harness.REAL_GPU, reason="a GPU machine may lack Vulkan's loader")
def test_a_vulkan_dispatch_has_the_line_that_submits_it(tmp_path):
    program = f"import ctypes\nctypes.CDLL('{python.BUILT}/libone_dispatch.so').main()"
    report = harness.run([*python.interpreter("system"), "-c", program], tmp_path).report
    assert list(owners(report, "increment", "line")) == ["<string>:2"]


def test_frames_can_be_turned_off(tmp_path):
    done = python.run("three_to_one.py 3", tmp_path, KTRACE_PYTHON=0)
    assert done.calls == {"spin": 6}
    assert "origins" not in done.report and "origins" not in done.kernels["spin"]
    assert "python-unknown" not in done.notes


@pytest.mark.skipif(harness.REAL_GPU, reason="needs the fake driver")
@pytest.mark.parametrize("version", ["3.8.20 (default)", "3.15.0 (main)", "3.14.0b1 (main)", "4.0"])
def test_an_unknown_version_gets_a_note(version, tmp_path):
    done = harness.run(
        [python.CUDA / "programs" / "scenarios", "proc", "basic"],
        tmp_path,
        LD_PRELOAD=harness.preload(harness.LIBRARY, python.BUILT / "libfuture_python.so"),
        LD_LIBRARY_PATH=python.CUDA / "driver",
        FUTURE_PYTHON=version,
    )
    assert "python-unknown" in done.notes and "origins" not in done.report
