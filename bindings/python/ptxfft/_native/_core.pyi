from typing import final

from .._problem import Problem

LOADED_DTYPES: list[str]
LONG_POINTS: int

class GpuError(RuntimeError): ...

@final
class Device:
    def __new__(cls, name: str) -> Device: ...
    @property
    def is_cpu(self) -> bool: ...
    @property
    def card(self) -> int | None: ...
    @staticmethod
    def named_in_environment() -> str | None: ...
    def clear_cache(self) -> None: ...

@final
class Stop:
    def obey(self) -> None: ...
    def set(self) -> None: ...

def describe_fft(
    problem: Problem, shape: tuple[int, ...], dtype: str
) -> tuple[list[int], list[int], str]:
    """The part of an array that is read, and the result's shape and dtype."""
