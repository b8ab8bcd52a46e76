"""Checks on the arguments of a transform, which raise the exceptions that SciPy's do."""

import operator
import os
import sys
from collections.abc import Iterable
from typing import Any, Literal, SupportsIndex, TypeAlias, cast

from ._arrays import Shape

Integers: TypeAlias = SupportsIndex | Iterable[SupportsIndex] | None
Norm: TypeAlias = Literal["backward", "ortho", "forward"] | None


def check_hints(workers: int | None, plan: object) -> None:
    """``workers`` changes nothing, but must be a value that SciPy takes."""
    if plan is not None:
        raise NotImplementedError("ptxfft takes no plan, as it caches its own; leave `plan` out")
    if workers is None:
        return
    cores = os.cpu_count() or 1
    if operator.index(workers) == 0:
        raise ValueError("workers must not be zero")
    if workers < -cores:
        raise ValueError(
            f"workers value out of range; got {workers}, must not be less than -{cores}"
        )


def checked_norm(norm: Norm) -> str:
    if norm not in (None, "backward", "ortho", "forward"):
        raise ValueError(f'Invalid norm value {norm!r}, should be "backward", "ortho" or "forward"')
    return norm or "backward"


def length(value: Any) -> int:
    """An integer. A symbolic one of PyTorch's stays so, and its graph then serves other values."""
    if type(value) is int or type(value).__name__ == "SymInt":
        return cast(int, value)
    return operator.index(value)


def count(name: str, value: SupportsIndex) -> int:
    """An integer that can be passed to the library, which knows its limits."""
    if not 0 <= (number := length(value)) <= sys.maxsize:
        raise ValueError(f"{name} is {number}, which is negative or far over the limit")
    return number


def integers(values: Any, name: str) -> Shape | None:
    """An integer or several, as a tuple."""
    if values is None:
        return None
    try:
        try:
            return tuple(map(length, values))
        except TypeError:
            return (length(values),)
    except TypeError as error:
        raise ValueError(f"{name} must be a scalar or iterable of integers") from error


def one_axis(shape: Shape, n: int | None, axis: int) -> tuple[Shape, Shape]:
    """The length and the axis of a transform along one."""
    if not -len(shape) <= axis < len(shape):
        raise IndexError(f"axis {axis} is out of range for an array of the shape {shape}")
    n = shape[axis] if n is None else n
    if n < 1:
        raise ValueError(f"invalid number of data points ({n}) specified")
    return (n,), (axis % len(shape),)


def several_axes(shape: Shape, s: Shape | None, axes: Shape | None) -> tuple[Shape, Shape]:
    """The lengths and the axes of a transform along any number. A length of −1 is the array's."""
    rank = len(shape)
    if axes is None:
        if s is not None and len(s) > rank:
            raise ValueError(f"shape requires more axes than are present: {s} for {shape}")
        axes = tuple(range(rank if s is None else len(s)))
        axes = tuple(axis + rank - len(axes) for axis in axes)
    if not all(-rank <= axis < rank for axis in axes):
        raise ValueError(f"axes exceeds dimensionality of input: {axes} for the shape {shape}")
    axes = tuple(axis % rank for axis in axes)
    if len(set(axes)) < len(axes):
        raise ValueError(f"all axes must be unique, and they are {axes}")
    if s is None or not axes:
        s = (-1,) * len(axes)
    if len(s) != len(axes):
        raise ValueError("when given, axes and shape arguments have to be of the same length")
    lengths = [shape[axis] if n == -1 else n for n, axis in zip(s, axes, strict=True)]
    if any(n < 1 for n in lengths):
        raise ValueError(f"invalid number of data points ({lengths}) specified")
    return tuple(lengths), axes
