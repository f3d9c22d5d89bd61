"""Launches from deep Python stacks, through the tests' stand-ins for CUDA and PyTorch."""

import functools
import importlib
from collections.abc import Callable

# The stand-ins have no types.
cuda = importlib.import_module("cuda")
torch = importlib.import_module("torch")

DEPTH = 10
LAUNCHES = 200
KERNELS = [f"kernel{number}" for number in range(10)]


class Block(torch.Module):  # type: ignore[misc,name-defined]
    def __init__(self, inner: list[Callable[[], None]]) -> None:
        self.inner = inner

    def forward(self) -> None:
        for call in self.inner:
            call()


class Leaf(torch.Module):  # type: ignore[misc,name-defined]
    def __init__(self, kernel: str) -> None:
        self.kernel = kernel

    def forward(self) -> None:
        cuda.launch(self.kernel, 0)


def nested(calls: list[Callable[[], None]]) -> Callable[[], float]:
    for _ in range(DEPTH):
        calls = [Block(calls)]

    def step() -> float:
        calls[0]()
        cuda.wait()
        return 0

    return step


def forward() -> Callable[[], float]:
    return nested([Leaf(KERNELS[number % len(KERNELS)]) for number in range(LAUNCHES)])


def backward() -> Callable[[], float]:
    autograd = importlib.import_module("torch.autograd")
    nodes = [("MmBackward0 mm", KERNELS[number % len(KERNELS)], 0) for number in range(LAUNCHES)]
    return nested([functools.partial(autograd.backward, nodes)])


APPS = {"forward": forward, "backward": backward}
