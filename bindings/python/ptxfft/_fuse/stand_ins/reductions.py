"""The rules for NumPy's reductions."""

import math
from operator import index
from typing import Any

import numpy as np

from ..._axes import normalize_axis_tuple
from . import dtypes
from .dispatch import traces
from .errors import refusal
from .maps import astype, full_like
from .stand_in import Method, active
from .traced import Traced, apply, kind, new, node_of


def _axes(a: Any, axis: Any) -> tuple[int, ...]:
    rank = np.ndim(a)
    if not rank and axis in (0, -1):
        return ()
    return tuple(range(rank) if axis is None else sorted(normalize_axis_tuple(axis, rank)))


def _count(a: Any, axis: Any) -> int:
    """How many elements go into each result."""
    return math.prod(np.shape(a)[each] for each in _axes(a, axis))


def _reduce(name: str, a: Any, axis: Any, keepdims: bool, dtype: Any = None) -> Traced:
    trace, axes = active().trace, _axes(a, axis)
    node = trace.reduce(name, node_of(a), axes, None if dtype is None else dtypes.name_of(dtype))
    if not keepdims:
        node = trace.reshape(node, [n for each, n in enumerate(node.shape) if each not in axes])
    return new(node, is_scalar=True)


def _total(name: str) -> Method:
    def rule(
        a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: bool = False
    ) -> Traced:
        return _reduce(name, a, axis, keepdims, dtype)

    return rule


def _extreme(name: str) -> Method:
    def rule(a: Any, axis: Any = None, out: None = None, keepdims: bool = False) -> Traced:
        return _reduce(name, a, axis, keepdims)

    return rule


def _position(name: str) -> Method:
    def rule(a: Any, axis: Any = None, out: None = None, *, keepdims: bool = False) -> Traced:
        return _reduce(name, a, None if axis is None else index(axis), keepdims)

    return rule


def _truth(name: str, of_nothing: bool) -> Method:
    def rule(a: Any, axis: Any = None, out: None = None, keepdims: bool = False) -> Traced:
        if _count(a, axis):
            return _reduce(name, astype(a, bool), axis, keepdims)
        result = full_like(_reduce("sum", a, axis, keepdims), of_nothing, bool)
        return new(node_of(result), is_scalar=True)

    return rule


def _of_ufunc(rule: Method) -> Method:
    """The ``reduce`` of a ufunc, whose axis is the first unless it is given."""

    def reduce(array: Any, axis: Any = 0, dtype: Any = None, keepdims: bool = False) -> Any:
        if dtype is not None and rule is not _sum:
            raise refusal("this reduction with the argument `dtype`")
        return rule(array, axis, dtype, keepdims=keepdims)

    return reduce


_sum = traces(np.sum)(_total("sum"))
_mean = traces(np.mean)(_total("mean"))
traces(np.argmax)(_position("argmax"))
traces(np.argmin)(_position("argmin"))
for _ufunc, _rule in {
    np.add: _sum,
    np.maximum: traces(np.max, np.amax)(_extreme("max")),
    np.minimum: traces(np.min, np.amin)(_extreme("min")),
    np.logical_or: traces(np.any)(_truth("max", False)),
    np.logical_and: traces(np.all)(_truth("min", True)),
}.items():
    traces((_ufunc, "reduce"))(_of_ufunc(_rule))


def _squared_magnitude(x: Traced) -> Traced:
    return apply("square", apply("absolute", x))


@traces(np.var)
def _var(
    a: Any, axis: Any = None, dtype: Any = None, out: None = None, ddof: float = 0,
    keepdims: bool = False,
) -> Traced:  # fmt: skip
    if dtype is not None and dtypes.nearest(dtypes.name_of(dtype)).kind not in "fc":
        raise refusal("a variance in integers")
    deviation = apply("subtract", a, _reduce("mean", a, axis, True, dtype))
    variance = _reduce("mean", _squared_magnitude(deviation), axis, keepdims, dtype)
    if not ddof:
        return variance
    count = _count(a, axis)
    return apply("multiply", variance, float(count / (count - ddof)) if count > ddof else math.inf)


@traces(np.std)
def _std(
    a: Any, axis: Any = None, dtype: Any = None, out: None = None, ddof: float = 0,
    keepdims: bool = False,
) -> Traced:  # fmt: skip
    return apply("sqrt", _var(a, axis, dtype, None, ddof, keepdims))


@traces(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> Traced:
    is_of_vectors = len(_axes(x, axis)) == 1
    if ord not in (None, 2 if is_of_vectors else "fro"):
        raise refusal("numpy.linalg.norm with the argument `ord`")
    x = new(node_of(x)) if kind(x) in "fc" else astype(x, float)
    return apply("sqrt", _reduce("sum", _squared_magnitude(x), axis, keepdims))


@traces(np.ptp)
def _ptp(a: Any, axis: Any = None, out: None = None, keepdims: bool = False) -> Traced:
    return apply("subtract", *(_reduce(name, a, axis, keepdims) for name in ("max", "min")))


@traces(np.vdot)
def _vdot(a: Any, b: Any, /) -> Traced:
    a, b = (new(node_of(x)) for x in (a, b))
    products = a.ravel().conj() * b.reshape(a.size)
    return _reduce("sum", products, None, False, products.dtype)
