"""Random legal sequences of calls, against the counts that the shaders kept themselves."""

import os
import random
from dataclasses import dataclass, field

import pytest
from vulkan_play import KERNELS, own_counts, play

SEEDS = int(os.environ.get("TEST_MODEL_SEEDS", 8))


@dataclass
class Buffer:
    pool: int
    secondary: bool
    usage: str | None = None  # None unless it can be executed.
    executes: set = field(default_factory=set)
    pending: bool = False


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lines = ["open", KERNELS, "pool 0 0", "pool 1 0"]
        self.buffers = {}
        self.gated = self.repeats_in_a_submit = False

    def pick(self, condition):
        numbers = [number for number, buffer in self.buffers.items() if condition(buffer)]
        return self.random.choice(numbers) if numbers else None

    def invalidate(self, number):
        self.buffers[number].usage = None
        for buffer in self.buffers.values():
            if number in buffer.executes:
                buffer.usage = None

    def allocate(self):
        number = self.random.randrange(10)
        if number not in self.buffers:
            buffer = self.buffers[number] = Buffer(self.random.randrange(2), number >= 7)
            self.lines.append(f"allocate {number} {buffer.pool}" + " secondary" * buffer.secondary)

    def execute(self, number, usage):
        primary = self.buffers[number]
        taken = set().union(*(buffer.executes for buffer in self.buffers.values()))
        chosen = self.pick(lambda buffer: buffer.secondary and buffer.usage is not None)
        if chosen is None or primary.secondary:
            return
        repeatable = self.buffers[chosen].usage == "simultaneous"
        if repeatable or (chosen not in taken and usage != "simultaneous"):
            primary.executes.add(chosen)
            self.lines.append("execute" + f" {chosen}" * self.random.randint(1, 1 + 2 * repeatable))

    def record(self):
        number = self.pick(lambda buffer: not buffer.pending)
        if number is None:
            return
        self.invalidate(number)
        buffer = self.buffers[number]
        usage = self.random.choice(["", "simultaneous"] + ["once"] * (not buffer.secondary))
        buffer.executes = set()
        self.lines += [f"begin {number} {usage}", f"label buffer{number}"]
        for _ in range(self.random.choice([0, 1, 3, 10, 90])):
            command = self.random.choice(["dispatch", "dispatch", "base", "indirect"])
            self.lines.append(f"{command} {self.random.randrange(3)}")
            self.lines.append(self.random.choice(
                ["barrier", "barrier2", "", "barrier; fill; barrier", "barrier; render"]))
            if self.random.random() < 0.1:
                self.execute(number, usage)
        self.lines += ["end_label", "barrier", "end"]
        buffer.usage = usage

    def submit(self):
        chosen = []
        for _ in range(self.random.randint(1, 3)):
            number = self.pick(lambda buffer: not buffer.secondary and buffer.usage is not None and
                               (not buffer.pending or buffer.usage == "simultaneous"))
            if number is None:
                break
            self.repeats_in_a_submit |= number in chosen
            chosen.append(number)
            for running in (number, *self.buffers[number].executes):
                self.buffers[running].pending = True
            if self.buffers[number].usage == "once":
                self.buffers[number].usage = None
        if chosen:
            call = self.random.choice(["submit", "submit2"])
            self.lines.append(" ".join([call, *map(str, chosen)]))

    def gate(self):
        if not self.gated:
            self.lines.append("gate")
            self.gated = True

    def wait(self):
        if self.gated:
            self.lines.append("open_gate")
            self.gated = False
        self.lines.append("wait " + self.random.choice(["", "polling", "queue", "device"]))
        for buffer in self.buffers.values():
            buffer.pending = False

    def drop(self):
        number = self.pick(lambda buffer: not buffer.pending)
        if number is not None:
            self.invalidate(number)
            action = self.random.choice(["reset", "free"])
            self.lines.append(f"{action} {number}")
            if action == "free":
                del self.buffers[number]

    def drop_pool(self):
        self.wait()
        pool, destroy = self.random.randrange(2), self.random.random() < 0.3
        renewal = f"destroy_pool {pool}; pool {pool} 0" if destroy else f"reset_pool {pool}"
        self.lines.append(renewal)
        for number in [number for number, buffer in self.buffers.items() if buffer.pool == pool]:
            self.invalidate(number)
            if destroy:
                del self.buffers[number]

    def script(self):
        weights = {self.allocate: 8, self.record: 10, self.submit: 10, self.gate: 1, self.wait: 4,
                   self.drop: 2, self.drop_pool: 1}
        for step in self.random.choices(list(weights), list(weights.values()), k=150):
            step()
        self.wait()
        return "\n".join([*self.lines, "counts", "close"])


@pytest.mark.parametrize("seed", range(SEEDS))
def test_counts_equal_those_that_the_shaders_kept(tmp_path, seed):
    budget, overlap = ["all", "1%"][seed % 2], {"KTRACE_VK_OVERLAP": "keep"} if seed & 2 else {}
    program = Program(seed)
    run = play(program.script(), tmp_path, validate=seed % 8 < 4, KTRACE_BUDGET=budget, **overlap)

    rows = run.report["kernels"]
    assert {row["name"]: row["calls"] for row in rows if row["kind"] != "group"} == own_counts(run)
    for row in rows:
        accounted = row["timed"] + row["lost"] + row["grouped"]
        assert accounted <= row["calls"]
        if budget == "all" and "vulkan-old-validation" not in run.notes:
            assert accounted == row["calls"]
        assert program.repeats_in_a_submit or not row["lost"]
