"""A trace of a function on whole arrays, and the program that it becomes.

A dtype is NumPy's name for it, or ``bfloat16``. Axes count from 0. The methods of `Trace` raise
what NumPy would, or `NotImplementedError` for what NumPy does and a program cannot.
"""

from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from .._arrays import View
from .._problem import Problem
from ._core import Device

UFUNCS: frozenset[str]

@final
class Node:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...

@final
class Trace:
    def __new__(cls) -> Trace: ...
    def input(self, shape: Sequence[int], dtype: str) -> Node:
        """The next input."""

    def scalar(self, dtype: str, weak: bool, imaginary: bool) -> Node:
        """The next launch argument. Python's own numbers are weak, as in NumPy 2."""

    def number(self, value: complex) -> Node:
        """Python's own bool, int, float or complex, as a part of the program."""

    def constant(self, numbers: NDArray[np.float64], shape: Sequence[int], dtype: str) -> Node:
        """An array that is a part of the program, from its real numbers in C order."""

    def cast(self, node: Node, dtype: str) -> Node: ...
    def apply(self, name: str, operands: Sequence[Node]) -> Node:
        """One of `UFUNCS`, which also has ``where``, ``clip``, ``real``, ``imag`` and ``angle``."""

    def reduce(self, name: str, node: Node, axes: Sequence[int], dtype: str | None) -> Node:
        """``sum``, ``mean``, ``max``, ``min``, ``argmax`` or ``argmin``. The axes stay."""

    def transform(self, node: Node, problem: Problem) -> Node: ...
    def slice(self, node: Node, axis: int, start: int, step: int, length: int) -> Node: ...
    def pad(self, node: Node, axis: int, before: int, after: int) -> Node: ...
    def roll(self, node: Node, axis: int, shift: int) -> Node: ...
    def permute(self, node: Node, order: Sequence[int]) -> Node: ...
    def reshape(self, node: Node, shape: Sequence[int]) -> Node: ...
    def broadcast(self, node: Node, shape: Sequence[int]) -> Node: ...
    def frames(self, node: Node, axis: int, length: int, hop: int) -> Node:
        """Makes an axis two: all the frames that fit it, and the elements of each."""

    def overlap_add(self, node: Node, axis: int, hop: int) -> Node:
        """Makes those two axes one again, by adding up the frames where they overlap."""

    def finish(self, results: Sequence[Node], dtypes: Sequence[str]) -> Function:
        """Each result is stored in its dtype, which may also be ``complex32``."""

@final
class Function:
    """A function of whole arrays, however they lie. Its inputs, results and steps have numbers."""

    @property
    def inputs(self) -> list[tuple[list[int], str]]:
        """The shape and the dtype of each."""

    @property
    def results(self) -> list[tuple[list[int], str]]: ...
    @property
    def reads(self) -> list[int]:
        """The inputs on which a result depends."""

    @property
    def nbytes(self) -> int: ...
    @property
    def fingerprint(self) -> int:
        """A hash of all that it computes, which is the same in any process."""

    def call(self, views: Sequence[View]) -> Call: ...
    def taking(self, taken: Sequence[int]) -> Function:
        """With only these inputs."""

    def tangent(self, given: Sequence[int], wanted: Sequence[int]) -> Function:
        """It also takes the tangents of the given inputs, and gives those of the wanted results."""

    def adjoint(self, wanted: Sequence[int], given: Sequence[int], kept: Sequence[int]) -> Function:
        """It also takes the gradients of the given results and then the kept steps, and gives the
        gradients of the wanted inputs."""

    def worth_keeping(self, wanted: Sequence[int], given: Sequence[int]) -> list[int]:
        """The steps that are cheaper to store for that adjoint than to compute again."""

    def keeping(self, kept: Sequence[int]) -> Function:
        """With some steps as further results."""

    def vectorized(self, mapped: Sequence[int], count: int) -> Function:
        """Some inputs and all the results have a first axis of this length."""

@final
class Program:
    """Equal programs hash alike, whatever batch they were traced with."""

    @property
    def nbytes(self) -> int: ...

@final
class ProgramPlan:
    @property
    def nbytes(self) -> int: ...

def plan_program(device: Device, program: Program) -> ProgramPlan: ...

@final
class Call:
    """A program and its batch. A run takes all the trace's inputs and scalars, and a new array in C
    order for each result."""

    @property
    def program(self) -> Program | None:
        """There is none if every result is empty."""

    @property
    def batch(self) -> int: ...
    def is_long(self, plan: ProgramPlan) -> bool:
        """Whether a run on the host's data is worth a thread of its own."""

    def scratch_bytes(self, plan: ProgramPlan) -> int:
        """What a run on a card needs."""

    def takes(self, input: int, output: int) -> bool:
        """Whether its one input and its one result may have these addresses."""

    def explain(self, plan: ProgramPlan) -> str: ...
    def run(
        self,
        plan: ProgramPlan,
        inputs: Sequence[NDArray[Any]],
        scalars: Sequence[complex],
        outputs: Sequence[NDArray[Any]],
    ) -> None:
        """Waits for the results. Only the size of an array's elements matters, not their type."""

    def enqueue(
        self,
        plan: ProgramPlan,
        inputs: Sequence[int],
        scalars: Sequence[complex],
        outputs: Sequence[int],
        scratch: int | None,
        stream: int,
    ) -> None:
        """Each array is the address of its element 0, on the plan's card."""

def call_of_fft(
    problem: Problem, view: View, double: bool, result_strides: Sequence[int] | None = None
) -> Call:
    """A single transform, with one input and one result. That is in C order, or has strides."""
