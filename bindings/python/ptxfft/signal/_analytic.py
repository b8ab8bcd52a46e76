"""The analytic signal."""

from typing import Any

from .._arguments import count
from .._arrays import Array, adopt
from .._callers import uncompiled
from .._native import call_of_hilbert
from ._array_code import checked_axis, dtype_of, is_complex, is_double, zeros
from ._lines import Work, along, with_length


@uncompiled
def hilbert(x: Any, N: int | None = None, axis: int = -1) -> Array:
    """The signal plus i times its Hilbert transform, as ``scipy.signal.hilbert``."""
    kind, x = adopt(x)
    if is_complex(x):
        raise ValueError(f"x must be real, and it is of {x.dtype}")
    length = x.shape[axis] if N is None else N
    if length <= 0:
        raise ValueError(f"N must be positive, and it is {length}")
    length, axis = count("N", length), checked_axis(axis, x.ndim)
    dtype = dtype_of(is_double(kind.dtype(x)), True)
    if 0 in x.shape:
        return zeros(kind, x, with_length(x.shape, axis, length), dtype)
    return along(kind, [x], axis, Work(call_of_hilbert, (length,), length, dtype), [])
