"""The programs that are measured."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from .tools import Tool, report_files

BENCH = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Program:
    name: str
    api: str
    arguments: tuple[str, ...]
    variables: dict[str, str] = field(default_factory=dict)
    preload: tuple[Path, ...] = ()
    is_script: bool = False  # It takes the prefix for the real program as its arguments.
    autotunes: bool = False  # Its first process must fill a cache before the others start work.
    accuracy_s: float = 1
    at_once: int = 32  # The most processes that may have a context on the GPU together.
    check_tolerance: float = 0  # For a result that differs between bare runs.

    def command(self, tool: Tool, stem: Path) -> list[str]:
        variables = self.variables | tool.variables
        if libraries := self.preload + tool.preload:
            variables["LD_PRELOAD"] = ":".join(map(str, libraries))
        if tool.is_ktrace:
            variables["KTRACE_OUTPUT"] = report_files(stem)
        settings = (f"{name}={value}" for name, value in variables.items())
        prefix = ["env", "-u", "KTRACE_BUDGET", *settings, *tool.wrapper]
        return [*self.arguments, *prefix] if self.is_script else [*prefix, *self.arguments]


def python_worker(file: Path, name: str, *modules: str) -> tuple[str, ...]:
    # Many start side by side, and a pool of threads in each would fight for the cores.
    python = ("env", "OMP_NUM_THREADS=1", sys.executable)
    return (*python, str(BENCH / "workers/serve.py"), str(file), name, *modules)


def cuda_programs(scratch: Path) -> list[Program]:
    def app(name: str, *modules: str) -> tuple[str, ...]:
        return python_worker(BENCH / "workloads/cuda_apps.py", name, *modules)

    def finetune(name: str) -> Program:
        llama = "transformers.models.llama.modeling_llama"
        worker = python_worker(BENCH / "workloads/finetune.py", name, llama)
        # Attention's backward pass adds in no fixed order.
        return Program(name, "cuda", worker, {"HF_HUB_OFFLINE": "1"}, accuracy_s=3, at_once=4,
                       check_tolerance=0.02)

    # Autotuners choose by the clock. With a shared cache, every process runs the same kernels.
    jax = {
        "JAX_COMPILATION_CACHE_DIR": str(scratch / "jax"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
        "JAX_PERSISTENT_CACHE_MIN_ENTRY_SIZE_BYTES": "-1",
        "XLA_PYTHON_CLIENT_PREALLOCATE": "false",
    }
    # Inductor has a cache by default. Its pool of compilers would run during measurements.
    inductor = {"TORCHINDUCTOR_COMPILE_THREADS": "1"}
    return [
        # Each process takes about 7 GiB of the GPU.
        Program("resnet", "cuda", app("resnet"), accuracy_s=3, at_once=8),
        Program("decode", "cuda", app("decode"), accuracy_s=3),
        # A graph can replay slowly for the life of a process, which other contexts hide.
        Program("graph", "cuda", app("graph"), accuracy_s=3, at_once=1),
        Program("generate", "cuda", app("generate"), {"HF_HUB_OFFLINE": "1"}, accuracy_s=3),
        Program("cupy", "cuda", app("cupy", "cupy"), autotunes=True),
        Program("jax", "cuda", app("jax", "jax"), jax, autotunes=True),
        Program("compiled", "cuda", app("compiled", "torch._inductor.compile_fx"), inductor,
                autotunes=True),
        *map(finetune, ("finetune", "slow-loader", "pageable")),
    ]


def vulkan_script(name: str, *preload: Path) -> Program:
    script = (str(BENCH / f"workloads/{name}.sh"),)
    return Program(name, "vulkan", script, preload=preload, is_script=True)


def dispatches(build: Path, name: str, mode: str, count: int) -> Program:
    return Program(name, "vulkan", (str(build / "bench/workers/dispatches"), mode, str(count)))


def draws(build: Path, mode: str, passes: int, draws_per_pass: int) -> Program:
    worker = str(build / "bench/workers/draws")
    return Program(mode, "vulkan", (worker, mode, str(passes), str(draws_per_pass)))
