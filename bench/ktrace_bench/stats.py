"""The arithmetic behind the figures."""

import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Student's t for a two-sided 95% interval, from 1 degree of freedom up.
T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


@dataclass(frozen=True)
class Tally:
    calls: int = 0
    total_ns: float = 0


Tallies = dict[str, Tally]


def add_up(rows: Iterable[tuple[str, int, float]]) -> Tallies:
    """Joins the rows of name, calls and total that have the same name."""
    tallies: Tallies = {}
    for name, calls, total_ns in rows:
        before = tallies.get(name, Tally())
        tallies[name] = Tally(before.calls + calls, before.total_ns + total_ns)
    return tallies


@dataclass(frozen=True)
class Difference:
    kernel: str
    truth: Tally
    ours: Tally

    @property
    def excess_ns(self) -> float:
        return self.ours.total_ns - self.truth.total_ns


def differences(truth: Tallies, ours: Tallies) -> list[Difference]:
    """One for each kernel that either side saw, with the largest in time first."""
    rows = [
        Difference(name, truth.get(name, Tally()), ours.get(name, Tally()))
        for name in sorted(truth.keys() | ours.keys())
    ]
    return sorted(rows, key=lambda row: -abs(row.excess_ns))


def miscounted(rows: Iterable[Difference]) -> list[Difference]:
    return [row for row in rows if row.ours.calls != row.truth.calls]


def error(rows: Sequence[Difference]) -> float:
    """The sum over kernels of |our total - the true total|, over the true total of all."""
    return sum(abs(row.excess_ns) for row in rows) / sum(row.truth.total_ns for row in rows)


def bias_ns(rows: Sequence[Difference]) -> float:
    """The signed mean difference per call. Above 0, we read too high."""
    return sum(row.excess_ns for row in rows) / sum(row.truth.calls for row in rows)


@dataclass(frozen=True)
class Estimate:
    value: float
    margin: float  # Half of the 95% interval.


def slowdown(pairs: Sequence[tuple[float, float]]) -> Estimate:
    """From two or more pairs of times, without and with a tool.

    It is a ratio of totals, since a sampler's whole cost lies in a few slow steps.
    """
    count = len(pairs)
    base = sum(without for without, _ in pairs)
    ratio = sum(loaded for _, loaded in pairs) / base
    variance = sum((loaded - ratio * without) ** 2 for without, loaded in pairs) / (count - 1)
    t = T_95[count - 2] if count - 2 < len(T_95) else 1.96 + 2.65 / (count - 1)
    return Estimate(ratio - 1, t * math.sqrt(variance * count) / base)


def balanced_coins(count: int, generator: random.Random) -> list[bool]:
    """As many True as False, shuffled, so that neither drift nor a period favours one side."""
    return generator.sample([index % 2 == 0 for index in range(count)], count)
