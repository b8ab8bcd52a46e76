"""From a call of one of SciPy's functions to a run of a plan.

A call's arguments are checked and turned into a `Job` once. A repeated call finds its job and its
plan in two caches, and goes straight to the run.
"""

import functools
import math
from collections.abc import Callable
from operator import index
from typing import Any, NamedTuple

from ._arguments import (
    Integers,
    Norm,
    check_hints,
    checked_norm,
    count,
    integers,
    one_axis,
    several_axes,
)
from ._arrays import Array, Arrays, Shape, adopt
from ._cache import plans
from ._callers import uncompiled
from ._native import describe_fft, plan_fft


class Family(NamedTuple):
    """What a function computes, and the arguments that only cosine and sine transforms have."""

    kind: str
    inverse: bool
    type: int = 0
    orthogonalize: bool | None = None


class Problem(NamedTuple):
    """One item for the library: the array from its first transformed axis on."""

    kind: str
    type: int
    inverse: bool
    norm: str
    double: bool
    shape: Shape
    axes: Shape
    input_shape: Shape | None = None


class Job(NamedTuple):
    """A problem, the result's shape and dtype, and what is to be done around the run."""

    problem: Problem
    shape: Shape
    dtype: str
    # Whether any of the fields below asks for something, or the array or its axes are empty.
    has_extras: bool
    # The part of the input that is read, unless that is all of it.
    cut: tuple[slice, ...] | None
    conjugates_input: bool
    conjugates_output: bool
    splits_parts: bool
    factor: float


class Recorder:
    """An array of a function that is being fused. A job on it is recorded, and not run."""

    shape: Shape

    def _record(self, job: Callable[[str], Job]) -> Array:
        """``job`` takes the dtype that the array is computed in."""
        raise NotImplementedError


_OPPOSITE = {"backward": "forward", "ortho": "ortho", "forward": "backward"}


@uncompiled
def along_one(
    family: Family, x: Any, n: int | None, axis: int, norm: Norm, workers: int | None, plan: object
) -> Array:
    """A transform with the arguments ``n`` and ``axis``."""
    if workers is not None or plan is not None:
        check_hints(workers, plan)
    length = None if n is None else index(n)
    if isinstance(x, Recorder):
        return _record(family, x, length, index(axis), norm)
    kind, x = adopt(x)
    return _run(kind, x, _job(family, kind.dtype(x), x.shape, length, index(axis), norm))


@uncompiled
def along_several(
    family: Family,
    x: Any,
    s: Integers,
    axes: Integers,
    norm: Norm,
    workers: int | None,
    plan: object,
) -> Array:
    """A transform with the arguments ``s`` and ``axes``."""
    if workers is not None or plan is not None:
        check_hints(workers, plan)
    s, axes = integers(s, "shape"), integers(axes, "axes")
    if isinstance(x, Recorder):
        return _record(family, x, s, axes, norm)
    kind, x = adopt(x)
    return _run(kind, x, _job(family, kind.dtype(x), x.shape, s, axes, norm))


def _record(family: Family, x: Recorder, s: Any, axes: Any, norm: Norm) -> Array:
    return x._record(lambda dtype: _job(family, dtype, x.shape, s, axes, norm))


def _run(kind: Arrays, x: Array, job: Job) -> Array:
    if not job.has_extras:
        return kind.run(plans.get(plan_fft, kind.device(x), job.problem), x, job.shape)
    if not job.problem.axes:
        with kind.beside(x):
            return kind.copy(x)
    return kind.work_on(math.prod(job.shape), lambda kind, x: _run_parts(kind, x, job), x)


def _run_parts(kind: Arrays, x: Array, job: Job) -> Array:
    x = x if job.cut is None else x[job.cut]
    if not job.splits_parts:
        return _run_with_extras(kind, x, job)
    x = kind.dense(x, kind.dtype(x))
    y = kind.empty(x, job.shape, kind.dtype(x))
    y.real[...] = _run_with_extras(kind, x.real, job)
    y.imag[...] = _run_with_extras(kind, x.imag, job)
    return y


def _run_with_extras(kind: Arrays, x: Array, job: Job) -> Array:
    if 0 in x.shape:
        # The batch is empty, or the transform reads only padding.
        return kind.zeros(x, job.shape, job.dtype)
    plan = plans.get(plan_fft, kind.device(x), job.problem)
    if job.conjugates_input:
        x = kind.dense(x, plan.input_dtype).conj()
    y = kind.run(plan, x, job.shape)
    if job.factor != 1:
        y *= job.factor
    return kind.conjugate(y) if job.conjugates_output else y


@functools.lru_cache(maxsize=1024)
def _job(family: Family, dtype: str, given: Shape, s: Any, axes: Any, norm: Norm) -> Job:
    """``s`` and ``axes`` are tuples, or the ``n`` and ``axis`` of a transform along one."""
    given = tuple(given)
    kind, inverse, scaling = family.kind, family.inverse, checked_norm(norm)
    # A Hermitian transform is the opposite real one, with its spectrum conjugated.
    is_hermitian = kind == "hermitian"
    if is_hermitian:
        kind, inverse, scaling = "real", not inverse, _OPPOSITE[scaling]
    is_complex = dtype.startswith("complex")
    if kind == "real" and is_complex and not inverse:
        raise TypeError("x must be a real sequence")

    is_along_one = isinstance(axes, int)
    lengths, axes = (one_axis if is_along_one else several_axes)(given, s, axes)
    if kind == "real" and not axes:
        raise ValueError("at least 1 axis must be transformed")
    if kind == "real" and inverse and s is None:
        if is_along_one and lengths[-1] == 1:
            raise ValueError("Invalid number of data points (0) specified")
        lengths = (*lengths[:-1], max(2 * (lengths[-1] - 1), 1))
    resized = {axis: count("a length", n) for axis, n in zip(axes, lengths, strict=True)}

    # The library describes one transform. Along any other axis, both sides are as given.
    alone = tuple(resized.get(axis, 1) for axis in range(len(given)))
    is_double = dtype in ("float64", "complex128")
    one = Problem(kind, family.type, inverse, scaling, is_double, alone, axes)
    *sides, result_dtype, scale = describe_fft(one)
    shape, wanted, result = (
        tuple(side[axis] if axis in axes else n for axis, n in enumerate(given))
        for side in (alone, *sides)
    )
    taken = tuple(map(min, given, wanted))
    cut = None if taken == given else tuple(map(slice, taken))

    one = one._replace(norm=_norm_to_run(family, scaling))
    factor = scale / describe_fft(one)[-1]
    first = min(axes, default=0)
    problem = one._replace(
        shape=shape[first:], axes=tuple(axis - first for axis in axes), input_shape=taken[first:]
    )
    splits_parts = kind in ("cosine", "sine") and is_complex
    has_extras = any((is_hermitian, splits_parts, cut, factor != 1, not axes, 0 in given))
    conjugates = (is_hermitian and inverse, is_hermitian and not inverse)
    return Job(problem, result, result_dtype, has_extras, cut, *conjugates, splits_parts, factor)


def _norm_to_run(family: Family, norm: str) -> str:
    """The library's ``ortho`` alone is orthogonalised, so the norm that is run may differ."""
    if family.orthogonalize in (None, norm == "ortho"):
        return norm
    unscaled = "forward" if family.inverse else "backward"
    return "ortho" if family.orthogonalize else unscaled
