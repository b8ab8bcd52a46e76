"""What signal processing needs of an array, where NumPy, CuPy and PyTorch spell it differently.

None of it waits for a card, unless it says so. CuPy's card must be current: see ``Arrays.beside``.
"""

import functools
import operator
from typing import Any

import numpy as np

from .._arrays import HOST, NUMPY, Array, Arrays, Layout, Shape, adopt, dtype_name
from .._native import LOADED_DTYPES, Device


def _is_torch(kind: Arrays) -> bool:
    return bool(kind.xp.__name__ == "torch")


def is_on_card(kind: Arrays, x: Array) -> bool:
    return bool(x.is_cuda) if _is_torch(kind) else kind is not NUMPY


def card_of(kind: Arrays, x: Array) -> int:
    """The number of its card, or else `HOST`."""
    card: int = kind.locate(x)[1][1]
    return card


def checked_axis(axis: int, rank: int) -> int:
    """Counted from 0. NumPy's error is both an `IndexError` and a `ValueError`."""
    if not -rank <= (axis := operator.index(axis)) < rank:
        # NumPy 1.24 has no module of exceptions.
        raise getattr(np, "exceptions", np).AxisError(axis, rank)
    return axis % rank


def zeros(kind: Arrays, like: Array, shape: Shape, dtype: str) -> Array:
    with kind.beside(like):
        return kind.zeros(like, shape, dtype)


def on_host(kind: Arrays, x: Array) -> Array:
    """As a NumPy array, in the dtype that it is computed in. It waits for a card."""
    return kind.to_numpy(kind.dense(x, kind.dtype(x)))


def together(first: Any, second: Any) -> tuple[Arrays, Array, Array]:
    """Two operands as one kind, in one place. A list or a NumPy array goes to the other."""
    (kind, first), (other_kind, second) = adopt(first), adopt(second)
    if kind is NUMPY:
        return other_kind, other_kind.from_numpy(second, first), second
    if other_kind is NUMPY:
        return kind, first, kind.from_numpy(first, second)
    if kind is not other_kind:
        raise TypeError(
            f"the arrays are of {kind.xp.__name__} and of {other_kind.xp.__name__}, "
            "and must be of one library; convert one with from_dlpack"
        )
    if first.device != second.device:
        raise ValueError(
            f"the arrays are on {first.device} and on {second.device}; move them to one device"
        )
    return kind, first, second


def alike(kind: Arrays, x: Array, what: str, other: Array) -> Array:
    """Another array, of the kind of ``x`` and in its place."""
    common, _, other = together(x, other)
    if common is not kind:
        raise TypeError(f"{what} is an array of {common.xp.__name__}, and x must then be one too")
    return other


@functools.lru_cache(maxsize=64)
def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """NumPy's dtype for that of any kind. PyTorch's other small floats count as singles."""
    if isinstance(dtype, np.dtype):
        return dtype.newbyteorder("=")
    # Whether NumPy knows these names depends on whether JAX has been imported.
    if (name := dtype_name(dtype)).startswith(("bfloat", "float4", "float8")):
        return np.dtype("float32")
    return np.dtype("complex64" if name == "complex32" else name)


def is_complex(x: Array) -> bool:
    return numpy_dtype(x.dtype).kind == "c"


def spectral_dtype(kind: Arrays, x: Array) -> str:
    """The dtype of the samples that SciPy's spectra have the precision of."""
    return "float32" if numpy_dtype(x.dtype).itemsize <= 2 else kind.dtype(x)


def is_double(dtype: str) -> bool:
    return dtype in ("float64", "complex128")


def dtype_of(double: bool, has_parts: bool) -> str:
    return ("float32", "float64", "complex64", "complex128")[double + 2 * has_parts]


def readable(kind: Arrays, x: Array, dtype: str, device: Device) -> tuple[Array, Layout]:
    """``x`` for a program on a device. One that cannot be read where it lies becomes of ``dtype``.

    A view of the host is packed for a card, which would be sent all that lies between its ends.
    """
    x, layout = kind.locate(x)
    if layout[-1] and dtype_name(x.dtype) in LOADED_DTYPES:
        if layout[1] != HOST or device.card is None:
            return x, layout
        dtype = dtype_name(x.dtype)
    return kind.locate(kind.dense(x, dtype))


def permuted(kind: Arrays, x: Array, order: Shape) -> Array:
    """A view with the axes in this order."""
    return x.permute(order) if _is_torch(kind) else x.transpose(order)


def flipped(kind: Arrays, x: Array) -> Array:
    """Backwards along every axis. It is a view, but for PyTorch, which has no negative strides."""
    return x.flip(tuple(range(x.ndim))) if _is_torch(kind) else x[(slice(None, None, -1),) * x.ndim]


def sliding(kind: Arrays, x: Array, count: int, length: int, hop: int) -> Array:
    """A view in which the last axis becomes two: all ``count`` segments, and their samples."""
    if _is_torch(kind):
        return x.unfold(-1, length, hop)
    step = x.strides[-1]
    shape, strides = (*x.shape[:-1], count, length), (*x.strides[:-1], hop * step, step)
    return kind.xp.lib.stride_tricks.as_strided(x, shape, strides)


def median(kind: Arrays, x: Array) -> Array:
    """Along the last axis. It is NaN wherever a value is."""
    if not _is_torch(kind):
        return kind.xp.median(x, -1)
    # PyTorch's own is the lower of two in the middle.
    ordered = x.sort(-1).values
    count, greatest = x.shape[-1], ordered[..., -1]
    middle = ordered[..., (count - 1) // 2] / 2 + ordered[..., count // 2] / 2
    return kind.xp.where(kind.xp.isnan(greatest), greatest, middle)
