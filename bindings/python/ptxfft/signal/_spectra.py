"""Welch's method, periodograms and spectrograms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array, Arrays, adopt
from .._callers import uncompiled
from ._array_code import alike, is_complex, median, sliding, spectral_dtype
from ._rows import measured
from ._segments import FLAT, Detrend, Segmenting, segmenting

_MODES = ("psd", "complex", "magnitude", "angle", "phase")


@uncompiled
def welch(
    x: Any,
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
    """The frequencies, and the power at each by Welch's method, as ``scipy.signal.welch``."""
    kind, x = adopt(x)
    check_average(average)
    if 0 in x.shape:
        return kind.empty(x, x.shape, "float64"), kind.empty(x, x.shape, "float64")
    axis = int(axis)
    length = x.shape[axis]
    cut = segmenting(
        length,
        is_complex(x),
        fs,
        window,
        nperseg,
        noverlap,
        nfft,
        detrend,
        return_onesided,
        scaling,
    )
    grid, axis = cut.grid(length), axis % x.ndim
    if callable(detrend):
        x, cut = each_detrended(kind, x, axis, cut)
    power, card = measured(kind, x, axis, cut, "mean" if average == "mean" else "psd")
    if average == "median":
        power = kind.work_on(math.prod(power.shape), unbiased_median, power)
    return grid.axes(kind, x, card, with_times=False)[0], power


@uncompiled
def periodogram(
    x: Any,
    fs: float = 1.0,
    window: Any = "boxcar",
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
) -> tuple[Array, Array]:
    """The frequencies, and the whole signal's power at each, as ``scipy.signal.periodogram``."""
    _, x = adopt(x)
    length = 0 if 0 in x.shape else x.shape[axis]
    if length and nfft is not None and nfft < length:
        x, length = x[(*[slice(None)] * (axis % x.ndim), slice(nfft))], nfft
    if window is None or (isinstance(window, str) and window == "boxcar"):
        window = FLAT
    return welch(x, fs, window, length, 0, nfft, detrend, return_onesided, scaling, axis)


@uncompiled
def spectrogram(
    x: Any,
    fs: float = 1.0,
    window: Any = ("tukey_periodic", 0.25),
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = "constant",
    return_onesided: bool = True,
    scaling: str = "density",
    axis: int = -1,
    mode: str = "psd",
) -> tuple[Array, Array, Array]:
    """The frequencies, the times and each segment's spectrum, as ``scipy.signal.spectrogram``."""
    kind, x = adopt(x)
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}, and must be one of {_MODES}")
    length = x.shape[axis]
    settings = (fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling)
    cut = segmenting(length, is_complex(x), *settings, spectrogram=True)
    grid = cut.grid(length)
    if 0 in x.shape:
        first, second, third = (kind.empty(x, x.shape, "float64") for _ in range(3))
        return first, second, third
    if callable(detrend):
        x, cut = all_detrended(kind, x, axis, cut)
    axis %= x.ndim
    spectra, card = measured(kind, x, axis, cut, "angle" if mode == "phase" else mode)
    if mode == "phase":
        points = math.prod(spectra.shape)
        spectra = kind.work_on(points, lambda kind, y: _unwrapped(kind, y, axis), spectra)
    frequencies, times = grid.axes(kind, x, card, with_times=True)
    return frequencies, times, spectra


def check_average(average: str) -> None:
    if average not in ("mean", "median"):
        raise ValueError(f"average is {average!r}, and must be 'mean' or 'median'")


def unbiased_median(kind: Arrays, powers: Array) -> Array:
    """Along the last axis, divided by the median's bias for noise."""
    count = powers.shape[-1]
    terms = np.arange(1, count + count % 2)
    return median(kind, powers) / float(((-1.0) ** (terms + 1) / terms).sum())


def _unwrapped(kind: Arrays, angles: Array, axis: int) -> Array:
    """In place, along an axis."""
    lines = kind.xp.moveaxis(angles, axis, -1)
    turns = kind.xp.round((lines[..., 1:] - lines[..., :-1]) / math.tau)
    lines[..., 1:] -= math.tau * turns.cumsum(-1)
    return angles


def each_detrended(kind: Arrays, x: Array, axis: int, cut: Segmenting) -> tuple[Array, Segmenting]:
    """SciPy's `welch` and `csd` show a function one segment at a time."""
    detrend: Any = cut.detrend

    def each(segments: Array) -> Array:
        frames = range(segments.shape[-2])
        return kind.xp.stack([detrend(segments[..., at, :]) for at in frames], -2)

    return _detrended(kind, x, axis, cut, each)


def all_detrended(kind: Arrays, x: Array, axis: int, cut: Segmenting) -> tuple[Array, Segmenting]:
    """SciPy's `spectrogram` and `stft` show it all, with their samples along `axis` as given."""
    detrend: Any = cut.detrend

    def whole(segments: Array) -> Array:
        return kind.xp.moveaxis(detrend(kind.xp.moveaxis(segments, -1, axis)), axis, -1)

    return _detrended(kind, x, axis % x.ndim, cut, whole)


def _detrended(
    kind: Arrays, x: Array, axis: int, cut: Segmenting, detrend: Callable[[Array], Array]
) -> tuple[Array, Segmenting]:
    """What the function makes of each row's segments, end to end, and how those are cut."""
    grid, rows = cut.grid(x.shape[axis]), kind.xp.moveaxis(x, axis, -1)
    with kind.beside(x):
        # Segments overlap in the caller's array, and the function may write to them.
        segments = kind.copy(sliding(kind, rows, grid.frames, grid.span, grid.hop))
        result = alike(kind, x, "the result of detrend", detrend(segments))
    if result.shape != segments.shape or is_complex(result) > is_complex(segments):
        raise ValueError(
            f"detrend turned {tuple(segments.shape)} of {segments.dtype} into "
            f"{tuple(result.shape)} of {result.dtype}, and must keep the shape, and reals real"
        )
    rows = kind.dense(result, spectral_dtype(kind, x)).reshape((*rows.shape[:-1], -1))
    return kind.xp.moveaxis(rows, -1, axis), cut._replace(noverlap=0, detrend=None)
