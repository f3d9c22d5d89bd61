"""Each released variable, and the flag of `ktrace run` that sets it, still has its effect."""

import os
import socket
import subprocess
import time

import harness
import pytest
from release_record import profile

PLAY = harness.BUILD / "tests/annotate/play"
FAKE_CUDA = harness.BUILD / "tests/cuda/driver"


def script(folder, program, text):
    folder.mkdir(exist_ok=True)
    (folder / "script").write_text(text)
    return [program, "script"]


def tasks(folder):
    lines = "record first - 5\nsleep 20\npush step\n@1 record last - 7"
    return script(folder, PLAY, lines.replace(" ", "\t"))


def launch(folder):
    return script(folder, PLAY, "launch")


def overlapping(folder):
    return script(folder, harness.BUILD / "tests/vulkan/player",
                  "open; pipeline 0 a; pipeline 1 b; pool 0 0; allocate 0 0;"
                  "begin 0; dispatch 0; dispatch 1; end; submit 0; wait; close")


def names(run):
    return sorted(row["name"] for report in run.reports for row in report["kernels"])


def files(run):
    return sorted(path.suffix for path in run.folder.iterdir() if path.suffix)


def peak(field):
    return lambda run: run.report["devices"][0][field]


BOTH = ["first", "last"]
# The variable, its flags, a value, a program, what to look at, and that without and with the value.
SETTINGS = [
    ("KTRACE_OUTPUT", "--output -o", "a.csv,b.md", tasks, files,
     [".json", ".txt"], [".csv", ".md"]),
    ("KTRACE_BUDGET", "--budget", "all", tasks, lambda run: run.report["process"]["budget"],
     "100ms+1%", "all"),
    ("KTRACE_QUIET", "--quiet -q", "1", tasks, lambda run: bool(run.stderr), True, False),
    ("KTRACE_ENABLE", "--enable", "0", tasks, names, BOTH, []),
    ("KTRACE_SKIP", "--skip", "1h", tasks, names, BOTH, []),
    ("KTRACE_DURATION", "--duration", "1ms", tasks, lambda run: "last" in names(run), True, False),
    ("KTRACE_INCLUDE", "--include", "^f|x", tasks, names, BOTH, ["first"]),
    ("KTRACE_EXCLUDE", "--exclude", "^f|x", tasks, names, BOTH, ["last"]),
    ("KTRACE_CUDA_PROFILER", "--cuda-profiler", "1", launch, names, ["kernel"], []),
    ("KTRACE_INHERIT_SCOPES", "--inherit-scopes", "0", tasks,
     lambda run: "step" in [tag["name"] for tag in run.kernels["last"]["tags"]], True, False),
    ("KTRACE_STACKS", "--stacks", "1", launch,
     lambda run: len(run.report["stacks"][1:]), 0, 1),
    ("KTRACE_TIMELINE", "--timeline", "1", overlapping,
     lambda run: len(run.report["timeline"]), 0, 1),
    ("KTRACE_VK_OVERLAP", "--vk-overlap", "keep", overlapping,
     lambda run: run.kernels["a"]["grouped"], 0, 1),
    ("KTRACE_SAVE_SHADERS", "--save-shaders", "saved", overlapping,
     lambda run: any(run.folder.glob("saved/*.spv")), False, True),
    ("KTRACE_PEAK_GFLOPS", "--peak-gflops", "1500", overlapping, peak("peak_gflops"), None, 1500),
    ("KTRACE_PEAK_GBPS", "--peak-gbps", "3.5", overlapping, peak("peak_gbps"), None, 3.5),
]


@pytest.mark.parametrize("setting", SETTINGS, ids=lambda setting: setting[0])
def test_a_variable_and_its_flags_have_their_effect(tmp_path, setting):
    variable, flags, value, program, observe, usual, changed = setting

    def outcome(name, *words, **environment):
        folder = tmp_path / name
        return observe(profile(folder, *words, "--", *program(folder), LD_LIBRARY_PATH=FAKE_CUDA,
                               **environment))

    assert outcome("usual") == usual
    assert outcome("variable", **{variable: value}) == changed
    for flag in flags.split():
        assert outcome(flag, *([flag] if flag == "-q" else [flag, value])) == changed


@pytest.mark.parametrize("words, environment", [
    (["--interval", "1ms"], {}), ([], {"KTRACE_INTERVAL": "1ms"})])
def test_the_interval_has_the_report_rewritten(tmp_path, words, environment):
    """At the default of 10 s, these 20 reports would not fit in the program's life."""
    program = script(tmp_path, PLAY, "record\ttask\t-\t5\nsleep\t1\n" * 150_000)
    environment = harness.clean_environment(LD_PRELOAD=harness.preload() or None, **environment)
    path, seen = tmp_path / "r.json", set()
    with subprocess.Popen([harness.KTRACE, "run", "-o", path, *words, *program], cwd=tmp_path,
                          env=environment) as process:
        while len(seen) < 20 and process.poll() is None:
            if path.exists():
                seen.add(path.read_text())
            time.sleep(0.002)
        process.kill()
    assert len(seen) == 20


@pytest.mark.parametrize("rank", ["RANK", "OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMIX_RANK",
                                  "SLURM_PROCID"])
def test_a_file_name_keeps_its_fields_and_each_launchers_rank(tmp_path, rank):
    others = {name: None for name in os.environ if name.endswith(("RANK", "PROCID"))}
    harness.run(tasks(tmp_path), tmp_path, KTRACE_OUTPUT="~/%e %h %r %q{JOB} %% %p.json", JOB="j",
                HOME=tmp_path / "home", **others | {rank: 3})
    [path] = (tmp_path / "home").iterdir()
    pid = harness.load_report(path)["process"]["pid"]
    assert path.name == f"play {socket.gethostname()} 3 j % {pid}.json"


def test_the_vulkan_layer_can_be_turned_off(tmp_path):
    assert names(harness.run(overlapping(tmp_path), tmp_path, DISABLE_KTRACE_VULKAN_LAYER=1)) == []
