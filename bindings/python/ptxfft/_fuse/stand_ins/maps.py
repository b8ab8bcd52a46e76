"""The rules for ufuncs, and for NumPy's other functions that work element by element."""

import functools
import math
from typing import Any

import numpy as np

from ..._native import UFUNCS
from . import dtypes
from .dispatch import if_present, traces
from .errors import refusal
from .numbers import PYTHON_NUMBERS, example
from .stand_in import Method, active
from .traced import Traced, apply, kind, new, node_of, view


def _ufunc_rule(name: str) -> Method:
    return lambda *operands: apply(name, *operands)


for _ufunc in if_present(*UFUNCS):
    if isinstance(_ufunc, np.ufunc):
        traces(_ufunc)(_ufunc_rule(_ufunc.__name__))


traces(np.radians)(_ufunc_rule("deg2rad"))
traces(np.degrees)(_ufunc_rule("rad2deg"))


@traces(np.isinf)
def _isinf(x: Any, /) -> Traced:
    if kind(x) == "c":
        return apply("logical_or", _isinf(_real(x)), _isinf(_imag(x)))
    return apply("equal", apply("absolute", x), math.inf)


def _of_real_floats(function: Method) -> Method:
    """The rule for a ufunc that is a formula of others. Halves are worked on in singles."""

    def rule(x: Any, /) -> Traced:
        if kind(x) == "c":
            raise NotImplementedError("its operand is complex")
        dtype = apply("sqrt", x).dtype
        result = function(astype(x, result_type(dtype, "float32")))
        return new(node_of(astype(result, dtype)), is_scalar=True)

    return rule


@traces(np.log1p)
@_of_real_floats
def _log1p(x: Traced) -> Any:
    """The quotient undoes the rounding of the sum."""
    total = 1 + x
    return np.where((total == 1) | (x == math.inf), x, np.log(total) * (x / (total - 1)))


traces(np.expm1)(_of_real_floats(lambda x: np.tanh(x / 2) * (np.exp(x) + 1)))
traces(np.exp2)(_of_real_floats(lambda x: 2**x))


@traces(np.sinc)
def _sinc(x: Any) -> Traced:
    angle = apply("multiply", x, math.pi)
    return _where(angle, np.sin(angle) / angle, 1)


@traces(np.divmod)
def _divmod(x: Any, y: Any, /) -> tuple[Any, Any]:
    return np.floor_divide(x, y), np.remainder(x, y)


@traces(np.where)
def _where(condition: Any, x: Any, y: Any, /) -> Traced:
    return new(node_of(apply("where", condition, x, y)))


@traces(np.clip)
def _clip(
    a: Any, a_min: Any = None, a_max: Any = None, out: None = None, *, min: Any = None,
    max: Any = None,
) -> Traced:  # fmt: skip
    if (a_min is not None and min is not None) or (a_max is not None and max is not None):
        raise ValueError("a bound of clip is given twice")
    a, low, high = new(node_of(a)), min if a_min is None else a_min, max if a_max is None else a_max
    if kind(a) in "iu":
        # NumPy drops a bound that cannot be reached, where a ufunc would find it out of range.
        limits = np.iinfo(a.dtype)
        low = None if type(low) is int and low <= limits.min else low
        high = None if type(high) is int and high >= limits.max else high
    if low is None:
        return apply("positive", a) if high is None else apply("minimum", a, high)
    return apply("maximum", a, low) if high is None else apply("clip", a, low, high)


@traces(np.real)
def _real(val: Any) -> Traced:
    return view(val, node_of(apply("real", val)))


@traces(np.imag)
def _imag(val: Any) -> Traced:
    read_only = None if kind(val) == "c" else "the imaginary part of a real array"
    return view(val, node_of(apply("imag", val)), read_only)


@traces(np.angle)
def _angle(z: Any, deg: bool = False) -> Traced:
    radians = apply("angle", z)
    return apply("multiply", radians, 180 / math.pi) if deg else radians


@traces(np.round, np.around)
def _round(a: Any, decimals: int = 0, out: None = None) -> Traced:
    if decimals != 0:
        raise refusal("rounding to other than 0 decimals; scale the values")
    return view(a, node_of(a)) if kind(a) in "iu" else apply("rint", a)


@traces(np.ndarray.astype, *if_present("astype"))
def astype(x: Any, dtype: Any, order: str = "C", *, copy: bool = True) -> Traced:
    node, name = node_of(x), dtypes.name_of(dtype)
    if not copy and name == node.dtype and isinstance(x, Traced):
        return x
    return new(active().trace.cast(node, name))


@traces(np.copy)
def _copy(a: Any, order: str = "C") -> Traced:
    return new(node_of(a))


@traces(np.full_like)
def full_like(
    a: Any, fill_value: Any, dtype: Any = None, order: str = "C", *, shape: Any = None
) -> Traced:
    like = node_of(a)
    filling = astype(fill_value, like.dtype if dtype is None else dtype)
    return _copy(np.broadcast_to(filling, like.shape if shape is None else shape))


@traces(np.zeros_like, np.empty_like)
def _zeros_like(a: Any, dtype: Any = None, order: str = "C", *, shape: Any = None) -> Traced:
    return full_like(a, False, dtype, shape=shape)


@traces(np.ones_like)
def _ones_like(a: Any, dtype: Any = None, order: str = "C", *, shape: Any = None) -> Traced:
    return full_like(a, True, dtype, shape=shape)


def _dtype_name(x: Any) -> str:
    return dtypes.name_of(x if isinstance(x, type) else getattr(x, "dtype", x))


@traces(np.result_type)
def result_type(*arrays_and_dtypes: Any) -> Any:
    examples = map(example, arrays_and_dtypes)
    given = [x if type(x) in PYTHON_NUMBERS else _dtype_name(x) for x in examples]
    if dtypes.BFLOAT16 not in given:
        return np.result_type(*given)
    # Only the library knows how bfloat16 mixes.
    samples = [astype(False, x) if isinstance(x, str) else x for x in given]
    return functools.reduce(lambda x, y: _where(True, x, y), samples).dtype


@traces(np.iscomplexobj)
def _iscomplexobj(x: Any) -> bool:
    return kind(x) == "c" if isinstance(x, Traced) else np.iscomplexobj(example(x))


@traces(np.isrealobj)
def _isrealobj(x: Any) -> bool:
    return not _iscomplexobj(x)
