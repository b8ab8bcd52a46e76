"""The shifts of ``scipy.fft``, for the arrays of NumPy, CuPy and PyTorch.

On a card a shift is one launch of a program, where CuPy and PyTorch take one or more for each axis.
On the host, NumPy's is already one pass.
"""

import sys
from collections.abc import Iterable
from operator import index
from typing import Any

import numpy as np

from ._arguments import Integers
from ._arrays import HOST, Array, Shape, adopt, dtype_name
from ._callers import uncompiled
from ._fuse.function import fuse
from ._fuse.stand_ins.dispatch import traces
from ._fuse.stand_ins.tracing import current
from ._transform import Recorder

# A program holds other numbers as floats, which may round them.
_MOVED_EXACTLY = ("float32", "float64", "complex64", "complex128")
_fused_roll = fuse(np.roll)


@traces(np.fft.fftshift)
def fftshift(x: Any, axes: Integers = None) -> Array:
    """Moves the zero frequency to the centre, along these axes or along all."""
    return (_shift_tensor if _is_for_torch(x) else _shift)(x, axes, 1)


@traces(np.fft.ifftshift)
def ifftshift(x: Any, axes: Integers = None) -> Array:
    """The inverse of `fftshift`."""
    return (_shift_tensor if _is_for_torch(x) else _shift)(x, axes, -1)


def _is_for_torch(x: Any) -> bool:
    """Whether it is a tensor of the host, or one whose operations PyTorch has to see."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(x, torch.Tensor):
        return False
    if not x.is_cuda or getattr(torch.compiler, "is_compiling", bool)():
        return True
    try:
        adopt(x)
    except (TypeError, RuntimeError):
        return True
    return False


def _shift_tensor(x: Array, axes: Integers, sign: int) -> Array:
    shifts, along = _places(x.shape, axes, sign)
    return x.roll(shifts, along) if along else x.clone()


@uncompiled
def _shift(x: Any, axes: Integers, sign: int) -> Array:
    if isinstance(x, Recorder):
        stand_in: Any = x
        return np.roll(stand_in, *_places(x.shape, axes, sign))
    kind, x = adopt(x)
    shifts, along = _places(x.shape, axes, sign)
    _, card, *_ = kind.locate(x)[1]
    # Within a trace, a fused function would only call NumPy's.
    if along and card != HOST and dtype_name(x.dtype) in _MOVED_EXACTLY and current() is None:
        return _fused_roll(x, shifts, along)
    with kind.beside(x):
        return kind.xp.roll(x, shifts, along) if along else kind.copy(x)


def _places(shape: Shape, axes: Any, sign: int) -> tuple[Shape, Shape]:
    """How far to roll, and along which axes."""
    if axes is None:
        axes = range(len(shape))
    elif not isinstance(axes, Iterable) or getattr(axes, "ndim", 1) == 0:
        axes = [axes]
    along = tuple(index(axis) for axis in axes)
    return tuple(sign * (shape[axis] // 2) for axis in along), along
