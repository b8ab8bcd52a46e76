"""A program that is ready to run on arrays of one layout."""

import math
from collections.abc import Hashable
from typing import TypeVar

from . import _devices
from ._arrays import HOST, Array, Arrays, Outputs, Shape
from ._cache import plans
from ._native import Call, Device, Program, ProgramPlan, plan_program

Job = TypeVar("Job")


def c_order(shape: Shape) -> Shape:
    """The strides of an array in C order, in elements."""
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


class Jobs(dict[Hashable, Job]):
    """What has been made ready for recent calls. When it is full, it starts again."""

    def __init__(self, most: int) -> None:
        self.most = most

    def add(self, key: Hashable, job: Job) -> Job:
        if len(self) >= self.most:
            self.clear()
        self[key] = job
        return job


class Planned:
    """An entry of the plan cache."""

    def __init__(self, device: Device, program: Program) -> None:
        self.program, self.plan = program, plan_program(device, program)
        self.nbytes = self.plan.nbytes


class Runnable:
    """It keeps no plan, and finds one in the cache at each run."""

    __slots__ = ("call", "device", "kind", "outputs", "program")

    def __init__(self, call: Call, kind: Arrays, card: int, outputs: Outputs) -> None:
        self.call, self.program, self.kind, self.outputs = call, call.program, kind, outputs
        # The device of the host's arrays is chosen at each run.
        self.device = None if card == HOST else _devices.card(card)

    def run(self, inputs: list[Array], scalars: list[complex]) -> list[Array]:
        return self.kind.run_program(self.call, self.plan(), inputs, scalars, self.outputs)

    def plan(self) -> ProgramPlan | None:
        """There is none if every result is empty."""
        if self.program is None:
            return None
        entry = plans.get(Planned, self.device or _devices.current(), self.program)
        # An equal program would be compared with the cache's key, table by table, at each call.
        self.program = entry.program
        return entry.plan
