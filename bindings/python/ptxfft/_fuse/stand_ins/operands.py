"""The node of a trace for whatever meets a stand-in."""

from typing import TYPE_CHECKING, Any

import numpy as np

from ..._arrays import NUMPY, adopt, kind_of
from ..._native import Node, Trace
from . import dtypes
from .errors import refusal
from .numbers import PYTHON_NUMBERS, example
from .stand_in import StandIn

if TYPE_CHECKING:
    from .tracing import Tracing

# A constant goes to the library as doubles, which hold every integer up to this one.
_LARGEST_INTEGER = 2**53


def operand(tracing: "Tracing", x: Any) -> Node:
    """As a ufunc takes it: Python's own numbers are weak."""
    if isinstance(x, StandIn):
        return x._node_in(tracing)
    if type(x) in PYTHON_NUMBERS:
        return tracing.trace.number(x)
    return _constant(tracing.trace, x)


def strong_operand(tracing: "Tracing", x: Any) -> Node:
    """As ``numpy.asarray`` takes it."""
    node = operand(tracing, x)
    if type(example(x)) in PYTHON_NUMBERS:
        return tracing.trace.cast(node, dtypes.name_of(np.asarray(example(x)).dtype))
    return node


def _constant(trace: Trace, x: Any) -> Node:
    # Another library's array, or a masked one, means more than its values.
    cls: type = type(x)
    is_plain = cls in (np.ndarray, np.memmap, list, tuple, range)
    if kind_of(cls) is NUMPY and not (is_plain or issubclass(cls, (np.generic, *PYTHON_NUMBERS))):
        raise refusal(f"an operand of the type {cls.__name__}")
    kind, x = adopt(x)
    dtype = dtypes.name_of(x.dtype)
    values = kind.to_numpy(kind.dense(x, "float32") if dtype == dtypes.BFLOAT16 else x)
    shape = values.shape
    values = _without_repeats(values)
    is_integer = values.dtype.kind in "iu" and values.size
    if is_integer and max(-int(values.min()), int(values.max())) > _LARGEST_INTEGER:
        raise refusal("a constant with an integer beyond 2**53")
    doubles = values.astype("complex128" if values.dtype.kind == "c" else "float64", order="C")
    node = trace.constant(doubles.ravel().view("float64"), values.shape, dtype)
    return node if values.shape == shape else trace.broadcast(node, shape)


def _without_repeats(values: Any) -> Any:
    """The least that broadcasts to these values, so that a grid or a batch of zeros is small."""
    values = values[(*(slice(None if stride else 1) for stride in values.strides), ...)]
    for axis in range(values.ndim):
        first = values[(*[slice(None)] * axis, slice(1))]
        # Their bytes tell zeros of either sign apart, and a NaN equals itself.
        if np.broadcast_to(first, values.shape).tobytes() == values.tobytes():
            values = first
    return values
