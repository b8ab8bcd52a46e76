"""What signal processing needs of an array, where NumPy, CuPy and PyTorch spell it differently.

None of it waits for a card, unless it says so. CuPy's card must be current: see ``Arrays.beside``.
"""

import functools
from typing import Any

import numpy as np

from .._arrays import NUMPY, Array, Arrays, adopt, dtype_name

# The library reads these integers as they are, and computes in single precision.
_NARROW_INTEGERS = ("uint8", "int8", "int16")


def _is_torch(kind: Arrays) -> bool:
    return bool(kind.xp.__name__ == "torch")


def is_on_card(kind: Arrays, x: Array) -> bool:
    return bool(x.is_cuda) if _is_torch(kind) else kind is not NUMPY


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


@functools.lru_cache(maxsize=64)
def numpy_dtype(dtype: Any) -> np.dtype[Any]:
    """NumPy's dtype for that of any kind. PyTorch's other small floats count as singles."""
    if isinstance(dtype, np.dtype):
        return dtype.newbyteorder("=")
    try:
        return np.dtype(dtype_name(dtype))
    except TypeError:
        return np.dtype("complex64" if dtype.is_complex else "float32")


def is_complex(x: Array) -> bool:
    return numpy_dtype(x.dtype).kind == "c"


def sample_dtype(kind: Arrays, x: Array) -> str:
    """What the library is to read ``x`` as, for results of the precision of SciPy's spectra."""
    dtype = numpy_dtype(x.dtype)
    if dtype.name in _NARROW_INTEGERS:
        return dtype.name
    return "float32" if dtype.itemsize <= 2 else kind.dtype(x)


def arange(kind: Arrays, like: Array, *bounds: int) -> Array:
    """``range(*bounds)``, as doubles where ``like`` is."""
    place = {"device": like.device} if _is_torch(kind) else {}
    return kind.xp.arange(*bounds, dtype=kind.xp.float64, **place)


def sliding(kind: Arrays, x: Array, count: int, length: int, hop: int) -> Array:
    """A view in which the last axis becomes two: all ``count`` segments, and their samples."""
    if _is_torch(kind):
        return x.unfold(-1, length, hop)
    step = x.strides[-1]
    shape, strides = (*x.shape[:-1], count, length), (*x.strides[:-1], hop * step, step)
    return kind.xp.lib.stride_tricks.as_strided(x, shape, strides)


def median(kind: Arrays, x: Array) -> Array:
    """Along axis 1 of three. It is NaN wherever a value is."""
    ordered = x.sort(1).values if _is_torch(kind) else kind.xp.sort(x, 1)
    count, greatest = x.shape[1], ordered[:, -1]
    middle = ordered[:, (count - 1) // 2] / 2 + ordered[:, count // 2] / 2
    return kind.xp.where(kind.xp.isnan(greatest), greatest, middle)
