"""A convolution by SciPy's choice of method."""

import functools
from typing import Any

from .._arrays import Array, Arrays, Shape, dtype_name
from .._callers import uncompiled
from ._array_code import flipped, is_complex, is_on_card, together
from ._convolve import correlate, fftconvolve
from ._exact import are_finite, has_few_products
from ._plans import Problem

_MODES = ("full", "valid", "same")
_TRANSFORMED = ("float32", "float64", "complex64", "complex128")


@uncompiled
def convolve(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The convolution of two arrays, as ``scipy.signal.convolve``. Integers stay exact.

    It chooses its method as `correlate` does. Only `fftconvolve` has a circular mode.
    """
    kind, x, y = together(in1, in2)
    if mode not in _MODES:
        raise ValueError(f"mode is {mode!r}; acceptable mode flags are {_MODES}")
    if method != "direct" and _is_plain_transform(kind, x, y, mode, method):
        return fftconvolve(x, y, mode)
    with kind.beside(y):
        mirrored = flipped(kind, y.conj() if is_complex(y) else y)
    return correlate(x, mirrored, mode, method)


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
