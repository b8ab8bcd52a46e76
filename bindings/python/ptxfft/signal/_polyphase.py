"""Resampling by a ratio, in direct sums with the phases of a filter."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._arguments import count
from .._arrays import Array, Arrays, adopt
from .._callers import uncompiled
from .._native import call_of_margins, call_of_polyphase
from ._array_code import (
    checked_axis,
    dtype_of,
    is_complex,
    is_double,
    median,
    numpy_dtype,
    spectral_dtype,
)
from ._lines import Work, along, with_length
from ._recent import cached_by_bytes
from ._rows import Margins
from ._windows import Weights, named_window, weights_beside

# SciPy's filter reaches so many samples of the lower rate to each side.
REACH = 10

_LEVELS = ("maximum", "mean", "median", "minimum")
# The extensions that are more than a view of the signal.
_COMPUTED = ("edge", "smooth", "symmetric", "reflect", "antisymmetric", "antireflect", "line")
_EXTENSIONS = ("constant", "wrap", *_COMPUTED)


class Polyphase(NamedTuple):
    """All but the taps. The ratio is in its lowest terms."""

    up: int
    down: int
    length: int
    centre: int
    padtype: str
    cval: complex
    is_for_cpu: bool


@uncompiled
def resample_poly(
    x: Any,
    up: int,
    down: int,
    axis: int = 0,
    window: Any = ("kaiser", 5.0),
    padtype: str = "constant",
    cval: complex | None = None,
) -> Array:
    """The signal at ``up / down`` times its rate, as ``scipy.signal.resample_poly``.

    Complex values have no order, so they take no ``padtype`` of ``"median"``, ``"minimum"`` or
    ``"maximum"``. A filter that is designed for half precision is not rounded to that.
    """
    kind, x = adopt(x)
    if up != int(up) or down != int(down) or min(up, down) < 1:
        raise ValueError(f"up is {up} and down is {down}; they must be integers of at least 1")
    if cval is not None and padtype != "constant":
        raise ValueError(f"cval has no effect when padtype is {padtype!r}; leave it out")
    common = math.gcd(int(up), int(down))
    up, down = count("up", int(up) // common), count("down", int(down) // common)
    if up == down:
        with kind.beside(x):
            return kind.copy(x)
    length, axis = x.shape[axis], checked_axis(axis, x.ndim)
    taps, inputs, size, dtype = _taps(kind, x, window, max(up, down))
    if padtype not in _EXTENSIONS:
        if padtype not in _LEVELS:
            raise ValueError(f"padtype is {padtype!r}, and must be one of {_LEVELS + _EXTENSIONS}")
        if padtype != "mean" and is_complex(x):
            raise NotImplementedError(f"x is complex and has no {padtype}; use another padtype")
        if padtype.startswith("me") and is_double(kind.dtype(x)):
            dtype = dtype_of(True, dtype.startswith("complex"))
    cval = 0j if cval is None else complex(adopt(cval)[1])
    if cval.imag and not is_complex(x):
        raise TypeError(f"cval is {cval}, and must be real as x is")
    total = -(-length * up // down)
    if 0 in x.shape:
        return kind.empty(x, with_length(x.shape, axis, total), dtype)

    def filtered(x: Array, padtype: str) -> Array:
        centre, is_for_cpu = (size - 1) // 2, kind.device(x).is_cpu
        if is_for_cpu and padtype in _COMPUTED:
            # In one program, the CPU would store the product of each tap for each output.
            width, own = size // up + 1, dtype_of(is_double(dtype), is_complex(x))
            work = Work(call_of_margins, (Margins(padtype, width, 0),), length + 2 * width, own)
            x, centre, padtype = along(kind, [x], axis, work, []), centre + width * up, "constant"
        settings = Polyphase(up, down, total, centre, padtype, cval, is_for_cpu)
        return along(
            kind, [x], axis, Work(call_of_polyphase, (settings, taps), total, dtype), inputs
        )

    if padtype != "median":
        return filtered(x, padtype)
    with kind.beside(x):
        x = kind.dense(x, dtype_of(is_double(dtype), False))
        level = kind.xp.moveaxis(median(kind, kind.xp.moveaxis(x, axis, -1))[..., None], -1, axis)
        return filtered(x - level, "constant") + level


def _taps(kind: Arrays, x: Array, window: Any, rate: int) -> tuple[Weights, list[Array], int, str]:
    """The taps as `weights_beside` gives them, their number, and the dtype of the result."""
    if not isinstance(window, list) and not getattr(window, "shape", ()):
        size = 2 * REACH * rate + 1
        return (
            _low_pass(named_window(window, size, is_symmetric=True), rate),
            [],
            size,
            kind.dtype(x),
        )
    own_kind, values = adopt(window)
    if values.ndim != 1 or not len(values) or numpy_dtype(values.dtype).kind not in "biufc":
        raise ValueError(
            f"the window has the shape {tuple(values.shape)} and the dtype {values.dtype}, "
            "and must be 1-D and hold numbers"
        )
    double = is_double(spectral_dtype(kind, x)) or is_double(spectral_dtype(own_kind, values))
    dtype = dtype_of(double, is_complex(x) or is_complex(values))
    return *weights_beside(kind, x, "the window", values), len(values), dtype


@cached_by_bytes
def _low_pass(window: bytes, rate: int) -> bytes:
    """A windowed sinc that passes 1 / ``rate`` of the band, with a gain of 1 at 0 Hz."""
    reach = REACH * rate
    taps = np.sinc(np.arange(-reach, reach + 1) / rate) * np.frombuffer(window)
    return bytes((taps / taps.sum()).tobytes())
