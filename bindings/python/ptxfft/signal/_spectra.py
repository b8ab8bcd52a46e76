"""Welch's method and spectrograms."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array, Arrays, adopt
from .._callers import uncompiled
from ._array_code import alike, is_complex, median, sliding, spectral_dtype
from ._rows import measured
from ._segments import Detrend, Segmenting, segmenting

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
    if average not in ("mean", "median"):
        raise ValueError(f"average is {average!r}, and must be 'mean' or 'median'")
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
        # SciPy's `welch` shows the function one segment at a time.
        def each(segments: Array) -> Array:
            return kind.xp.stack([detrend(segments[..., at, :]) for at in range(grid.frames)], -2)

        x, cut = _detrended(kind, x, axis, cut, each)
    power, card = measured(kind, x, axis, cut, "mean" if average == "mean" else "psd")
    if average == "median":
        power = kind.work_on(math.prod(power.shape), _unbiased_median, power)
    return grid.axes(kind, x, card, with_times=False)[0], power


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
    length, xp = x.shape[axis], kind.xp
    settings = (fs, window, nperseg, noverlap, nfft, detrend, return_onesided, scaling)
    cut = segmenting(length, is_complex(x), *settings, spectrogram=True)
    grid = cut.grid(length)
    if 0 in x.shape:
        first, second, third = (kind.empty(x, x.shape, "float64") for _ in range(3))
        return first, second, third
    given, axis = axis, axis % x.ndim
    if callable(detrend):
        # SciPy's `spectrogram` shows it all segments, with their samples along `axis`.
        def whole(segments: Array) -> Array:
            return xp.moveaxis(detrend(xp.moveaxis(segments, -1, given)), given, -1)

        x, cut = _detrended(kind, x, axis, cut, whole)
    spectra, card = measured(kind, x, axis, cut, "angle" if mode == "phase" else mode)
    if mode == "phase":
        points = math.prod(spectra.shape)
        spectra = kind.work_on(points, lambda kind, y: _unwrapped(kind, y, axis), spectra)
    frequencies, times = grid.axes(kind, x, card, with_times=True)
    return frequencies, times, spectra


def _unbiased_median(kind: Arrays, powers: Array) -> Array:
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
