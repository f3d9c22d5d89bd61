"""Measures ktrace's accuracy and cost. docs/benchmarks.md explains the methods."""

import argparse
import ctypes
import io
import os
import shutil
import signal
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from . import (cuda_accuracy, disturbance, gates, graphics, hooks, origins, overhead, programs,
               tools, vulkan_accuracy)
from .disturbance_cases import CASES
from .programs import Program
from .session import PROCESSES, Session

CUDA = ("resnet", "decode", "graph", "generate", "compiled", "cupy", "jax", "finetune",
        "slow-loader", "pageable")
FRAME_PASSES, DRAWS_PER_PASS = 6, 500


def skips_cuda(session: Session) -> bool:
    """Workloads that were asked for by name are tried in any case."""
    if not session.workloads:
        try:
            ctypes.CDLL("libcuda.so.1")
        except OSError:
            print("\nSkipped the CUDA workloads: there is no NVIDIA driver.")
            return True
    return False


def cuda_programs(session: Session, defaults: Sequence[str]) -> list[Program]:
    names = () if skips_cuda(session) else session.workloads or defaults
    return [each for each in programs.cuda_programs(session.scratch) if each.name in names]


def run_accuracy(session: Session) -> None:
    if chosen := cuda_programs(session, CUDA):
        with session.attempt():
            cuda_accuracy.run(session, chosen)
    if session.wants("spin"):
        vulkan_accuracy.run_times(session)


def run_overhead(session: Session) -> None:
    chosen = cuda_programs(session, CUDA[:3])
    if session.wants("llama"):
        holder = tools.built(session.build / "bench/workers/libllama_worker.so")
        chosen.append(programs.vulkan_script("llama", holder))
    if session.wants("frame"):
        chosen.append(programs.draws(session.build, "frame", FRAME_PASSES, DRAWS_PER_PASS))
    if "nsys" in session.tools and not session.nsys:
        print("\nSkipped Nsight Systems: nsys is not on PATH.")
    if chosen:
        overhead.run(session, chosen)


def run_disturbance(session: Session) -> None:
    if not skips_cuda(session) and (chosen := [each for each in CASES if session.wants(each.name)]):
        disturbance.run(session, chosen)


def run_origins(session: Session) -> None:
    if chosen := cuda_programs(session, origins.USUAL):
        origins.run(session, chosen)


def run_gates(session: Session) -> None:
    if not skips_cuda(session):
        gates.run(session)


# Each part, and the workloads that it can run.
PARTS: dict[str, tuple[Callable[[Session], None], Sequence[str]]] = {
    "accuracy": (run_accuracy, (*CUDA, "spin")),
    "overhead": (run_overhead, (*CUDA, "llama", "frame")),
    "graphics": (graphics.run, graphics.WORKLOADS),
    "disturbance": (run_disturbance, [case.name for case in CASES]),
    "python": (run_origins, CUDA),
    "diff": (run_gates, gates.WORKLOADS),
    "hooks": (hooks.run, hooks.WORKLOADS),
}
WORKLOADS = list(dict.fromkeys(name for _, names in PARTS.values() for name in names))


def names_from(known: Sequence[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = text.lower().replace(",", " ").split()
        if not names or set(names) - set(known):
            raise argparse.ArgumentTypeError(f"'{text}' is not among {', '.join(known)}")
        return names

    return parse


def seconds(text: str) -> float:
    if not 0 < float(text) < 1e6:
        raise ValueError(text)
    return float(text)


def at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is less than {least}")
        return int(text)

    return count


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add("parts", nargs="*", type=names_from(list(PARTS)), metavar="PART",
        help=f"any of {', '.join(PARTS)} (default: all)")
    add("-w", "--workloads", type=names_from(WORKLOADS), default=[], metavar="A,B",
        help=f"any of {', '.join(WORKLOADS)}")
    add("-t", "--tools", type=names_from(tools.NAMES), default=tools.USUAL, metavar="A,B",
        help=f"any of {', '.join(tools.NAMES)} (default: all but the last)".replace("%", "%%"))
    add("-d", "--drivers", type=names_from(list(graphics.DRIVERS)), default=list(graphics.DRIVERS),
        metavar="A,B", help=f"graphics: any of {', '.join(graphics.DRIVERS)} (default: both)")
    add("-s", "--seconds", type=seconds,
        help="for accuracy, of each run (default: 3 or 1); for overhead, of each workload "
             f"(default: {overhead.DEFAULT_S})")
    add("-o", "--out", type=Path, metavar="FOLDER",
        help="for results, reports and logs (default: bench-results in the build folder)")
    add("-p", "--processes", type=at_least(2), default=PROCESSES, metavar="N",
        help="overhead: processes for each tool (default: %(default)s)")
    add("--at-once", type=at_least(1), metavar="N",
        help="the most processes with a context on the GPU (default: 1 for graph, 8 for resnet, "
             "else 32)")
    add("--worst", type=at_least(0), default=0, metavar="N",
        help="accuracy: print the N kernels with most error under each row")
    add("--same-process", action="store_true",
        help="accuracy: compare only counts, with CUPTI and ktrace in one process")
    add("--nsys", default=shutil.which("nsys"), metavar="PROGRAM", help="Nsight Systems")
    add("--limit", type=seconds, default=300, metavar="SECONDS",
        help="the longest wait for a child (default: %(default)s)")
    add("--build", type=Path, default=programs.BENCH.parent / "build", metavar="FOLDER",
        help="another built tree; implies --no-build")
    add("--no-build", action="store_true", help="install and build nothing")
    arguments = parser.parse_intermixed_args()

    arguments.parts = [name for names in arguments.parts for name in names] or list(PARTS)
    for name in arguments.workloads:
        if not any(name in PARTS[part][1] for part in arguments.parts):
            parser.error(f"{name} is no workload of {' or '.join(arguments.parts)}")
    arguments.build = arguments.build.resolve()
    arguments.out = (arguments.out or arguments.build / "bench-results").resolve()
    for path, separators in ((arguments.build, " :"), (arguments.out, ",\t")):
        if set(str(path)) & set(separators):
            parser.error(f"{path} cannot go in a list of paths: it holds one of {separators!r}")
    try:
        arguments.out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        parser.error(str(error))
    return arguments


def run_part(part: str, arguments: argparse.Namespace) -> int:
    """Returns the number of failures."""
    started = time.monotonic()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        session = Session(
            arguments.build, arguments.out, Path(scratch), arguments.workloads, arguments.tools,
            arguments.seconds, arguments.limit, arguments.nsys, arguments.same_process,
            arguments.processes, arguments.at_once, arguments.worst, arguments.drivers, part,
        )
        session.save()
        try:
            with session.attempt():
                PARTS[part][0](session)
        finally:
            session.kill_children()
    print(f"\n{part}: {time.monotonic() - started:.0f} s, {len(session.failures)} failures, "
          f"saved in {session.out / part}.json")
    return len(session.failures)


def main() -> int:
    arguments = parse_arguments()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    for name in [name for name in os.environ if name.startswith("KTRACE_")]:
        print(f"{name}={os.environ[name]} applies, unless a measurement sets it.")
    try:
        return int(sum(run_part(part, arguments) for part in arguments.parts) > 0)
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main())
