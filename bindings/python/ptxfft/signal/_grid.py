"""The library's times and frequencies, as arrays of any kind."""

from typing import NamedTuple, TypeAlias

from .. import _devices
from .._arrays import NUMPY, Array, Arrays
from .._cache import plans
from .._native import plan_ramp
from ._array_code import arange, is_on_card

Ramp: TypeAlias = tuple[float, float, float]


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

    def frequencies(self, kind: Arrays = NUMPY, like: Array = None) -> Array:
        """The frequency of each bin."""
        runs = [arange(kind, like, *run) for run in self.harmonics]
        return ramp_at(kind.xp.concatenate(runs) if runs[1:] else runs[0], self.hertz, kind)

    def times(self, kind: Arrays, like: Array) -> Array:
        """The time of the middle of each frame."""
        return ramp_at(arange(kind, like, self.frames), self.seconds, kind)


def ramp_at(numbers: Array, ramp: Ramp, kind: Arrays = NUMPY) -> Array:
    """The values of these numbers. Those of the host are not worth a trip to a card."""
    device = kind.device(numbers) if is_on_card(kind, numbers) else _devices.open_device("cpu")
    return kind.run(plans.get(plan_ramp, device, ramp), numbers, numbers.shape)
