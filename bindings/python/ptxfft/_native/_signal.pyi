from typing import Any, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

from ..signal._plans import Problem
from ._core import Device, Plan

_Bank: TypeAlias = tuple[int, int | None, bytes | None]

MODES: list[str]

@final
class Segments:
    def __new__(
        cls,
        window: bytes,
        overlap: int,
        nfft: int,
        rate: float,
        scaling: str,
        onesided: bool,
        remove_mean: bool,
    ) -> Segments: ...

def channel_grid(settings: _Bank, rate: float, len: int) -> dict[str, Any]: ...
def describe_convolution(problem: Problem) -> tuple[list[int], int]: ...
def kept_span(mode: str, n: int, m: int) -> tuple[int, int]: ...
def plan_channels(device: Device, settings: _Bank, dtype: str) -> Plan: ...
def plan_convolution(
    device: Device, problem: Problem, signal_dtype: str, filter_dtype: str
) -> tuple[Plan, Plan]: ...
def plan_ramp(device: Device, terms: tuple[float, float, float]) -> Plan: ...
def plan_spectra(device: Device, segments: Segments, dtype: str, group: int | None) -> Plan: ...
def segment_grid(
    lengths: tuple[int, int, int], gap: int, rate: float, onesided: bool, len: int
) -> dict[str, Any]: ...
def window_values(name: str, len: int) -> bytes: ...
def with_operand(plan: Plan, operand: NDArray[np.uint8]) -> Plan: ...
