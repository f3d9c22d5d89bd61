"""The lines of a fault's suspects."""

import harness
import pytest
import python_harness as python

pytestmark = pytest.mark.skipif(harness.REAL_GPU, reason="only the fake driver makes this trap")
CULPRIT = python.marked_lines("fault.py")["culprit"]


@pytest.mark.parametrize("way", ["direct", "graph"])
def test_with_marks_the_one_suspect_has_its_own_line(way, tmp_path):
    run = python.run(f"fault.py {way}", tmp_path, status=1, KTRACE_BUDGET="0%", KTRACE_MARK=1)
    [suspect] = run.report["failure"]["suspects"]
    assert suspect["where"].split()[0] == CULPRIT and suspect["launches"] == 1
    assert run.stderr.index(f"gather at {CULPRIT}") < run.stderr.index("Traceback")


def test_the_kernels_of_a_graph_with_no_readings_have_the_lines_of_their_capture(tmp_path):
    run = python.run("fault.py graph", tmp_path, status=1, FAKE_CUDA_FAIL_FUNCTION="cuGraphClone")
    suspects = run.report["failure"]["suspects"]
    assert [each["launches"] for each in suspects] == [20, 1, 20]
    assert suspects[1]["where"].split()[0] == CULPRIT
