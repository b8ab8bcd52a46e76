"""A convolution by SciPy's choice of method."""

import functools
from typing import Any

import numpy as np

from .._arrays import NUMPY, Array, Arrays, NeedsOperator, Shape, dtype_name, kind_of
from .._callers import operator
from ._array_code import flipped, is_complex, is_on_card, together
from ._convolve import correlate, fftconvolve
from ._exact import are_finite, has_few_products
from ._plans import Problem

_MODES = ("full", "valid", "same")
_TRANSFORMED = ("float32", "float64", "complex64", "complex128")


@operator
def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The convolution of two arrays, as ``scipy.signal.convolve``. Integers stay exact.

    It chooses its method as `correlate` does. Only `fftconvolve` has a circular mode.
    """
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}; acceptable mode flags are {_MODES}")
    try:
        kind, x, y = together(in1, in2)
    except NeedsOperator:
        kind = kind_of(in2.__class__)
        y = np.asarray(in2) if kind is NUMPY else in2
        return correlate(in1, _mirrored(kind, y), mode, method)
    if method != "direct" and _is_plain_transform(kind, x, y, mode, method):
        return fftconvolve(x, y, mode)
    return correlate(x, _mirrored(kind, y), mode, method)


def _mirrored(kind: Arrays, y: Array) -> Array:
    with kind.beside(y):
        return flipped(kind, y.conj() if is_complex(y) else y)


def _is_plain_transform(kind: Arrays, x: Array, y: Array, mode: str, method: str) -> bool:
    """Whether `correlate` would only transform them, which then needs no mirrored copy."""
    return (
        dtype_name(x.dtype) in _TRANSFORMED
        and dtype_name(y.dtype) in _TRANSFORMED
        and _suits_transforms(x.shape, y.shape, mode, method)
        and (is_on_card(kind, x) or are_finite(kind, x, y))
    )


@functools.lru_cache(maxsize=256)
def _suits_transforms(first: Shape, second: Shape, mode: str, method: str) -> bool:
    """It is false of any shapes that `correlate` refuses."""
    if len(first) != len(second) or not first or 0 in (*first, *second):
        return False
    excess = [n - m for n, m in zip(first, second, strict=True)]
    if mode == "valid" and min(excess) < 0 < max(excess):
        return False
    problem = Problem(tuple(first), tuple(second), tuple(range(len(first))), mode, "convolve")
    return method == "fft" or (method == "auto" and not has_few_products(problem))
