"""The shifts of ``scipy.fft``, for the arrays of NumPy, CuPy and PyTorch."""

from typing import Any

from ._arguments import Integers
from ._arrays import NUMPY, Array, adopt
from ._axes import normalize_axis_tuple
from ._callers import uncompiled
from ._transform import Recorder


def fftshift(x: Any, axes: Integers = None) -> Array:
    """Moves the zero frequency to the centre, along these axes or along all."""
    return _shift(x, axes, 1)


def ifftshift(x: Any, axes: Integers = None) -> Array:
    """The inverse of `fftshift`."""
    return _shift(x, axes, -1)


@uncompiled
def _shift(x: Any, axes: Integers, sign: int) -> Array:
    kind, x = (NUMPY, x) if isinstance(x, Recorder) else adopt(x)
    axes = normalize_axis_tuple(range(x.ndim) if axes is None else axes, x.ndim, None, True)
    shifts = tuple(sign * (x.shape[axis] // 2) for axis in axes)
    with kind.beside(x):
        return kind.xp.roll(x, shifts, axes) if axes else kind.copy(x)
