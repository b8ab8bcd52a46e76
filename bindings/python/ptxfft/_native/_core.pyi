from typing import final

import numpy as np
from numpy.typing import NDArray

from .._problem import Problem

LOADED_DTYPES: list[str]
LONG_POINTS: int
PLAN_DTYPES: list[str]

class GpuError(RuntimeError): ...

@final
class Device:
    def __new__(cls, name: str) -> Device: ...
    @property
    def is_cpu(self) -> bool: ...
    @property
    def card(self) -> int | None: ...
    def clear_cache(self) -> None: ...

@final
class Plan:
    @property
    def input_dtype(self) -> str: ...
    @property
    def output_dtype(self) -> str: ...
    @property
    def output_pitch(self) -> int: ...
    @property
    def scratch_bytes(self) -> int: ...
    @property
    def nbytes(self) -> int: ...
    @property
    def long_run(self) -> int: ...
    def run(self, input: NDArray[np.uint8], output: NDArray[np.uint8]) -> None: ...
    def enqueue(
        self,
        input: object,
        output: int,
        output_len: int,
        scratch: int | None,
        stream: int,
        operand: object,
    ) -> None: ...

@final
class Stop:
    def obey(self) -> None: ...
    def set(self) -> None: ...

def describe_fft(
    problem: Problem, shape: tuple[int, ...], dtype: str
) -> tuple[list[int], list[int], str]:
    """The part of an array that is read, and the result's shape and dtype."""
