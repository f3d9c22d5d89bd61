"""Real Vulkan programs, against the counting layer and under the validation layer."""

import re
import subprocess
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from . import programs, tools
from .programs import Program
from .session import Session, Table
from .tools import BARE, Tool
from .worker import Failure

KINDS = ("dispatch", "pass", "draw", "copy", "fill", "rays")
LEAST_EXPLAINED = 0.95
VALIDATION = "VK_LAYER_KHRONOS_validation"

# What goes before a command, to run it on that driver.
DRIVERS = {"system": (), "new-lavapipe": (str(programs.BENCH / "workloads/new-lavapipe.sh"),)}


def script(name: str, file: str, *settings: str) -> Program:
    program = programs.vulkan_script(file)
    return replace(program, name=name, arguments=("env", *settings, *program.arguments))


PLAIN = ("vkcube", "quick3d", "mpv", "wgpu", "wgpu-frame", "llama", "ffmpeg")
PROGRAMS = [
    *map(programs.vulkan_script, PLAIN),
    script("mpv-next", "mpv", "VO=gpu-next"),
    script("ffmpeg8", "ffmpeg", "VERSION=8.0.1"),
    script("ffmpeg9", "ffmpeg", "VERSION=9.0.2"),
    script("placebo", "ffmpeg", "VERSION=9.0.2",
           "FILTERS=libplacebo=w=320:h=240:upscaler=ewa_lanczos:deband=1"),
]
# mpv redraws when the window system asks it to, so no two runs need have the same counts.
VARYING = ("mpv",)
# It also destroys a semaphore that is still in use as it ends: alone too, but not in every run.
SAID_OF_MPV = {"VUID-vkDestroySemaphore-semaphore-05149 vkDestroySemaphore"}
# These fail by themselves. Debian 12's ffmpeg cannot export a semaphore on the new lavapipe. On
# Debian 12's lavapipe, ffmpeg 8 gives other frames in each run, and may crash.
LEFT_OUT = ("ffmpeg-new-lavapipe", "ffmpeg8-system")
WORKLOADS = (*(program.name for program in PROGRAMS), "slower-pass")


def on_driver(program: Program, driver: str) -> Program:
    arguments = (*DRIVERS[driver], *program.arguments)
    return replace(program, name=f"{program.name}-{driver}", arguments=arguments)


def counts_of_layer(path: Path) -> dict[str, list[int]]:
    """For dispatches a count for each shader, and for the other kinds their total."""
    runs: Counter[tuple[str, str]] = Counter()
    for line in tools.read_text(path).splitlines():
        count, kind, shader = line.split("\t", 2)
        runs[kind, shader] += int(count)
    return {kind: sorted(n for (each, _), n in runs.items() if each == kind) for kind in KINDS}


def counts_of_report(report: Any) -> dict[str, list[int]]:
    totals: Counter[str] = Counter()
    for row in report.get("operations", ()):
        totals.update({row["kind"]: row["calls"], "draw": row.get("draws", 0)})
    counts = {kind: [totals[kind]] if totals[kind] else [] for kind in KINDS}
    # The two name shaders differently, so they are compared as sets of counts.
    return counts | {"dispatch": sorted(row["calls"] for row in tools.kernel_rows(report))}


def complaints(session: Session, program: Program, tool: Tool) -> set[str]:
    """What the validation layer says, and of which call, with its checks of synchronization on."""
    settings, said = session.scratch / "vk_layer_settings.txt", session.scratch / "said"
    settings.write_text("".join(f"khronos_validation.{line}\n" for line in (
        "enables = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT",
        "debug_action = VK_DBG_LAYER_ACTION_LOG_MSG", "report_flags = error,warn",
        "duplicate_message_limit = 0", "enable_message_limit = false",
    )))
    variables = {"VK_INSTANCE_LAYERS": VALIDATION, "VK_LAYER_SETTINGS_PATH": str(settings),
                 "VK_LOADER_DEBUG": "layer"}
    # It prints to the program's stdout, which a workload would turn into a hash.
    child = session.start(program, replace(
        tool, name=f"{tool.name}-validated", variables=tool.variables | variables,
        wrapper=("sh", "-c", 'exec "$@" >"$0"', str(said)),
    ))
    child.wait()
    if not re.search(f"Insert.* layer \"?{VALIDATION}", tools.read_text(child.file(".log"))):
        raise Failure(f"{program.name}: the validation layer was not loaded")
    found = re.findall(r"Validation (?:Error|Warning): \[ (\S+) \](.*\n?(?!Validation).*)",
                       tools.read_text(said))
    child.file(".out").write_text("".join(f"{name}{text}\n" for name, text in found))
    return {" ".join([name, *re.findall(r"\bvk[A-Z]\w+", text)[:1]]) for name, text in found}


def judge(session: Session, table: Table, program: Program) -> None:
    counts, ktrace = session.scratch / f"{program.name}.tsv", tools.ktrace(session.build, "all")
    layer, varies = tools.count_layer(session.build, counts), program.name.startswith(VARYING)
    true_output = session.start(program, BARE if varies else layer).wait()
    # Beneath ktrace the layer would also count ktrace's copies, which mpv gives no cause for.
    child = session.start(program, ktrace.beside(layer) if varies else ktrace)
    output, report = child.wait(), tools.read_report(child.file(".json"))
    truth, ours = counts_of_layer(counts), counts_of_report(report)
    untimed = sum(row["calls"] - row["timed"] for row in tools.work_rows(report))
    explained = 1 - report["submits"]["unexplained_ns"] / report["submits"]["total_ns"]
    alone = complaints(session, program, BARE)
    added = complaints(session, program, ktrace) - alone - (SAID_OF_MPV if varies else set())

    table.row(program.name, *(sum(truth[kind]) for kind in KINDS),
              "equal" if ours == truth else "DIFFER", untimed,
              "CHANGED" if output != true_output else "same" if output else "none",
              f"{explained:.1%}", len(alone), len(added))
    session.record("graphics", workload=program.name, layer=truth, ktrace=ours, untimed=untimed,
                   same_output=output == true_output, explained=explained,
                   validation_bare=sorted(alone), validation_added=sorted(added))
    faults = {
        "counts differed": ours != truth,
        "calls went untimed": untimed,
        "its output differed": output != true_output,
        f"rows explain under {LEAST_EXPLAINED:.0%}": explained < LEAST_EXPLAINED,
        f"validation also said {', '.join(sorted(added))}": added,
    }
    for fault in filter(faults.get, faults):
        session.fail(f"{program.name}: {fault}")


def run_programs(session: Session, chosen: Sequence[Program]) -> None:
    table = Table("Vulkan programs against the counting layer, and under the validation layer",
                  "workload" + " " * 15, *(f" {kind}" for kind in KINDS), "counts", " untimed",
                  "output ", " explained", " bare says", " ktrace adds")
    for program in chosen:
        with session.attempt():
            judge(session, table, program)
        session.kill_children()


def judge_gates(session: Session, table: Table, driver: str) -> None:
    """Only the fragment shader differs between the two runs."""
    paths = []
    for rounds in (50, 500):
        program = on_driver(script(f"rounds{rounds}", "wgpu-frame", f"ROUNDS={rounds}"), driver)
        child = session.start(program, tools.ktrace(session.build, "default"))
        child.wait()
        paths.append(child.file(".json"))
    top = max(tools.work_rows(tools.read_report(paths[1])), key=lambda row: row["total_ns"] or 0)
    diffs = [
        subprocess.run([session.build / "ktrace", "diff", *paths, gate, "50%"], text=True,
                       capture_output=True, check=False)
        for gate in ("--fail-above", "--fail-total-above")
    ]
    named, statuses = top["name"] in diffs[0].stdout, [diff.returncode for diff in diffs]

    table.row(driver, "yes" if named else "NO", *statuses, f"{top['kind']} {top['name']}")
    session.record("slower-pass", driver=driver, top_row=top["name"], top_kind=top["kind"],
                   named=named, statuses=statuses)
    if not (top["kind"] == "pass" and named and statuses == [1, 1]):
        session.fail(f"{driver}: the slower pass was missed")


def run(session: Session) -> None:
    chosen = [
        on_driver(program, driver) for driver in session.drivers for program in PROGRAMS
        if session.wants(program.name)
    ]
    chosen = [program for program in chosen if program.name not in LEFT_OUT]
    if chosen:
        run_programs(session, chosen)
    if session.wants("slower-pass"):
        table = Table("wgpu-frame with ROUNDS=50 against 500: the exit status of each gate",
                      "driver      ", "diff names it", " --fail-above", " --fail-total-above",
                      "top row")
        for driver in session.drivers:
            with session.attempt():
                judge_gates(session, table, driver)
