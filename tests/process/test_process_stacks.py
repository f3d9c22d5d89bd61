"""A thread with the smallest stack can make the first launch, whatever the settings."""

import harness
import pytest
import subject

pytestmark = [
    subject.without_sanitizer,
    pytest.mark.skipif("coverage" in harness.BUILD.name, reason="gcov needs a large stack"),
]

SETTINGS = {
    "none": {},
    "bad": {"KTRACE_BUDGET": "lots", "KTRACE_OUPUT": "x", "KTRACE_EXCLUDE": "(",
            "KTRACE_OUTPUT": "x.xls,ktrace-%q{UNSET_HERE}.json"},
    "all": {"KTRACE_EXCLUDE": "(" * 60 + "no[a-z]{500}thing" + ")" * 60, "KTRACE_STACKS": 128,
            "KTRACE_TIMELINE": 100, "KTRACE_SAVE_SHADERS": "shaders", "KTRACE_BUDGET": "all"},
}


@pytest.fixture(params=SETTINGS)
def run(request, tmp_path):
    def run_program(name, *words, **environment):
        return harness.run([subject.FOLDER / name, *words], tmp_path, STACK_TAKEN=1024,
                           **SETTINGS[request.param], **environment)
    return run_program


def test_the_api_runs_on_a_small_stack(run):
    assert run("small_api").calls == {"task": 1, "timed": 1}


@pytest.mark.skipif(harness.REAL_GPU, reason="a real driver may need more for itself")
def test_vulkan_runs_on_a_small_stack(run):
    assert run("small_dispatch").calls == {"increment": 2}


@pytest.mark.skipif(harness.REAL_GPU, reason="a real driver may need more for itself")
def test_cuda_runs_on_a_small_stack_from_its_first_context_to_exit(run):
    result = run("small_scenarios", "proc", "basic",
                 LD_LIBRARY_PATH=harness.BUILD / "tests/cuda/driver")
    assert result.calls == dict.fromkeys("plain extended cooperative packed replayed".split(), 5)
