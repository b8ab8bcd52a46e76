"""Resampling by cutting or padding the spectrum."""

from typing import Any

import numpy as np

from .._arguments import count
from .._arrays import Array, Arrays, adopt
from .._callers import uncompiled
from .._native import call_of_resample
from ._array_code import checked_axis, dtype_of, is_complex, is_double, spectral_dtype
from ._grid import ramp_beside
from ._lines import Work, along, with_length
from ._recent import cached_by_bytes
from ._windows import Weights, named_window, weights_beside


@uncompiled
def resample(
    x: Any, num: int, t: Any = None, axis: int = 0, window: Any = None, domain: str = "time"
) -> Array | tuple[Array, Array]:
    """A periodic signal with ``num`` samples, as ``scipy.signal.resample``.

    A function as ``window`` is given the frequencies as an array like ``x``, in the same place. The
    new times are of the kind of ``t``.
    """
    if domain not in ("time", "freq"):
        raise ValueError(f"domain is {domain!r}, and must be 'time' or 'freq'")
    kind, x = adopt(x)
    axis = checked_axis(0 if x.ndim == 1 else axis, x.ndim)
    length, is_spectrum = x.shape[axis], domain == "freq"
    if not num:
        raise ZeroDivisionError("num is 0, and must be positive")
    num = count("num", num)
    if not length:
        raise ValueError(f"x has the shape {tuple(x.shape)}, with no samples along axis {axis}")
    double, has_parts = is_double(kind.dtype(x)), is_spectrum or is_complex(x)
    weights, inputs = None, list[Array]()
    if window is not None:
        weights, inputs, is_wide = _window(kind, x, window, length)
        # SciPy multiplies the spectrum of real samples in place.
        double |= has_parts and is_wide
    dtype = dtype_of(double, has_parts)
    if 0 in x.shape:
        y = kind.empty(x, with_length(x.shape, axis, num), dtype)
    else:
        work = Work(call_of_resample, (num, is_spectrum, weights), num, dtype)
        y = along(kind, [x], axis, work, inputs)
    return y if t is None else (y, _times(t, length / num, num))


def _window(kind: Arrays, x: Array, window: Any, length: int) -> tuple[Weights, list[Array], bool]:
    """A weight for each bin, as `weights_beside` gives them, and whether they count as doubles."""
    if callable(window):
        bins = ((0, length - length // 2), (-(length // 2), 0))
        with kind.beside(x):
            window = window(ramp_beside(kind, x, bins, (1 / length, 0, 1)))
    elif not hasattr(window, "shape"):
        return _shifted(named_window(window, length)), [], True
    own_kind, values = adopt(window)
    if tuple(values.shape) != (length,):
        raise ValueError(
            f"the window has the shape {tuple(values.shape)}, and needs a weight for each of "
            f"{length} bins"
        )
    is_wide = is_double(spectral_dtype(own_kind, values))
    return *weights_beside(kind, x, "the window", values), is_wide


@cached_by_bytes
def _shifted(window: bytes) -> bytes:
    """With its middle at frequency 0."""
    return np.fft.fftshift(np.frombuffer(window)).tobytes()


def _times(t: Any, ratio: float, num: int) -> Array:
    kind, t = adopt(t)
    with kind.beside(t):
        return t[0] + (t[1] - t[0]) * ratio * ramp_beside(kind, t, ((0, num),), (1, 0, 1))
