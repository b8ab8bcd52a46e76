"""The cross spectrum of two signals, and their coherence."""

import math
from typing import Any

import numpy as np

from .._arrays import Array, Arrays, Shape
from .._callers import uncompiled
from .._native import call_of_cross
from ._array_code import card_of, dtype_of, is_complex, is_double, spectral_dtype, together, zeros
from ._lines import Work, along, with_length
from ._rows import with_window_beside
from ._segments import Detrend, Segmenting, segmenting
from ._spectra import check_average, each_detrended, unbiased_median, welch


@uncompiled
def csd(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    average: str = "mean",
) -> tuple[Array, Array]:
    """The frequencies, and the cross power at each, as ``scipy.signal.csd``.

    If the arrays differ in rank, ``axis`` must be negative.
    """
    settings = (fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling)
    if y is x:
        return welch(x, *settings, axis, average)
    check_average(average)
    kind, x, y, axis, shape = _paired(x, y, axis)
    if 0 in shape:
        return kind.empty(x, shape, "float64"), kind.empty(x, shape, "float64")
    cut = _segmenting(x, y, axis, settings)
    if average == "mean":
        return _measured(kind, x, y, axis, cut, "mean")
    frequencies, each = _measured(kind, x, y, axis, cut, "each")
    return frequencies, kind.work_on(math.prod(each.shape), _median_of_parts, each)


@uncompiled
def coherence(
    x: Any,
    y: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    axis: int = -1,
) -> tuple[Array, Array]:
    """The frequencies, and the magnitude-squared coherence at each, as ``scipy.signal.coherence``.

    If the arrays differ in rank, ``axis`` must be negative.
    """
    settings = (fs, window, nperseg, noverlap, nfft, detrend, True, "density")
    kind, x, y, axis, shape = _paired(x, y, axis)
    if is_complex(x) != is_complex(y):
        raise ValueError(f"x is of {x.dtype} and y of {y.dtype}; make both real or both complex")
    if 0 in shape:
        return kind.empty(x, shape, "float64"), kind.empty(x, shape, "float64")
    if x.shape[axis] == y.shape[axis]:
        return _measured(kind, x, y, axis, _segmenting(x, y, axis, settings), "coherence")
    # The shorter signal's own power is that of fewer segments.
    (frequencies, first), (others, second) = (welch(z, *settings, axis) for z in (x, y))
    if len(frequencies) != len(others):
        raise ValueError("the shorter signal has fewer frequencies; give a smaller nperseg")
    cross = csd(x, y, *settings, axis)[1]
    return frequencies, kind.work_on(math.prod(cross.shape), _ratio, cross, first, second)


def _paired(x: Any, y: Any, axis: int) -> tuple[Arrays, Array, Array, int, Shape]:
    """Arrays of one rank, their axis from 0, and their common shape with the shorter's samples."""
    (kind, x, y), axis = together(x, y), int(axis)
    first, second = shapes = tuple(x.shape), tuple(y.shape)
    shorter, rank = min(first[axis], second[axis]), max(x.ndim, y.ndim)
    if first == second:
        return kind, x, y, axis % rank, first
    if x.ndim != y.ndim and axis >= 0:
        raise ValueError(f"x and y have the shapes {first} and {second}; give a negative axis")
    x, y, axis = x[(None,) * (rank - x.ndim)], y[(None,) * (rank - y.ndim)], axis % rank
    try:
        shape = np.broadcast_shapes(*(with_length(z.shape, axis, shorter) for z in (x, y)))
    except ValueError:
        raise ValueError(
            f"x and y cannot be broadcast together, with the shapes {shapes}"
        ) from None
    return kind, x, y, axis, shape


def _segmenting(x: Array, y: Array, axis: int, settings: tuple[Any, ...]) -> Segmenting:
    cut = segmenting(max(x.shape[axis], y.shape[axis]), is_complex(x), *settings)
    if cut.onesided and is_complex(y):
        raise ValueError("y is complex and x is real; pass return_onesided=False")
    return cut


def _measured(
    kind: Arrays, x: Array, y: Array, axis: int, cut: Segmenting, measure: str
) -> tuple[Array, Array]:
    length = max(x.shape[axis], y.shape[axis])
    double = is_double(spectral_dtype(kind, x)) or is_double(spectral_dtype(kind, y))
    if callable(cut.detrend):
        (x, _), (y, cut) = (
            each_detrended(kind, _padded(kind, z, axis, length), axis, cut) for z in (x, y)
        )
        length = x.shape[axis]
    grid = cut.grid(length)
    cut, window = with_window_beside(kind, x, cut)
    settings = cut._replace(noverlap=0), grid.hop, measure
    more = (grid.frames,) if measure == "each" else ()
    dtype = dtype_of(double, measure != "coherence")
    work = Work(call_of_cross, settings, grid.bins, dtype, more=more)
    result = along(kind, [x, y], axis, work, window)
    return grid.axes(kind, x, card_of(kind, x), with_times=False)[0], result


def _padded(kind: Arrays, x: Array, axis: int, length: int) -> Array:
    if x.shape[axis] == length:
        return x
    padded = zeros(kind, x, with_length(x.shape, axis, length), spectral_dtype(kind, x))
    with kind.beside(x):
        padded[(*[slice(None)] * axis, slice(x.shape[axis]))] = x
    return padded


def _median_of_parts(kind: Arrays, each: Array) -> Array:
    return unbiased_median(kind, each.real) + 1j * unbiased_median(kind, each.imag)


def _ratio(_: Arrays, cross: Array, first: Array, second: Array) -> Array:
    return (abs(cross) / first) * (abs(cross) / second)
