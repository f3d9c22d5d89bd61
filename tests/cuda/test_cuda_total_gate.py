"""`ktrace diff --fail-total-above` on real processes: 50 steps before, and 80 after."""

import json

import cuda_harness as cuda
import harness
import pytest

GEMM_128, GEMM_256 = "_Z4gemmILi128EEvv", "_Z4gemmILi256EEvv"
SMALL = {f"small_{i}": (6, 1) for i in range(100)}
# Each kernel's microseconds and calls. A step has 3 ms of them. The small ones come first: queued
# behind the others, they would hold so many timers that ktrace would time them at random.
STEP = {**SMALL, GEMM_128: (300, 4), "attention": (600, 1), "piece": (50, 12)}


def changed(*dropped, **added):
    return {name: cost for name, cost in (STEP | added).items() if name not in dropped}


def run_steps(folder, count, step):
    words = [f"{name} {us} {calls}" for name, (us, calls) in step.items()]
    done = cuda.run(f"step_mix {count} {len(step)} {' '.join(words)}", folder, compare=False,
                    alone=True)
    assert cuda.REAL or not done.untimed, "a sample would make the figures vary"
    (folder / "run.json").write_text(json.dumps(done.report))
    return folder / "run.json"


@pytest.fixture(scope="module")
def before(tmp_path_factory):
    return run_steps(tmp_path_factory.mktemp("before"), 50, STEP)


@pytest.mark.parametrize("step, status, parts_us", [
    pytest.param(STEP, 0, {}, id="the same program"),
    pytest.param(changed("piece", batched=(150, 1)), 0, {"new": 150, "vanished": -600},
                 id="pieces batched into less time"),
    pytest.param(changed("attention", flash=(1200, 1)), 1, {"new": 1200, "vanished": -600},
                 id="a slower replacement"),
    pytest.param(changed(GEMM_128, **{GEMM_256: (450, 4)}), 1, {"new": 1800, "vanished": -1200},
                 id="a retuned template"),
    pytest.param(changed(attention=(600, 2)), 1, {"more_calls": 600}, id="twice the calls"),
    pytest.param(changed("attention", scores=(400, 1), softmax=(400, 1), mix=(400, 1)), 1,
                 {"new": 1200, "vanished": -600}, id="one kernel split into slower pieces"),
    pytest.param(changed(**dict.fromkeys(SMALL, (12, 1))), 1, {"slower": 600},
                 id="many small kernels that all grow"),
])
def test_the_total_gate_sees_what_the_gate_on_each_kernel_cannot(tmp_path, before, step, status,
                                                                 parts_us):
    after = run_steps(tmp_path, 80, step)
    command = [harness.KTRACE, "diff", before, after, "-f", "json", "--fail-above", "10%",
               "--fail-total-above", "10%"]
    diff = json.loads(harness.run(command, tmp_path, profiled=False, status=status).stdout)

    assert [gate["verdict"] for gate in diff["gates"]] == ["pass", "fail" if status else "pass"]
    assert [diff[side]["steps"] for side in ("before", "after")] == pytest.approx([50, 80], abs=2)
    if not cuda.REAL:
        parts = diff["total"]["parts"]
        assert {part["part"]: part["change_ns"] / cuda.US
                for part in parts if part["in_gpu_time"]} == pytest.approx(parts_us, abs=1)
        walls = [diff[side]["per_unit"]["wall_ns"] for side in ("before", "after")]
        assert sum(part["change_ns"] for part in parts) == pytest.approx(
            walls[1] - walls[0], abs=cuda.US)
