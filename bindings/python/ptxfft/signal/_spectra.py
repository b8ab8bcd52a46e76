"""Welch's method and spectrograms.

The library cuts a long row into segments where it lies. Short rows, and settings that need array
code, have their segments copied end to end, and all go through one run.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import Array, Arrays, adopt
from .._cache import plans
from .._callers import uncompiled
from .._interrupts import Result
from .._native import Device, Plan, plan_spectra
from ._array_code import arange, is_complex, median, sample_dtype, sliding, together
from ._segments import Detrend, Segmenting, segmenting

# A row whose segments have so many samples is worth a run of its own, of some tens of microseconds.
LONG_ROW = 1 << 18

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
    if callable(detrend):
        # SciPy's `welch` shows the function one segment at a time.
        cut = cut._replace(
            detrend=lambda segments: kind.xp.stack(
                [detrend(segments[..., at, :]) for at in range(segments.shape[-2])], -2
            )
        )

    def compute(rows: _Rows) -> tuple[Array, Array]:
        power = rows.mean_power() if average == "mean" else rows.median_power()
        power = power.reshape((*rows.shape, rows.grid.bins))
        return rows.grid.frequencies(rows.kind, rows.x), rows.kind.xp.moveaxis(power, -1, axis)

    return _on_rows(kind, x, axis, cut, compute)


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
    if callable(detrend):
        # SciPy's `spectrogram` shows it all segments, with their samples along `axis`.
        cut = cut._replace(
            detrend=lambda segments: xp.moveaxis(detrend(xp.moveaxis(segments, -1, axis)), axis, -1)
        )

    def compute(rows: _Rows) -> tuple[Array, Array, Array]:
        kind, x, xp = rows.kind, rows.x, rows.kind.xp
        spectra = rows.spectra(powers=mode == "psd")
        if mode == "magnitude":
            spectra = abs(spectra)
        elif mode in ("angle", "phase"):
            spectra = xp.angle(spectra)
        if mode == "phase":
            turns = xp.round((spectra[..., 1:] - spectra[..., :-1]) / math.tau)
            spectra[..., 1:] -= math.tau * turns.cumsum(-1)
        spectra = spectra.reshape((*rows.shape, grid.frames, grid.bins))
        spectra = xp.moveaxis(spectra, -1, axis % x.ndim)
        return grid.frequencies(kind, x), grid.times(kind, x), spectra

    return _on_rows(kind, x, axis, cut, compute)


def _on_rows(
    kind: Arrays, x: Array, axis: int, cut: Segmenting, compute: Callable[["_Rows"], Result]
) -> Result:
    """The caller's `detrend` runs first, on the caller's thread and kind of array."""
    x = kind.xp.moveaxis(x, axis, -1)
    points = math.prod(x.shape[:-1]) * cut.grid(x.shape[-1]).frames * cut.nfft
    if callable(cut.detrend):
        with kind.beside(x):
            x = _detrended(kind, x, cut, cut.detrend)
        cut = cut._replace(noverlap=0, detrend=None)
    return kind.work_on(points, lambda kind, x: compute(_Rows(kind, x, cut)), x)


def _detrended(kind: Arrays, x: Array, cut: Segmenting, detrend: Callable[[Array], Array]) -> Array:
    """What the function makes of each row's segments, end to end."""
    grid = cut.grid(x.shape[-1])
    # Segments overlap in the caller's array, and the function may write to them.
    segments = kind.copy(sliding(kind, x, grid.frames, grid.span, grid.hop))
    result = _alike(kind, x, "the result of detrend", detrend(segments))
    if result.shape != segments.shape or is_complex(result) > is_complex(segments):
        raise ValueError(
            f"detrend turned {tuple(segments.shape)} of {segments.dtype} into "
            f"{tuple(result.shape)} of {result.dtype}, and must keep the shape, and reals real"
        )
    return kind.dense(result, _as_float(sample_dtype(kind, x))).reshape((*x.shape[:-1], -1))


def _as_float(dtype: str) -> str:
    return "float32" if dtype.endswith(("int8", "int16")) else dtype


def _alike(kind: Arrays, x: Array, what: str, other: Array) -> Array:
    common, _, other = together(x, other)
    if common is not kind:
        raise TypeError(f"{what} is an array of {common.xp.__name__}, and x must then be one too")
    return other


class _Rows:
    """The signals along an array's last axis. Results have one axis for all of them."""

    def __init__(self, kind: Arrays, x: Array, cut: Segmenting) -> None:
        self.kind, self.x, self.cut = kind, x, cut
        self.shape, self.dtype = tuple(x.shape[:-1]), sample_dtype(kind, x)
        self.grid = cut.grid(x.shape[-1])
        self.count = self.grid.frames
        is_long = math.prod(self.shape) == 1 or self.count * cut.nperseg >= LONG_ROW
        self.runs_apart = cut.is_native and is_long

    def spectra(self, powers: bool) -> Array:
        """Powers or complex values, by row, segment and bin."""
        group = 1 if powers else None
        if not self.runs_apart:
            segments, cut = self._end_to_end()
            spectra = self._run(cut, group, segments, math.prod(self.shape) * self.count)
            return spectra.reshape((-1, self.count, self.grid.bins))
        return self._stack([self._run(self.cut, group, row, self.count) for row in self._each()])

    def mean_power(self) -> Array:
        """By row and bin. The sum is in double precision."""
        if self.runs_apart:
            total = self._stack([self._total_power(row) for row in self._each()])
        else:
            total = self.spectra(powers=True).sum(1, dtype=self.kind.xp.float64)
        is_double = self.dtype in ("float64", "complex128")
        return self.kind.dense(total / self.count, "float64" if is_double else "float32")

    def median_power(self) -> Array:
        """By row and bin, divided by the median's bias for noise."""
        terms = np.arange(1, self.count + self.count % 2)
        bias = float(((-1.0) ** (terms + 1) / terms).sum())
        return median(self.kind, self.spectra(powers=True)) / bias

    def _total_power(self, row: Array) -> Array:
        sums = (
            self._run(self.cut, frames, row[start:], count).sum(0, dtype=self.kind.xp.float64)
            for start, frames, count in self.grid.groups
        )
        return functools.reduce(operator.iadd, sums)

    def _each(self) -> list[Array]:
        return [self.x[index] for index in np.ndindex(self.shape)]

    def _stack(self, rows: list[Array]) -> Array:
        return rows[0][None] if len(rows) == 1 else self.kind.xp.stack(rows)

    def _run(self, cut: Segmenting, group: int | None, x: Array, items: int) -> Array:
        plan = plans.get(_plan, self.kind.device(x), cut, self.dtype, group)
        return self.kind.run(plan, x, (items, self.grid.bins))

    def _end_to_end(self) -> tuple[Array, Segmenting]:
        """The segments, and what is left for the library to do with them."""
        kind, cut = self.kind, self.cut._replace(noverlap=0)
        segments = sliding(kind, self.x, self.count, self.grid.span, self.grid.hop)
        if cut.is_native:
            return segments, cut
        self.dtype = _as_float(self.dtype)
        segments = kind.dense(segments, "complex128" if is_complex(self.x) else "float64")
        if cut.detrend in ("constant", "linear"):
            segments = segments - segments.mean(-1)[..., None]
        if cut.detrend == "linear" and cut.nperseg > 1:
            line = arange(kind, segments, cut.nperseg) - (cut.nperseg - 1) / 2
            segments -= (segments * line).sum(-1)[..., None] * (line / (line * line).sum())
        if isinstance(cut.window, bytes):
            return segments, cut._replace(detrend=None)
        # A plan's own window comes from the host, and fetching this one would wait for the card.
        window = kind.dense(_alike(kind, self.x, "the window", cut.window), "float64")
        density = cut.scaling == "density"
        gain = (cut.fs * (window * window).sum()) ** 0.5 if density else abs(window.sum())
        flat = np.ones(cut.nperseg).tobytes()
        cut = cut._replace(window=flat, scaling="unscaled", detrend=None)
        return segments * (window / gain), cut


def _plan(device: Device, cut: Segmenting, dtype: str, group: int | None) -> Plan:
    return plan_spectra(device, cut.native(), dtype, group)
