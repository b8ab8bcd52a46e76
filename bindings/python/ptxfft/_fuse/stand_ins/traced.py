"""The stand-in for an array.

A trace has only values, but NumPy's arrays have memory, which an assignment changes under all its
views. Here it changes the one stand-in, and any later use of another view is refused.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from operator import getitem, setitem
from typing import TYPE_CHECKING, Any

import numpy as np

from ..._arrays import Shape
from ..._native import Node
from ..._problem import Problem
from ..._transform import Recorder
from . import dtypes
from .dispatch import call
from .errors import refusal, refusal_at, user_line
from .numbers import example
from .operands import operand, strong_operand
from .stand_in import Method, StandIn, active

if TYPE_CHECKING:
    from .tracing import Tracing

# NumPy's `**` takes these exponents to other ufuncs, whose types and special values differ.
_POWERS: dict[object, np.ufunc] = {
    (int, 2): np.square,
    (int, -1): np.reciprocal,
    (float, 0.5): np.sqrt,
}


@dataclass
class _Memory:
    """What an array shares with its views, until one of them is assigned to."""

    # The user's line that did so.
    assignment: str | None = None
    assigned: "Traced | None" = None


def _method(function: Any, name: str | None = None) -> Method:
    """The method that takes the arguments of one of NumPy's functions."""
    what = f"the method {name or function.__name__}"
    return lambda *arguments, **keywords: call(what, function, arguments, keywords)


class Traced(StandIn, Recorder):
    """An array in a fused function. It has a shape and a dtype, and no values."""

    def __init__(
        self, tracing: "Tracing", node: Node, read_only: str | None = None, is_scalar: bool = False
    ) -> None:
        self._tracing, self._node, self._memory = tracing, node, _Memory()
        # What it is, if it may not be assigned to.
        self._read_only = read_only
        # Whether NumPy would have a scalar here, and not an array of no axes.
        self._is_scalar = is_scalar and not node.shape
        # The array and the index that gave it, if any did.
        self._origin: tuple[Any, Any] = (None, None)

    def __repr__(self) -> str:
        return f"<traced {self._node.dtype} array of the shape {self.shape}>"

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Has ``isinstance(x, np.ndarray)`` take the branch that it would unfused."""
        if self._tracing.library != "NumPy":
            return Traced
        return dtypes.nearest(self._node.dtype).type if self._is_scalar else np.ndarray

    def _node_in(self, tracing: "Tracing") -> Node:
        self._check_in(tracing)
        if line := self._memory.assignment:
            raise refusal_at(
                line,
                "an assignment to memory that is read later through another view; "
                "write `y = y + x`, or copy the view",
            )
        return self._node

    def _operate(self, python: Method, ufunc: np.ufunc, *operands: Any) -> Any:
        exponent = operands[-1]
        if ufunc is np.power and type(exponent) in (int, float) and not self._is_scalar:
            other = _POWERS.get((type(exponent), exponent))
            if other is np.square or (other and kind(self) in "fc"):
                return super()._operate(python, other, self)
        return super()._operate(python, ufunc, *operands)

    def _assign(self, result: "Traced") -> "Traced":
        if self._is_scalar:
            return result
        if what := self._read_only or (not self.shape and "an array of no axes"):
            raise refusal(f"an assignment to {what}; copy it first, or write `y = y + x`")
        given, kept = result._node.dtype, self._node.dtype
        if not np.can_cast(dtypes.nearest(given), dtypes.nearest(kept), "same_kind"):
            raise TypeError(f"cannot cast the result from {given} to {kept}, which is of its left")
        if result.shape != self.shape:
            raise ValueError(f"a result of the shape {result.shape} does not fit {self.shape}")
        self._node = self._tracing.trace.cast(result._node, kept)
        self._memory.assignment, self._memory.assigned = user_line(), self
        self._memory = _Memory()
        return self

    def _record(self, problem: Problem) -> Any:
        return call("this transform", Problem, (self, problem), {})

    @property
    def shape(self) -> Shape:  # type: ignore[override]
        return self._node.shape

    @property
    def dtype(self) -> Any:
        return dtypes.named(self._node.dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return dtypes.nearest(self._node.dtype).itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator["Traced"]:
        return (self[position] for position in range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        result = call("this index", getitem, (self, key), {})
        result._origin = (self, key)
        return result

    def __setitem__(self, key: Any, value: Any) -> None:
        if self._is_scalar:
            raise TypeError("a NumPy scalar does not support item assignment")
        assigned = self._memory.assigned
        if assigned is value is not None and value._is_part(self, key):
            # `y[key] += x` has changed only the items that it now assigns.
            self._memory = value._memory
        self._assign(call("this assignment", setitem, (self, key, value), {}))

    def _is_part(self, whole: "Traced", key: Any) -> bool:
        """From Python 3.12 on, ``y[1:3] += x`` makes its slice twice."""
        base, own = self._origin
        return base is whole and (own is key or (type(own) is type(key) is slice and own == key))

    def __copy__(self, memo: object = None) -> Any:
        return self.copy()

    __deepcopy__ = __copy__

    def reshape(self, shape: Any, *more: Any, **keywords: Any) -> Any:
        return _method(np.reshape)(self, (shape, *more) if more else shape, **keywords)

    def transpose(self, axes: Any = None, *more: Any) -> Any:
        is_pair = self.ndim == 2 and len(more) == 1
        if self._tracing.library == "PyTorch" and is_pair and axes in (0, -2):
            raise refusal("transpose(0, 1), which swaps nothing in NumPy; use swapaxes or .T")
        return _method(np.transpose)(self, (axes, *more) if more else axes)

    def flatten(self, order: str = "C") -> Any:
        return _method(np.ravel, "flatten")(self, order).copy()

    def conjugate(self) -> Any:
        return np.conjugate(self) if kind(self) == "c" else view(self, node_of(self))

    @property
    def mT(self) -> Any:
        return self.swapaxes(-1, -2)

    conj = conjugate
    T = property(transpose)
    real = property(_method(np.real))
    imag = property(_method(np.imag))
    all = _method(np.all)
    any = _method(np.any)
    argmax = _method(np.argmax)
    argmin = _method(np.argmin)
    astype = _method(np.ndarray.astype)
    clip = _method(np.clip)
    copy = _method(np.copy)
    max = _method(np.max, "max")
    mean = _method(np.mean)
    min = _method(np.min, "min")
    ravel = _method(np.ravel)
    round = _method(np.round, "round")
    squeeze = _method(np.squeeze)
    std = _method(np.std)
    sum = _method(np.sum)
    swapaxes = _method(np.swapaxes)
    var = _method(np.var)


def node_of(x: Any) -> Node:
    """The node of an array, or of what ``numpy.asarray`` would make one of."""
    return strong_operand(active(), x)


def hollow(x: Any) -> Any:
    """A NumPy array of the same shape, whose elements have no bytes."""
    return np.empty(x.shape if isinstance(x, Traced) else np.shape(example(x)), np.dtype([]))


def kind(x: Any) -> str:
    """NumPy's letter for the kind of its dtype."""
    return dtypes.nearest(node_of(x).dtype).kind


def new(node: Node, is_scalar: bool = False) -> Traced:
    """An array with memory of its own. ``is_scalar`` counts only if it has no axes."""
    return Traced(active(), node, is_scalar=is_scalar)


def view(base: Any, node: Node, read_only: str | None = None) -> Traced:
    """An array for which NumPy may use the memory of ``base``."""
    if not isinstance(base, Traced):
        return Traced(active(), node, read_only)
    result = Traced(active(), node, read_only or base._read_only)
    result._memory = base._memory
    return result


def apply(name: str, *operands: Any) -> Traced:
    """One of the library's ufuncs."""
    tracing = active()
    return new(tracing.trace.apply(name, [operand(tracing, x) for x in operands]), is_scalar=True)
