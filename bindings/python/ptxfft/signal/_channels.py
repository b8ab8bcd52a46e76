"""The polyphase channeliser."""

import functools
import math
from typing import Any, TypeAlias

from .._arguments import count
from .._arrays import Array, Arrays, adopt, number
from .._callers import uncompiled
from .._native import call_of_channels, channel_grid
from .._programs import Runnable
from ._array_code import is_double, numpy_dtype, spectral_dtype
from ._grid import Grid
from ._windows import doubles

# The channels, any oversampling, and the bytes of the doubles of any taps.
Bank: TypeAlias = tuple[int, int | None, bytes | None]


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
    There is a frame wherever the whole filter lies in the signal. The signal is copied once, and
    the values of one frame are neighbours in memory.

    ``oversampling`` is 1, 2, 4 or 8, and divides ``channels``. It is 2 by default, or 1 if they are
    odd. ``taps`` is a real low-pass prototype, of 1 to 32 taps for each channel.
    """
    kind, x = adopt(x)
    length, dtype = x.shape[axis], spectral_dtype(kind, x)
    bank = (
        channels := count("channels", channels),
        None if oversampling is None else count("oversampling", oversampling),
        None if taps is None else doubles("the filter", taps),
    )
    grid, card = _grid(bank, number(fs), length), kind.locate(x)[1][1]
    # The rows make one stream, in which each starts where every channel's phase is 0.
    rows = kind.xp.moveaxis(x, axis, -1)
    shape, pitch = tuple(rows.shape[:-1]), -(-length // channels) * channels
    end, own = math.prod(shape) * pitch, numpy_dtype(x.dtype)
    # Narrow numbers stay so.
    stored = own.name if own.itemsize <= 2 else dtype
    runnable, frames = _runnable(
        kind, card, bank, max(end // grid.hop, 1), stored, is_double(dtype)
    )

    def joined(kind: Arrays, rows: Array) -> Array:
        # What lies between the rows and after them reaches only frames that are cut off.
        stream = kind.empty(rows, (frames * grid.hop + grid.span,), stored)
        stream[:end].reshape((*shape, pitch))[..., :length] = rows
        return stream

    [values] = runnable.run([kind.work_on(end, joined, rows)], [])
    values = values[: end // grid.hop].reshape((*shape, pitch // grid.hop, channels))
    frequencies, times = grid.axes(kind, x, card, with_times=True)
    return frequencies, times, kind.xp.moveaxis(values[..., : grid.frames, :], -1, axis % x.ndim)


@functools.lru_cache(maxsize=64)
def _runnable(
    kind: Arrays, card: int, bank: Bank, least: int, dtype: str, double: bool
) -> tuple[Runnable, int]:
    """The run that gives at ``least`` so many frames, and how many it gives."""
    call, frames = call_of_channels(bank, least, dtype, double)
    outputs = [((frames, bank[0]), kind.own_dtype("complex128" if double else "complex64"))]
    return Runnable(call, kind, card, outputs), frames


@functools.lru_cache(maxsize=64)
def _grid(bank: Bank, fs: float, length: int) -> Grid:
    return Grid(**channel_grid(bank, fs, length))
