"""The arithmetic behind the figures."""

import math
import random
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

# Student's t for a two-sided 95% interval, from 1 degree of freedom up.
T_95 = (12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228)


@dataclass(frozen=True)
class Tally:
    calls: int = 0
    total_ns: float = 0
    timed: int = 0
    bytes: int = 0

    def plus(self, other: "Tally", sign: int = 1) -> "Tally":
        return Tally(self.calls + sign * other.calls, self.total_ns + sign * other.total_ns,
                     self.timed + sign * other.timed, self.bytes + sign * other.bytes)

    @property
    def mean_ns(self) -> float | None:
        return self.total_ns / self.calls if self.calls else None


Tallies = dict[str, Tally]


def add_up(rows: Iterable[tuple[str, Tally]]) -> Tallies:
    """Joins the rows that have the same name."""
    tallies: Tallies = {}
    for name, tally in rows:
        tallies[name] = tallies.get(name, Tally()).plus(tally)
    return tallies


def since(earlier: Tallies, later: Tallies) -> Tallies:
    """What the kernels that ran again have added."""
    added = {name: tally.plus(earlier.get(name, Tally()), -1) for name, tally in later.items()}
    return {name: tally for name, tally in added.items() if tally.calls}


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
    return [row for row in rows
            if (row.ours.calls, row.ours.bytes) != (row.truth.calls, row.truth.bytes)]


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


def t_95(freedom: int) -> float:
    return T_95[freedom - 1] if freedom <= len(T_95) else 1.96 + 2.65 / freedom


def slowdown(pairs: Sequence[tuple[float, float]]) -> Estimate:
    """From two or more pairs of times, without and with a tool.

    It is a ratio of totals, since a sampler's whole cost lies in a few slow steps.
    """
    count = len(pairs)
    base = sum(without for without, _ in pairs)
    ratio = sum(loaded for _, loaded in pairs) / base
    variance = sum((loaded - ratio * without) ** 2 for without, loaded in pairs) / (count - 1)
    return Estimate(ratio - 1, t_95(count - 1) * math.sqrt(variance * count) / base)


def slowdown_between(bare: Sequence[float], loaded: Sequence[float]) -> Estimate:
    """From the mean steps of two or more processes on each side, with Welch's interval."""
    ratio = statistics.fmean(loaded) / statistics.fmean(bare)
    # Each side's part in the variance of the ratio's logarithm, and its degrees of freedom.
    parts = [
        (statistics.variance(side) / len(side) / statistics.fmean(side) ** 2, len(side) - 1)
        for side in (bare, loaded)
    ]
    variance = sum(part for part, _ in parts)
    if not variance:
        return Estimate(ratio - 1, 0)
    freedom = variance**2 / sum(part**2 / each for part, each in parts)
    return Estimate(ratio - 1, t_95(round(freedom)) * ratio * math.sqrt(variance))


def one_in_a_thousand(values: Sequence[float]) -> float | None:
    """The 99.9th percentile, if there are enough values to have one."""
    rank = len(values) // 1000
    return sorted(values)[-1 - rank] if rank else None


def balanced_coins(count: int, generator: random.Random) -> list[bool]:
    """As many True as False, shuffled, so that neither drift nor a period favours one side."""
    return generator.sample([index % 2 == 0 for index in range(count)], count)
