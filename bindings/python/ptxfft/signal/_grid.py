"""The library's times and frequencies, as arrays of any kind."""

import functools
from typing import NamedTuple, TypeAlias

import numpy as np

from .._arrays import HOST, Array, Arrays
from .._native import call_of_axes
from .._programs import Runnable
from ._array_code import card_of

# Number k has the value (k * step + offset) / divisor.
Ramp: TypeAlias = tuple[float, float, float]

# A card takes no longer for so many times than for one.
LEAST_TIMES = 4096


class Grid(NamedTuple):
    """The library's `Grid`, for one signal. Its arrays are made where they are needed."""

    frames: int
    span: int
    hop: int
    group: int
    # The batches of Welch's method: the first sample, the frames of a group, and the groups.
    groups: list[tuple[int, int, int]]
    bins: int
    harmonics: list[tuple[int, int]]
    seconds: Ramp
    hertz: Ramp

    def frequencies(self) -> Array:
        """The frequency of each bin, as a NumPy array."""
        runs = [np.arange(*run, dtype=float) for run in self.harmonics]
        return ramp_at(np.concatenate(runs) if runs[1:] else runs[0], self.hertz)

    def axes(self, kind: Arrays, like: Array, card: int, with_times: bool) -> list[Array]:
        """The frequencies, and perhaps the time of the middle of each frame, where an array is."""
        frames = self.frames * with_times
        if card == HOST:
            arrays = kind.work_on(self.bins + frames, lambda _, x: self._on_host(frames), like)
            return [kind.from_numpy(like, x) if type(x) is np.ndarray else x for x in arrays]
        room = frames and room_for(max(frames, LEAST_TIMES))
        axes = _axes(kind, card, tuple(self.harmonics), self.hertz, self.seconds, self.bins + room)
        both = axes.run([like], [])
        return [both[0][: self.bins], both[0][self.bins : self.bins + frames]] if frames else both

    def _on_host(self, frames: int) -> tuple[Array, ...]:
        if not frames:
            return (self.frequencies(),)
        return self.frequencies(), ramp_at(np.arange(frames, dtype=float), self.seconds)


def ramp_beside(kind: Arrays, like: Array, runs: tuple[tuple[int, int], ...], ramp: Ramp) -> Array:
    """The values of some runs of numbers, where an array is."""
    if not (bins := sum(end - start for start, end in runs)):
        return kind.empty(like, (0,), "float64")
    grid = Grid(0, 0, 0, 0, [], bins, [*runs], ramp, ramp)
    return grid.axes(kind, like, card_of(kind, like), with_times=False)[0]


def ramp_at(numbers: Array, ramp: Ramp) -> Array:
    """The values of a NumPy array of numbers."""
    step, offset, divisor = ramp
    return (numbers * step + offset) / divisor


def room_for(count: int) -> int:
    """The next power of four. With arrays of such lengths, few plans serve every signal."""
    return 1 << 2 * -(-(count - 1).bit_length() // 2)


@functools.lru_cache(maxsize=64)
def _axes(
    kind: Arrays,
    card: int,
    harmonics: tuple[tuple[int, int], ...],
    hertz: Ramp,
    seconds: Ramp,
    length: int,
) -> Runnable:
    outputs = [((length,), kind.own_dtype("float64"))]
    return Runnable(call_of_axes(harmonics, hertz, seconds, length), kind, card, outputs)
