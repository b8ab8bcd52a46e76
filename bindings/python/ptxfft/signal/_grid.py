"""The library's times and frequencies, as arrays of any kind."""

from typing import NamedTuple

from .._arrays import NUMPY, Array, Arrays
from ._array_code import ramp


class Grid(NamedTuple):
    """The library's `Grid`, for one signal. Its arrays are made where they are needed."""

    frames: int
    span: int
    hop: int
    group: int
    middle: float
    rate: float
    bins: int
    bin_width: float
    harmonics: list[tuple[int, int]]

    def frequencies(self, kind: Arrays = NUMPY, like: Array = None) -> Array:
        """The frequency of each bin."""
        runs = [ramp(kind, like, *run) for run in self.harmonics]
        return (kind.xp.concatenate(runs) if runs[1:] else runs[0]) * self.bin_width

    def times(self, frames: Array) -> Array:
        """The time of the middle of each frame with these numbers."""
        return (frames * self.hop + self.middle) / self.rate
