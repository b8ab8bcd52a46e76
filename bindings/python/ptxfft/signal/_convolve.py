"""Convolution and correlation of two arrays."""

import functools
import math
from typing import Any

import numpy as np

from .._arguments import Integers, integers
from .._arrays import NUMPY, Array, Arrays, NeedsOperator, Shape, dtype_name, kind_of
from .._callers import operator, uncompiled, warn
from .._native import kept_span
from ._array_code import is_complex, is_on_card, numpy_dtype, together
from ._exact import (
    are_finite,
    correlate_integers,
    correlate_long_doubles,
    is_cheap_to_sum,
    sums_directly,
)
from ._plans import Problem, check_mode, checked_axes, convolve, result_shape


@operator
def fftconvolve(in1: Any, in2: Any, mode: str = "full", axes: Integers = None) -> Array:
    """The convolution of two arrays, as ``scipy.signal.fftconvolve``.

    ``mode`` may also be ``"circular"``, for which ``in2`` is no longer than ``in1``.
    """
    return _of_any(in1, in2, "convolve", mode, axes, "fft")


@operator
def oaconvolve(in1: Any, in2: Any, mode: str = "full", axes: Integers = None) -> Array:
    """The same as `fftconvolve`, in overlapping blocks, as ``scipy.signal.oaconvolve``."""
    return _of_any(in1, in2, "oaconvolve", mode, axes, "fft")


@operator
def correlate(in1: Any, in2: Any, mode: str = "full", method: str = "auto") -> Array:
    """The cross-correlation of two arrays, as ``scipy.signal.correlate``. Integers stay exact.

    ``mode`` may also be ``"circular"``, which puts lag 0 first. The method ``"auto"`` sums directly
    wherever SciPy's does, so that a loud sample's rounding stays with its neighbours.
    """
    return _of_any(in1, in2, "correlate", mode, None, method)


@uncompiled
def phase_correlate(in1: Any, in2: Any, axes: Integers = None) -> Array:
    """The circular correlation, with each frequency's magnitude set to 1.

    If ``in1`` is ``in2`` rolled by ``s``, the result is 1 at index ``s`` and 0 elsewhere. ``in2``
    is padded with zeros to the shape of ``in1``. Axes that are not in ``axes`` are broadcast.
    """
    kind, x, y = _operands(in1, in2)
    axes = checked_axes(axes, x.ndim)
    problem = Problem(tuple(x.shape), tuple(y.shape), axes, "circular", "phase_correlate")
    return convolve(kind, x, y, problem)


def _of_any(in1: Any, in2: Any, operation: str, mode: str, axes: Integers, method: str) -> Array:
    try:
        return of_plain(in1, in2, operation, mode, axes, method)
    except NeedsOperator:
        if kind_of(in1.__class__) is NUMPY is kind_of(in2.__class__):
            raise
    from .._operators.convolutions import convolution

    return convolution(in1, in2, operation, mode, axes, method)


def of_plain(in1: Any, in2: Any, operation: str, mode: str, axes: Integers, method: str) -> Array:
    """It raises `NeedsOperator` for a tensor that PyTorch tracks."""
    kind, x, y = _operands(in1, in2)
    _check_choices(mode, method)
    if operation == "correlate":
        return _correlation(kind, x, y, mode, method)
    return _convolution(kind, x, y, mode, axes, operation)


def described(
    first: tuple[Shape, str],
    second: tuple[Shape, str],
    working: tuple[str, str],
    operation: str,
    mode: str,
    axes: Shape | None,
    method: str,
) -> tuple[Shape | None, str]:
    """The axes and the dtype that `of_plain` has for tensors of some shapes and dtypes.

    ``working`` has the dtypes that they are computed in. An empty result has None for its axes.
    """
    shapes = first[0], second[0]
    _check_ranks(*map(len, shapes))
    _check_choices(mode, method)
    common = np.result_type(numpy_dtype(first[1]), numpy_dtype(second[1])).name
    if not shapes[0]:
        return (), common
    if operation == "correlate":
        result_shape(problem := _correlations(*shapes, mode)[0])
        return problem.axes, common
    if 0 in shapes[0] + shapes[1]:
        return None, "float64"
    problem, is_product, _ = _arranged(*shapes, axes, mode, operation)
    return problem.axes, common if is_product else np.result_type(*working).name


def _operands(in1: Any, in2: Any) -> tuple[Arrays, Array, Array]:
    kind, x, y = together(in1, in2)
    _check_ranks(x.ndim, y.ndim)
    return kind, x, y


def _check_ranks(first: int, second: int) -> None:
    if first != second:
        raise ValueError(
            f"in1 has {first} axes and in2 has {second}; they should have the same dimensionality"
        )


def _check_choices(mode: str, method: str) -> None:
    check_mode(mode)
    if method not in ("auto", "direct", "fft"):
        raise ValueError(
            f"method is {method!r}; acceptable method flags are 'auto', 'direct' or 'fft'"
        )


def _correlation(kind: Arrays, x: Array, y: Array, mode: str, method: str) -> Array:
    if not x.ndim:
        with kind.beside(x):
            return _times(kind, x, y.conj() if is_complex(y) else y)
    problem, summed = _correlations(x.shape, y.shape, mode)
    dtype = _common_dtype(x, y)
    if dtype.kind not in "biufc":
        raise TypeError(f"the arrays are of {dtype}; convert them to a dtype of numbers")
    if dtype.kind in "biu":
        points = max(map(math.prod, (x.shape, y.shape, result_shape(problem))))
        exactly = functools.partial(correlate_integers, problem=problem)
        return kind.dense(kind.work_on(points, exactly, x, y), dtype.name)
    is_direct = method == "direct" or (method == "auto" and sums_directly(kind, x, y, problem))
    if not is_direct and not is_on_card(kind, x) and not are_finite(kind, x, y):
        is_direct = method == "auto" and is_cheap_to_sum(problem)
        if not is_direct:
            warn(
                "a NaN or an infinity spoils all that is transformed with it; "
                "method='direct' keeps it to its neighbours",
                RuntimeWarning,
            )
    if is_direct and dtype.char in "gG":
        return correlate_long_doubles(x, y, problem)
    return convolve(kind, x, y, summed if is_direct else problem, dtype_name(dtype))


@functools.lru_cache(maxsize=256)
def _correlations(first: Shape, second: Shape, mode: str) -> tuple[Problem, Problem]:
    """By transforms, and by direct sums."""
    problem = Problem(tuple(first), tuple(second), tuple(range(len(first))), mode, "correlate")
    excess = [n - m for n, m in zip(first, second, strict=True)]
    if mode == "valid" and min(excess) < 0 < max(excess):
        raise ValueError(
            f"the shapes are {problem.signal} and {problem.filter}; for 'valid' mode, one must "
            "be at least as large as the other in every dimension"
        )
    return problem, problem._replace(operation="correlate_directly")


def _convolution(
    kind: Arrays, x: Array, y: Array, mode: str, axes: Integers, operation: str
) -> Array:
    first, second = x.shape, y.shape
    if 0 in first or 0 in second:
        return kind.empty(x, (0,), "float64")
    axes = integers(axes, "axes") if first else None
    problem, is_product, is_swapped = _arranged(first, second, axes, mode, operation)
    if is_product:
        return _product(kind, x, y, problem)
    return convolve(kind, y, x, problem) if is_swapped else convolve(kind, x, y, problem)


@functools.lru_cache(maxsize=256)
def _arranged(
    first: Shape, second: Shape, given: Shape | None, mode: str, operation: str
) -> tuple[Problem, bool, bool]:
    """The problem, whether it has nothing to add up, and whether its signal is the second array."""
    axes = checked_axes(given, len(first))
    problem = Problem(tuple(first), tuple(second), axes, mode, operation)
    if axes:
        result_shape(problem)
    is_product = all(first[axis] == 1 or second[axis] == 1 for axis in axes)
    if not axes or (is_product and mode != "circular"):
        return problem, True, False
    # Blocks are cut from the signal, so that is the longer wherever the order does not matter.
    lengths = [math.prod(shape[axis] for axis in axes) for shape in (first, second)]
    if mode in ("full", "valid") and lengths[0] < lengths[1]:
        return problem._replace(signal=problem.filter, filter=problem.signal), False, True
    return problem, False, False


def _product(kind: Arrays, x: Array, y: Array, problem: Problem) -> Array:
    """With nothing to add up, SciPy multiplies, and so keeps the dtype of a product."""
    if problem.mode == "same":
        for axis in problem.axes:
            middle, _ = kept_span("same", problem.signal[axis], problem.filter[axis])
            y = y[(slice(None),) * axis + (slice(middle, middle + 1),)]
    return _times(kind, x, y)


def _times(kind: Arrays, x: Array, y: Array) -> Array:
    dtype = _common_dtype(x, y).name
    points = math.prod(map(max, x.shape, y.shape))
    return kind.work_on(
        points, lambda kind, x, y: kind.dense(x, dtype) * kind.dense(y, dtype), x, y
    )


def _common_dtype(x: Array, y: Array) -> np.dtype[Any]:
    """By NumPy's rules, which PyTorch's own are not."""
    return np.result_type(numpy_dtype(x.dtype), numpy_dtype(y.dtype))
