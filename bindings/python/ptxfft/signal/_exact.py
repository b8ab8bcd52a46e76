"""Correlations that a transform's rounding must not reach: of integers, and by direct sums."""

import functools
import math

import numpy as np

from .._arrays import NUMPY, Array, Arrays, Shape
from .._native import kept_span
from ._array_code import is_on_card, numpy_dtype
from ._plans import Problem, convolve, result_shape

# An output's error is below 6e-15·‖x‖·‖y‖ in double precision, or a tenth if the norms' product is
# 2 to this power. So rounding gives the exact integer.
EXACT_BITS = 44
# SciPy's `choose_conv_method` takes direct sums for up to a·N·ln N + b products, where the full
# result has N points. These are its a and b, rounded up: for a line by mode, and for more axes.
DIRECT_LINES = {"full": (25, 5e6), "valid": (27, 5e6), "same": (35, 6e6), "circular": (35, 6e6)}
DIRECT_ARRAYS = 0.4, 7e3
# It also does for integers whose sums might pass 2^52.
MOST_TRANSFORMED_INTEGER = 2**51
MOST_TAPS_FOR_A_NAN = 512
MOST_PRODUCTS_FOR_A_NAN = 1 << 24


def correlate_integers(kind: Arrays, x: Array, y: Array, problem: Problem) -> Array:
    """What a direct sum gives in int64, with the same wrapping on overflow.

    The integers are split into digits that are small enough to be correlated exactly as doubles.
    """
    size_bits = math.log2(math.prod(problem.signal) * math.prod(problem.filter) or 1) / 2
    width, total = max(1, int(EXACT_BITS - size_bits) // 2), None
    y_digits = _digits(kind, y, width)
    for x_place, x_digit in enumerate(_digits(kind, x, width)):
        for y_place, y_digit in enumerate(y_digits):
            if (shift := (x_place + y_place) * width) < 64:
                sums = convolve(kind, x_digit, y_digit, problem)
                part = kind.dense(kind.xp.round(sums, out=sums), "int64")
                total = part if total is None else total + (part << shift)
    return total


def _digits(kind: Arrays, x: Array, width: int) -> list[Array]:
    """From the lowest up. Only the highest has a sign."""
    if (bits := 8 * numpy_dtype(x.dtype).itemsize) <= width:
        return [x]
    whole = kind.dense(x, "int64")
    # On a card, looking at the values would wait for it.
    if not is_on_card(kind, x):
        bits = max(-int(whole.min()), int(whole.max()), 1).bit_length()
    *lower, highest = (whole >> shift if shift else whole for shift in range(0, bits, width))
    return [digit & ((1 << width) - 1) for digit in lower] + [highest]


def sums_directly(kind: Arrays, x: Array, y: Array, problem: Problem) -> bool:
    """Whether SciPy's ``"auto"`` might."""
    if has_few_products(problem):
        return True
    if any(numpy_dtype(operand.dtype).kind in "iu" for operand in (x, y)):
        x_most, y_most = (kind.work_on(math.prod(a.shape), _largest, a) for a in (x, y))
        smaller = min(map(math.prod, (problem.signal, problem.filter)))
        return x_most * y_most * smaller >= MOST_TRANSFORMED_INTEGER
    return False


@functools.lru_cache(maxsize=256)
def has_few_products(problem: Problem) -> bool:
    smaller, larger = sorted(map(math.prod, (problem.signal, problem.filter)))
    points = math.prod(n + m - 1 for n, m in zip(problem.signal, problem.filter, strict=True))
    products = smaller * (math.prod(result_shape(problem)) if problem.mode == "valid" else larger)
    is_line = len(problem.signal) == 1
    per_operation, free = DIRECT_LINES[problem.mode] if is_line else DIRECT_ARRAYS
    return products <= per_operation * points * math.log(max(points, 1)) + free


def is_cheap_to_sum(problem: Problem) -> bool:
    """Whether direct sums are worth their time to keep a NaN to its neighbours."""
    smaller, larger = sorted(map(math.prod, (problem.signal, problem.filter)))
    return smaller <= MOST_TAPS_FOR_A_NAN or smaller * larger <= MOST_PRODUCTS_FOR_A_NAN


def _largest(kind: Arrays, x: Array) -> float:
    return float(abs(kind.dense(x, kind.dtype(x))).max())


def are_finite(kind: Arrays, *arrays: Array) -> bool:
    return all(kind.work_on(math.prod(x.shape), _is_finite, x) for x in arrays)


def _is_finite(kind: Arrays, x: Array) -> bool:
    # PyTorch cannot test its 8-bit floats.
    return bool(kind.xp.isfinite(x.float() if "float8" in str(x.dtype) else x).all())


def correlate_long_doubles(x: Array, y: Array, problem: Problem) -> Array:
    """Direct sums of NumPy's arrays, with a pass for each value of the smaller one."""
    shape = result_shape(problem)
    total = np.zeros(shape, np.result_type(x, y))
    x, y = (NUMPY.dense(operand, total.dtype.name) for operand in (x, y))
    y = NUMPY.work_on(y.size, lambda _, y: y.conj(), y)

    def add(_: Arrays, values: Array, factor: Array, sums: Array, roll: Shape = ()) -> None:
        sums += (np.roll(values, roll, problem.axes) if roll else values) * factor

    with np.errstate(all="ignore"):
        if problem.mode == "circular":
            for index in np.ndindex(problem.filter):
                rolled = functools.partial(add, roll=tuple(-at for at in index))
                NUMPY.work_on(x.size, rolled, x, y[index], total)
            return total
        starts = [kept_span(problem.mode, n, m)[0] for n, m in zip(*problem[:2], strict=True)]
        # It is the convolution with `y` reversed, in which the two may change places.
        small, large = sorted((x, np.flip(y)), key=np.size)
        for index in np.ndindex(small.shape):
            offsets = tuple(at - start for at, start in zip(index, starts, strict=True))
            source = _overlap(tuple(-offset for offset in offsets), shape, large.shape)
            sums = total[_overlap(offsets, large.shape, shape)]
            NUMPY.work_on(sums.size, add, large[source], small[index], sums)
    return total


def _overlap(offsets: Shape, moved: Shape, fixed: Shape) -> tuple[slice, ...]:
    """The part of one shape that another covers, if that starts at these offsets."""
    return tuple(
        slice(max(offset, 0), max(min(offset + length, limit), 0))
        for offset, length, limit in zip(offsets, moved, fixed, strict=True)
    )
