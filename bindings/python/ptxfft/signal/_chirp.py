"""The chirp z-transform, and the zoom transform that is a case of it."""

import math
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._arguments import count
from .._arrays import Array, Arrays, View, adopt, number
from .._cache import plans
from .._callers import uncompiled
from .._native import Device, call_of_chirp
from ._array_code import checked_axis, permuted, readable
from ._lines import arranged, with_length
from ._plans import bound_to_spectrum


class Spiral(NamedTuple):
    """The points ``start · ratio**-k``. Without a ratio they go once round the origin."""

    points: int
    ratio: complex | None
    start: complex

    def factors(self, k: Array, length: int) -> tuple[Array, Array]:
        """``ratio**(k²/2)``, and ``start**-k`` for so many samples."""
        if self.ratio is None:
            chirp = np.exp(-1j * math.pi * (k * k % (2 * self.points)) / self.points)
        else:
            chirp = self.ratio ** (k * k / 2)
        return chirp, self.start ** -k[:length]


class Arc(NamedTuple):
    """Points of the unit circle. Its angles are in turns, which keeps their magnitude exact."""

    points: int
    # Where it starts, and its width.
    turns: tuple[float, float]

    def factors(self, k: Array, length: int) -> tuple[Array, Array]:
        start, width = self.turns
        chirp = np.exp(-1j * math.pi * width * (k * k) / self.points)
        return chirp, np.exp(-1j * math.tau * start * k[:length])


@uncompiled
def czt(
    x: Any, m: int | None = None, w: complex | None = None, a: complex = 1 + 0j, *, axis: int = -1
) -> Array:
    """The z-transform at ``m`` points of a spiral, as ``scipy.signal.czt``. It is always double."""
    kind, x = adopt(x)
    path = Spiral(_points(x.shape[axis], m), None if w is None else _complex(w), _complex(a))
    return _transform(kind, x, axis, path)


@uncompiled
def zoom_fft(
    x: Any, fn: Any, m: int | None = None, *, fs: float = 2, endpoint: bool = False, axis: int = -1
) -> Array:
    """The spectrum at ``m`` frequencies of a band, as ``scipy.signal.zoom_fft``. It is double."""
    kind, x = adopt(x)
    m, (fn_kind, band), fs = _points(x.shape[axis], m), adopt(fn), number(fs)
    ends = fn_kind.to_numpy(band).ravel().tolist()
    if len(ends) not in (1, 2):
        raise ValueError(f"fn has {len(ends)} values, and must be a frequency or a pair of them")
    low, high = map(float, [0, *ends][-2:])
    width = (high - low) * m / (fs * (m - 1)) if endpoint else (high - low) / fs
    return _transform(kind, x, axis, Arc(m, (low / fs, width)))


def _complex(value: Any) -> complex:
    return complex(value if isinstance(value, int | float | complex) else adopt(value)[1])


def _points(length: int, m: Any) -> int:
    if length < 1:
        raise ValueError("x has no samples along the axis, and needs at least one")
    if m is not None and (m < 1 or not isinstance(m, int | Integral)):
        raise ValueError(f"m is {m}, and must be a positive integer")
    return length if m is None else count("m", m)


def _transform(kind: Arrays, x: Array, axis: int, path: Spiral | Arc) -> Array:
    axis, dtype, device = checked_axis(axis, x.ndim), kind.dtype(x), kind.device(x)
    if 0 in x.shape:
        return kind.empty(x, with_length(x.shape, axis, path.points), "complex128")
    x, _ = readable(kind, x, dtype, device)
    job = plans.get(_Planned, kind, device, kind.view(x), axis, path)
    [y] = kind.run_program(job.call, job.plan, [x], [], job.outputs)
    return y if job.order is None else permuted(kind, y, job.order)


class _Planned:
    """An entry of the plan cache, whose plan owns the spectrum of its chirp."""

    def __init__(
        self, kind: Arrays, device: Device, view: View, axis: int, path: Spiral | Arc
    ) -> None:
        length, points = view.shape[axis], path.points
        lines, self.outputs, self.order = arranged(kind, [view], axis, points, "complex128")
        chirp, turns = path.factors(np.arange(max(length, points)), length)
        self.call, convolver = call_of_chirp(device, lines, turns * chirp[:length], chirp[:points])
        lags = 1 / np.concatenate([chirp[length - 1 : 0 : -1], chirp[:points]])
        assert self.call.program is not None
        self.plan = bound_to_spectrum(lags, convolver, device, self.call.program)
        self.nbytes = self.plan.nbytes
