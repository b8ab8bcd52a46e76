"""A long signal, convolved with a filter that fits a worker."""

from typing import Any

import dask.array as da
import numpy as np

from .. import _devices, signal
from .._arguments import Integers
from .._native import kept_span
from ..signal._plans import checked_axes
from ._capture import Stretch
from ._parts import (
    Input,
    Part,
    adopt_lines,
    as_array,
    cut,
    map_parts,
    samples_in_part,
    with_time_last,
)
from ._rechunking import check_gathering, chunk_bytes, with_items_that_fit


def oaconvolve(
    in1: Input,
    in2: Input,
    mode: str = "full",
    axes: Integers = None,
    *,
    chunks: int | None = None,
) -> da.Array:
    """``ptxfft.signal.oaconvolve``, of a long signal or a batch of them with one line of taps.

    A task gives ``chunks`` values of each line. How far a NaN spreads depends on that number.
    """
    x, taps = adopt_lines(in1), adopt_lines(in2)
    axis = _axis(x.shape, taps.shape, axes)
    n, m = x.shape[axis], taps.shape[axis]
    if mode not in ("full", "same", "valid"):
        raise ValueError(f"the mode is {mode!r}, and on Dask it must be 'full', 'same' or 'valid'")
    first, end = kept_span(mode, n, m)
    # With a line of one value SciPy only multiplies, in another dtype. So no part is that short.
    probe, probe_taps = (np.ones(min(y.shape[axis], 2), y.dtype) for y in (x, taps))
    with _devices.device("cpu"):
        dtype = signal.oaconvolve(probe, probe_taps).dtype
    if m > n and len(x.shape) == 1:
        x, taps, n, m = taps, x, m, n
    x = with_items_that_fit(with_time_last(x, axis), m * dtype.itemsize)

    step = samples_in_part(x, chunks, dtype.itemsize)
    # A part that is shorter than the filter would read mostly what its neighbours do.
    step = step if chunks else max(step, m)
    parts = []
    for start, stop in cut(first, end, step):
        low, high = max(min(start - m + 1, n - 2), 0), min(max(stop, 2), n)
        parts.append(Part(low, high, stop - start, start - low))
    line = as_array(with_time_last(taps, axis))
    check_gathering(line, [-1], "the filter", chunk_bytes())
    line = line.rechunk(-1)
    result: da.Array = da.moveaxis(map_parts(_convolve, x, parts, line, dtype), -1, axis)
    return result


fftconvolve = oaconvolve


def _convolve(samples: Any, part: Part, taps: Any) -> Any:
    x = samples.read() if isinstance(samples, Stretch) else samples
    return signal.oaconvolve(x, taps, axes=-1)[..., part.detail : part.detail + part.outputs]


def _axis(x: tuple[int, ...], taps: tuple[int, ...], axes: Integers) -> int:
    """The axis along which the taps lie."""
    if len(x) != len(taps):
        raise ValueError("in1 and in2 should have the same dimensionality")
    named = checked_axes(axes, len(x))
    long = [axis for axis, length in enumerate(taps) if length > 1] or named[-1:]
    if len(long) != 1 or long[0] not in named:
        raise ValueError(
            f"in2 has the shape {taps}, and on Dask it must be one line along a convolved axis; "
            "give its other axes the length 1"
        )
    return long[0]
