"""Versions that take stand-ins, of the functions that do not ask their arguments how to run."""

import cmath
import functools
import math
from typing import Any

import numpy as np

from .maps import astype
from .numbers import of_numbers
from .stand_in import Method
from .traced import Traced

# These give tuples.
_LEFT_OUT = (math.frexp, math.modf, cmath.polar)


def _converting(function: Method) -> Method:
    @functools.wraps(function)
    def convert(*arguments: Any, **keywords: Any) -> Any:
        x = arguments[0] if arguments else None
        if not isinstance(x, Traced) or arguments[2:] or keywords.keys() - {"dtype"}:
            return function(*arguments, **keywords)
        dtype = arguments[1] if arguments[1:] else keywords.get("dtype")
        if function is np.ascontiguousarray:
            # It may be a copy or not, so it must not be the same stand-in.
            x = x.reshape(x.shape or 1)
        copy = function is np.array or x._is_scalar
        return astype(x, x.dtype if dtype is None else dtype, copy=copy)

    return convert


_SUBSTITUTES = {
    id(function): of_numbers(function)
    for function in (*vars(math).values(), *vars(cmath).values())
    if callable(function) and function not in _LEFT_OUT
} | {
    id(function): _converting(function)
    for function in (np.array, np.asarray, np.asanyarray, np.ascontiguousarray)
}


def substitute(function: Any) -> Any:
    """What to trace with in place of a library's function."""
    return _SUBSTITUTES.get(id(function), function)
