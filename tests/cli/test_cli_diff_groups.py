"""A diff by line, module and operator."""

import json

import pytest
from cli_samples import kernel, ktrace, save

US = 1000


def save_run(path, steps, *rows):
    """A row is a kernel's name, its microseconds, its calls in a step, and its origin."""
    kernels = [kernel(name, [us * US] * calls * steps) for name, us, calls, _ in rows]
    for index, each in enumerate(kernels, 1):
        each["origins"] = [{"origin": index, "calls": each["calls"], "total_ns": each["total_ns"]}]
    return save(path, kernels, members={"origins": [{}, *(origin for *_, origin in rows)],
                                        "steps": {"count": steps, "source": "period"}})


def at(number, **fields):
    return {"line": f"net.py:{number}", "function": "forward"} | fields


def groups(folder, before, after, grouping="line"):
    sides = save_run(folder / "a.json", 50, *before), save_run(folder / "b.json", 80, *after)
    diff = json.loads(ktrace(folder, "diff", *sides, "-g", grouping, "-f", "json").stdout)
    for side in "before", "after":
        assert sum(each[side]["total_ns"] for each in diff["groups"]) == pytest.approx(
            diff[side]["per_unit"]["gpu_ns"])
    return {each["name"]: (each["verdict"], each["former_name"]) for each in diff["groups"]}


@pytest.mark.parametrize("grouping, fused, kept", [
    ("line", "net.py:7 forward", "net.py:9 forward"), ("module", "Norm", "MLP"),
    ("op", "aten::layer_norm", "aten::mm")])
def test_groups_pair_when_every_kernel_has_another_name(tmp_path, grouping, fused, kept):
    norm, mlp = at(7, module="Norm", op="aten::layer_norm"), at(9, module="MLP", op="aten::mm")
    eager = [("mean", 40, 2, norm), ("scale", 30, 4, norm), ("sgemm", 300, 2, mlp)]
    compiled = [("triton_red_0", 50, 2, norm), ("triton_tem_1", 300, 2, mlp)]
    assert groups(tmp_path, eager, compiled, grouping) == {fused: ("faster", None),
                                                           kept: ("same", None)}


def lines(**microseconds):
    return [(name, us, 1, at(name[1:])) for name, us in microseconds.items()]


@pytest.mark.parametrize("after, expected", [
    pytest.param(lines(k12=100, k13=500, k14=300),
                 {12: ("same", 10), 13: ("slower", 11), 14: ("same", 12)}, id="all moved"),
    pytest.param(lines(k10=100, k11=900, k12=200, k13=300),
                 {10: ("same", None), 11: ("new", None), 12: ("same", 11), 13: ("same", 12)},
                 id="one inserted"),
    pytest.param(lines(k10=900, k11=100, k12=500, k13=300),
                 {10: ("new", None), 11: ("same", 10), 12: ("slower", 11), 13: ("same", 12)},
                 id="one inserted, and one that moved is slower"),
    pytest.param(lines(k9=200, k10=300),
                 {9: ("same", 11), 10: ("same", 12), "gone": 10}, id="one deleted"),
    pytest.param(lines(k10=50, k12=150), {10: ("faster", None), 12: ("faster", None), "gone": 11},
                 id="one fused into the others"),
])
def test_lines_pair_across_an_edit(tmp_path, after, expected):
    sides = (save_run(tmp_path / "a.json", 50, *lines(k10=100, k11=200, k12=300)),
             save_run(tmp_path / "b.json", 50, *after))
    found = {}
    for each in json.loads(ktrace(tmp_path, "diff", *sides, "-gline", "-fjson").stdout)["groups"]:
        number, former = (name and int(name.split()[0].removeprefix("net.py:"))
                          for name in (each["name"], each["former_name"]))
        is_gone = each["verdict"] == "vanished"
        found |= {"gone": number} if is_gone else {number: (each["verdict"], former)}
    assert found == expected


def test_a_kernel_that_fails_is_shown_below_the_groups(tmp_path):
    sides = (save_run(tmp_path / "a.json", 50, ("gemm", 100, 1, at(7))),
             save_run(tmp_path / "b.json", 80, ("gemm", 200, 1, at(8))))
    text = ktrace(tmp_path, "diff", *sides, "-g", "line", "--fail-above", "10%", status=1).stdout
    assert text.index("net.py:8 forward") < text.index("was  net.py:7") < text.index("\nFAIL ")
