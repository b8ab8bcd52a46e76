"""The polyphase channeliser."""

import functools
import math
from typing import Any

from .._arguments import count
from .._arrays import Array, Arrays, adopt, number
from .._cache import plans
from .._callers import uncompiled
from .._native import channel_grid, plan_channels
from ._array_code import sample_dtype
from ._grid import Grid
from ._windows import doubles


@uncompiled
def channelize(
    x: Any,
    channels: int,
    fs: float = 1.0,
    oversampling: int | None = None,
    taps: Any = None,
    axis: int = -1,
) -> tuple[Array, Array, Array]:
    """Splits a signal into channels of equal width, each shifted to 0 Hz and decimated.

    Returns the middle of each channel from the lowest up, the time of each frame, and the complex
    values. As in a spectrogram, the channels take the place of ``axis``, and the frames come last.
    There is a frame wherever the whole filter lies in the signal.

    ``oversampling`` is 1, 2, 4 or 8, and divides ``channels``. It is 2 by default, or 1 if they are
    odd. ``taps`` is a real low-pass prototype, of 1 to 32 taps for each channel.
    """
    kind, x = adopt(x)
    length, dtype = x.shape[axis], sample_dtype(kind, x)
    bank = (
        channels := count("channels", channels),
        None if oversampling is None else count("oversampling", oversampling),
        None if taps is None else doubles("the filter", taps),
    )
    plan = plans.get(plan_channels, kind.device(x), bank, dtype)
    grid = _grid(bank, number(fs), length)
    block = plan.output_pitch // channels

    def compute(kind: Arrays, x: Array) -> tuple[Array, Array, Array]:
        x = kind.xp.moveaxis(x, axis, -1)
        # The rows make one stream, in which each starts where every channel's phase is 0.
        shape, pitch = tuple(x.shape[:-1]), -(-length // channels) * channels
        end = math.prod(shape) * pitch
        blocks = -(-end // (block * grid.hop))
        stream = kind.zeros(x, (blocks * block * grid.hop + grid.span,), dtype)
        stream[:end].reshape((*shape, pitch))[..., :length] = x
        values = kind.run(plan, stream, (blocks, channels, block))
        values = values.swapaxes(0, 1).reshape((channels, blocks * block))[:, : end // grid.hop]
        # The frames that reach past a row's end are cut off.
        values = values.reshape((channels, *shape, pitch // grid.hop))[..., : grid.frames]
        frequencies, times = grid.frequencies(kind, x), grid.times(kind, x)
        return frequencies, times, kind.xp.moveaxis(values, 0, axis % x.ndim)

    return kind.work_on(math.prod(x.shape), compute, x)


@functools.lru_cache(maxsize=64)
def _grid(bank: tuple[int, int | None, bytes | None], fs: float, length: int) -> Grid:
    return Grid(**channel_grid(bank, fs, length))
