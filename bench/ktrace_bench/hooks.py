"""What ktrace costs the host, with no GPU: over the fake CUDA driver, and any Vulkan driver."""

import os
import statistics
from dataclasses import replace

from . import programs, tools
from .programs import Program
from .session import Crew, Session, Table, shown, turn
from .tools import Tool
from .worker import Block, Failure

WORKLOADS = ("launch", "frames", "dispatch", "draw", "start-up", "memory")
ROUNDS = 40
LAUNCHES = 20_000
PYTHON_LAUNCHES = 200  # In a step of python_stacks.py.
DISPATCHES = 100
DRAWS = 3000
MEMORY_KERNELS = 5000
MEMORY_CALLS = 20


def states(session: Session) -> list[Tool]:
    # With no budget, only the first few calls of each kernel are timed.
    counted = tools.ktrace(session.build, "0%")
    paused = replace(counted, name="paused", variables=counted.variables | {"KTRACE_ENABLE": "0"})
    return [paused, replace(counted, name="counted"), tools.ktrace(session.build, "all")]


def launches(session: Session, name: str, threads: int, kernels: int, count: int) -> Program:
    """In a step, each thread makes `count` launches that go round the kernels."""
    worker = tools.built(session.build / "bench/workers/launches")
    fake = {"LD_LIBRARY_PATH": str(session.build / "tests/cuda/driver"), "FAKE_CUDA_LOCK_FREE": "1"}
    return Program(name, "cuda", (str(worker), str(threads), str(kernels), str(count)), fake)


def take_turns(crew: Crew, steps: int, pinned: bool = True) -> dict[str, list[Block]]:
    blocks: dict[str, list[Block]] = {name: [] for name in crew}
    for _, worker in crew.values():
        worker.run(steps)
    for _ in range(ROUNDS):
        for name, (_, worker) in crew.items():
            if pinned:
                with turn(worker):
                    blocks[name] += worker.run(steps)
            else:
                blocks[name] += worker.run(steps)
    return blocks


def lower_quartile(values: list[float]) -> float:
    """Other work on the machine only ever adds time."""
    return statistics.quantiles(values)[0]


def launch_ns(session: Session, kit: list[Tool], threads: int) -> dict[str, float]:
    crew = session.hire(launches(session, f"launch{threads}", threads, 16, LAUNCHES), kit)
    return {
        name: lower_quartile([block.result for block in blocks]) / LAUNCHES
        for name, blocks in take_turns(crew, 1, pinned=False).items()
    }


def dispatch_ns(session: Session, kit: list[Tool], mode: str) -> dict[str, float]:
    """The calling thread's CPU time, which leaves out the time that the dispatches take."""
    crew = session.hire(programs.dispatches(session.build, mode, mode, DISPATCHES), kit)
    steps = 4 if mode == "submit" else 20
    return {
        name: lower_quartile([block.cpu_s for block in blocks]) * 1e9 / steps / DISPATCHES
        for name, blocks in take_turns(crew, steps).items()
    }


def draw_ns(session: Session) -> dict[str, float]:
    program = replace(programs.draws(session.build, "record", 1, DRAWS), name="draw")
    steps = 5
    return {
        name: lower_quartile([block.wall_s for block in blocks]) * 1e9 / steps / DRAWS
        for name, blocks in take_turns(session.hire(program, states(session)), steps).items()
    }


def show_call(session: Session, table: Table, call: str, times_ns: dict[str, float]) -> None:
    added = {name: ns - times_ns["bare"] for name, ns in times_ns.items() if name != "bare"}
    cells = (shown(added.get(name), "+.1f") for name in ("paused", "counted", "all"))
    table.row(call, f"{times_ns['bare']:.1f}", *cells)
    session.record("call", call=call, bare_ns=times_ns["bare"], added_ns=added)


def run_calls(session: Session) -> None:
    table = Table("Host nanoseconds for a call, and what ktrace adds", "call" + " " * 28,
                  "    bare", "  paused", " counted", "   timed")
    cores = len(os.sched_getaffinity(0))
    for threads in (1, 2, 16) if session.wants("launch") else ():
        call = f"launch, {threads} thread{'s' * (threads > 1)}"
        if threads > cores:
            print(f"{call}: skipped, as there are only {cores} cores")
            continue
        with session.attempt():
            show_call(session, table, call, launch_ns(session, states(session)[:2], threads))
        session.wind_up()
    for mode in ("record", "submit") if session.wants("dispatch") else ():
        with session.attempt():
            call = f"{mode}, per dispatch of {DISPATCHES}"
            show_call(session, table, call, dispatch_ns(session, states(session), mode))
        session.wind_up()
    if session.wants("draw"):
        with session.attempt():
            show_call(session, table, f"record, per draw of {DRAWS}", draw_ns(session))
        session.wind_up()


def run_frames(session: Session) -> None:
    """Every launch is timed, with Python's frames and without."""
    variables = {
        "PYTHONPATH": str(programs.BENCH.parent / "tests/python/programs/site-packages"),
        "TORCH_LIBRARY": str(tools.built(session.build / "tests/python/libtorch_cpu.so")),
        "LD_LIBRARY_PATH": str(session.build / "tests/cuda/driver"),
    }
    timed = tools.ktrace(session.build, "all")
    blind = replace(timed, name="blind", variables=timed.variables | {"KTRACE_PYTHON": "0"})
    table = Table("Nanoseconds for a timed launch from Python", "thread  ", " no frames",
                  " frames add")
    steps = 2
    for name in ("forward", "backward"):
        worker = programs.python_worker(programs.BENCH / "workloads/python_stacks.py", name)
        crew = session.hire(Program(name, "cuda", worker, variables), [blind, timed])
        _, blind_ns, timed_ns = (
            lower_quartile([block.wall_s for block in blocks]) * 1e9 / steps / PYTHON_LAUNCHES
            for blocks in take_turns(crew, steps).values()
        )
        table.row(name, f"{blind_ns:.0f}", f"{timed_ns - blind_ns:+.0f}")
        session.record("frames", thread=name, blind_ns=blind_ns, added_ns=timed_ns - blind_ns)
        session.wind_up()


def run_start_up(session: Session) -> None:
    spawns = tools.built(session.build / "bench/workers/spawns")
    loud = Tool("ktrace", (tools.built(session.build / "libktrace.so"),))
    crew = session.hire(Program("start-up", "none", (str(spawns),)), [loud])
    steps = 10
    bare_us, ktrace_us = (
        lower_quartile([block.wall_s for block in blocks]) * 1e6 / steps
        for blocks in take_turns(crew, steps).values()
    )
    table = Table("Running /bin/true", " bare us", " ktrace us", " ratio")
    table.row(f"{bare_us:.0f}", f"{ktrace_us:.0f}", f"{ktrace_us / bare_us:.2f}")
    session.record("start-up", bare_us=bare_us, ktrace_us=ktrace_us)
    if crew["ktrace"][1].file(".log").stat().st_size:
        raise Failure("ktrace printed something in a process with no GPU work")


def run_memory(session: Session) -> None:
    program = launches(session, "memory", 1, MEMORY_KERNELS, MEMORY_KERNELS)
    crew = session.hire(program, session.budgets())
    peaks: dict[str, list[float]] = {name: [] for name in crew}
    for name, (tool, worker) in crew.items():
        for steps in (MEMORY_CALLS, 9 * MEMORY_CALLS):
            worker.run(steps, *tool.save(worker.file(".steps")))
            if (peak := worker.peak_mib()) is None:
                raise Failure("this kernel does not state a process's peak memory")
            peaks[name].append(peak)

    count = MEMORY_KERNELS * MEMORY_CALLS
    table = Table(f"Peak MiB that ktrace adds for {MEMORY_KERNELS:,} kernels, with reports written",
                  "budget", f" {count:,} launches", f" {10 * count:,} launches", " growth")
    bare = peaks.pop("bare")
    for name, both in peaks.items():
        first, later = (ours - base for ours, base in zip(both, bare))
        table.row(name, f"{first:.1f}", f"{later:.1f}", f"{later - first:+.2f}")
        session.record("memory", budget=name, added_mib=first, tenfold_added_mib=later)


def run(session: Session) -> None:
    if any(map(session.wants, ("launch", "dispatch", "draw"))):
        run_calls(session)
    parts = {"frames": run_frames, "start-up": run_start_up, "memory": run_memory}
    for name, part in parts.items():
        if session.wants(name):
            with session.attempt():
                part(session)
            session.wind_up()
