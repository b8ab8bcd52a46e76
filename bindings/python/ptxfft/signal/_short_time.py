"""The short-time Fourier transform, and its inverse."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._arguments import count
from .._arrays import Array, Arrays, adopt, number
from .._callers import uncompiled, warn
from .._native import call_of_istft, call_of_margins
from ._array_code import (
    checked_axis,
    dtype_of,
    is_complex,
    is_double,
    is_on_card,
    spectral_dtype,
    zeros,
)
from ._grid import ramp_beside
from ._lines import Work, along, with_length
from ._recent import cached_by_bytes
from ._rows import Margins, measured
from ._segments import Detrend, segmenting, warn_of_two_sides
from ._spectra import all_detrended
from ._windows import Weights, doubles, named_window, real_line, weights_beside

# SciPy divides by no sum of squared weights that is this small.
LEAST_WEIGHT = 1e-10

_BOUNDARIES = {"even": "reflect", "odd": "antireflect", "constant": "edge", "zeros": "constant"}
_SCALINGS = {"spectrum": "spectrum", "psd": "density"}


class Synthesis(NamedTuple):
    """How spectra are joined into a signal, apart from the window."""

    nfft: int
    hop: int
    onesided: bool
    # The samples that are kept.
    start: int
    length: int
    least_weight: float
    # The factor that undoes the scaling. If `power` is 1 or 2, the window's norm is one too.
    gain: float
    power: int


@uncompiled
def stft(
    x: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = 256,
    noverlap: int | None = None,
    nfft: int | None = None,
    detrend: Detrend = False,
    return_onesided: bool = True,
    boundary: str | None = "zeros",
    padded: bool = True,
    axis: int = -1,
    scaling: str = "spectrum",
) -> tuple[Array, Array, Array]:
    """The frequencies, the times and each segment's transform, as ``scipy.signal.stft``."""
    kind, x = adopt(x)
    _check_scaling(scaling)
    if boundary is not None and boundary not in _BOUNDARIES:
        raise ValueError(f"boundary is {boundary!r}, and must be None or one of {(*_BOUNDARIES,)}")
    if 0 in x.shape:
        first, second, third = (kind.empty(x, x.shape, "float64") for _ in range(3))
        return first, second, third
    given, axis = int(axis), checked_axis(int(axis), x.ndim)
    settings = (fs, window, nperseg, noverlap, nfft, detrend, return_onesided, _SCALINGS[scaling])
    cut = segmenting(x.shape[axis], is_complex(x), *settings)
    if return_onesided and not cut.onesided:
        warn_of_two_sides()

    width = cut.nperseg // 2 if boundary else 0
    length = x.shape[axis] + 2 * width
    extra = (cut.nperseg - length) % (cut.nperseg - cut.noverlap) % cut.nperseg if padded else 0
    margins = Margins(_BOUNDARIES[boundary or "zeros"], width, extra) if width or extra else None
    grid = cut.grid(length + extra)
    if callable(detrend):
        if margins:
            work = Work(call_of_margins, (margins,), length + extra, spectral_dtype(kind, x))
            x, margins = along(kind, [x], axis, work, []), None
        x, cut = all_detrended(kind, x, given, cut)
    spectra, card = measured(kind, x, axis, cut, "complex", margins)
    if boundary:
        grid = grid._replace(seconds=(grid.seconds[0], 0.0, grid.seconds[2]))
    frequencies, times = grid.axes(kind, x, card, with_times=True)
    return frequencies, times, spectra


@uncompiled
def istft(
    Zxx: Any,
    fs: float = 1.0,
    window: Any = "hann_periodic",
    nperseg: int | None = None,
    noverlap: int | None = None,
    nfft: int | None = None,
    input_onesided: bool = True,
    boundary: bool = True,
    time_axis: int = -1,
    freq_axis: int = -2,
    scaling: str = "spectrum",
) -> tuple[Array, Array]:
    """The times and the signal that has these transforms, as ``scipy.signal.istft``.

    As in SciPy, there is a time for each index of the signal's first axis. A window that is on a
    card gives no warning if it fails the NOLA condition, since looking at it would wait.
    """
    (kind, z), fs, onesided = adopt(Zxx), number(fs), bool(input_onesided)
    if z.ndim < 2:
        raise ValueError(f"Zxx has the shape {tuple(z.shape)}, and needs at least two axes")
    frames, bins = z.shape[int(time_axis)], z.shape[int(freq_axis)]
    time_axis, freq_axis = int(time_axis) % z.ndim, int(freq_axis) % z.ndim
    if time_axis == freq_axis:
        raise ValueError(f"time_axis and freq_axis are both {time_axis}, and must differ")
    nperseg, hop, nfft = _lengths(bins, onesided, nperseg, noverlap, nfft)
    weights, inputs = _window(kind, z, window, nperseg)
    _check_scaling(scaling)

    start, whole = nperseg // 2 if boundary else 0, nperseg + (frames - 1) * hop
    # SciPy slices from `start` to `-start`, which leaves nothing if that is 0.
    length = 0 if boundary and not start else max(whole - 2 * start, 0)
    gain, power = (1.0, 1) if scaling == "spectrum" else (math.sqrt(fs), 2)
    if isinstance(weights, bytes):
        norm, has_gaps = _judged(weights, power, hop, frames, start)
        gain, power = gain * norm, 0
        if has_gaps and length:
            hint = "" if boundary else " Possibly due to missing boundary"
            warn(f"NOLA condition failed, STFT may not be invertible.{hint}")

    dtype = dtype_of(is_double(kind.dtype(z)), not onesided)
    if 0 in z.shape or not length:
        shape = with_length(z.shape, time_axis, length)
        x = zeros(kind, z, shape[:freq_axis] + shape[freq_axis + 1 :], dtype)
    else:
        settings = Synthesis(nfft, hop, onesided, start, length, LEAST_WEIGHT, gain, power)
        work = Work(call_of_istft, (settings, weights), length, dtype, freq_axis)
        x = along(kind, [z], time_axis, work, inputs)
    return ramp_beside(kind, z, ((0, len(x)),), (1, 0, fs)), x


def _check_scaling(scaling: str) -> None:
    if scaling not in _SCALINGS:
        raise ValueError(f"scaling is {scaling!r}, and must be 'spectrum' or 'psd'")


def _lengths(
    bins: int, onesided: bool, nperseg: int | None, noverlap: int | None, nfft: int | None
) -> tuple[int, int, int]:
    """Those of a segment, of the hop to the next, and of its transform."""
    usual = 2 * (bins - 1) if onesided else bins
    nperseg = usual if nperseg is None else int(nperseg)
    noverlap = nperseg // 2 if noverlap is None else int(noverlap)
    if nfft is None:
        nfft = nperseg if onesided and nperseg == usual + 1 else usual
    if not (1 <= nperseg <= nfft and noverlap < nperseg):
        raise ValueError(
            f"{nperseg=}, {noverlap=} and {nfft=} for {bins} bins; nperseg must be positive, "
            "greater than noverlap and no greater than nfft"
        )
    return nperseg, count("the hop", nperseg - noverlap), count("nfft", int(nfft))


def _window(kind: Arrays, z: Array, window: Any, nperseg: int) -> tuple[Weights, list[Array]]:
    if isinstance(window, str | tuple):
        return named_window(window, nperseg), []
    own_kind, values = real_line("the window", window)
    if len(values) != nperseg:
        raise ValueError(f"the window has {len(values)} values, and must have nperseg, {nperseg}")
    if is_on_card(own_kind, values):
        return weights_beside(kind, z, "the window", values)
    return doubles("the window", values), []


@cached_by_bytes
def _judged(window: bytes, power: int, hop: int, frames: int, start: int) -> tuple[float, bool]:
    """The window's sum or its 2-norm, and whether a sample that is kept has too little weight."""
    weights = np.frombuffer(window)
    norm = float(weights.sum() if power == 1 else np.linalg.norm(weights))
    if not frames or hop > len(weights):
        return norm, frames != 1 or _is_light(weights[start : len(weights) - start] ** 2)
    depth = -(-len(weights) // hop)
    # More segments would only repeat the sums in the middle.
    frames = min(frames, depth + 1)
    squares = np.zeros((frames + depth - 1, hop))
    squares.flat[: len(weights)] = weights**2
    totals = squares.cumsum(0)
    totals[frames:] -= totals[:-frames].copy()
    return norm, _is_light(totals.ravel()[start : len(weights) + (frames - 1) * hop - start])


def _is_light(sums: Array) -> bool:
    return not (sums > LEAST_WEIGHT).all()
