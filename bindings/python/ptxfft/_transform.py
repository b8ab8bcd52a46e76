"""From a call of one of SciPy's functions to a run of a program, which reads the array in place.

A call's arguments and its array's layout are checked and turned into a `Job` once. A repeated call
finds its job and its plan in two caches, and goes straight to the run.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from operator import index
from typing import Any

from numpy import ndarray

from . import _devices
from ._arguments import Integers, Norm, check_hints, integers, length
from ._arrays import HOST, NUMPY, Array, Arrays, Layout, NeedsOperator, Shape, View, adopt, kind_of
from ._callers import operator
from ._fuse.stand_ins.errors import refusal
from ._native import LOADED_DTYPES, call_of_fft, describe_fft
from ._out import Writer, as_target, assign_tensor, numpys_arguments
from ._problem import Family, Problem, problem_of
from ._programs import Jobs, Runnable, c_order

MOST_JOBS = 1024
# A card is sent all that lies between the ends of a view of the host. NumPy gathers a view at about
# a quarter of that speed, so one that spans more than this multiple of its elements goes packed.
MOST_SPREAD = 4
# So does one with fewer elements than this, which takes microseconds. It then needs no kernels of
# its own, and has the bits of its copy, as SciPy's tests expect.
FEWEST_ELEMENTS = 4096
_DOUBLES = ("float64", "complex128")


class Recorder:
    """An array of a function that is being fused. A transform of it is recorded, and not run."""

    shape: Shape

    def _record(self, problem: Problem) -> Array:
        raise NotImplementedError


# The transform of an array of one layout.
Job = Callable[[Array], Array]

_jobs: Jobs[Job] = Jobs(MOST_JOBS)
_writers: Jobs[Writer] = Jobs(MOST_JOBS)


@operator
def along_one(
    family: Family,
    x: Any,
    n: int | None,
    axis: int,
    norm: Norm,
    workers: int | None,
    plan: object,
    out: Any,
    overwrite_x: Any = False,
    a: Any = None,
) -> Array:
    """A transform with the arguments ``n`` and ``axis``."""
    if workers is not None or plan is not None:
        check_hints(workers, plan)
    if overwrite_x is not False or a is not None:
        x, out = numpys_arguments(x, overwrite_x, a, out)
    if out is None:
        return transform(family, x, n if n is None else length(n), index(axis), norm)
    return transform_into(out, family, x, n if n is None else length(n), index(axis), norm)


@operator
def along_several(
    family: Family,
    x: Any,
    s: Integers,
    axes: Integers,
    norm: Norm,
    workers: int | None,
    plan: object,
    out: Any,
    overwrite_x: Any = False,
    a: Any = None,
) -> Array:
    """A transform with the arguments ``s`` and ``axes``."""
    if workers is not None or plan is not None:
        check_hints(workers, plan)
    if overwrite_x is not False or a is not None:
        x, out = numpys_arguments(x, overwrite_x, a, out)
    if out is None:
        return transform(family, x, integers(s, "shape"), integers(axes, "axes"), norm)
    return transform_into(out, family, x, integers(s, "shape"), integers(axes, "axes"), norm)


def transform(family: Family, x: Any, s: Any, axes: Any, norm: Norm) -> Array:
    try:
        return transform_of_plain(family, x, s, axes, norm)
    except NeedsOperator:
        if kind_of(x.__class__) is NUMPY:
            raise
    from ._operators.transforms import transform as as_operator

    return as_operator(family, x, s, axes, norm)


def transform_of_plain(family: Family, x: Any, s: Any, axes: Any, norm: Norm) -> Array:
    """It raises `NeedsOperator` for a tensor that PyTorch tracks."""
    if type(x) is ndarray:
        kind = NUMPY
    elif isinstance(x, Recorder):
        return x._record(problem_of(family, x.shape, s, axes, norm))
    elif (kind := kind_of(x.__class__)) is NUMPY:
        kind, x = adopt(x)
    x, layout = kind.locate(x)
    key = family, layout, s, axes, norm
    if (job := _jobs.get(key)) is None:
        view = kind.view(x)
        problem = problem_of(family, view.shape, s, axes, norm)
        job = _jobs.add(key, _job(problem, view, layout, kind.dtype(x)))
    return job(x)


def transform_into(out: Any, family: Family, x: Any, s: Any, axes: Any, norm: Norm) -> Array:
    if isinstance(x, Recorder) or isinstance(out, Recorder):
        raise refusal("a transform with the argument `out`; use its result")
    if (kind := kind_of(x.__class__)) is NUMPY:
        kind, x = adopt(x)
    try:
        target, target_layout = kind.locate(as_target(kind, x, out))
    except NeedsOperator:
        return assign_tensor(out, transform(family, x, s, axes, norm))
    x, layout = kind.locate(x)
    key = family, layout, s, axes, norm, target_layout
    if (writer := _writers.get(key)) is None:
        problem = problem_of(family, tuple(x.shape), s, axes, norm)
        writer = Writer(problem, kind, x, target, lambda x: transform(family, x, s, axes, norm))
        _writers.add(key, writer)
    writer(x, target)
    return out


def _job(problem: Problem, view: View, layout: Layout, dtype: str) -> Job:
    """``dtype`` is the one that the array is computed in."""
    kind: Arrays
    kind, card, *_, is_readable = layout
    taken, shape, result = describe_fft(problem, view.shape, dtype)
    if not problem.axes:
        return lambda x: _copy(kind, x)

    outputs, is_double = [(tuple(shape), kind.own_dtype(result))], dtype in _DOUBLES

    def reading(view: View) -> Job:
        run = Runnable(call_of_fft(problem, view, is_double), kind, card, outputs).run
        return lambda x: run([x], [])[0]

    def packing(x: Array) -> Array:
        return reading_packed(kind.dense(x[tuple(map(slice, taken))], packed.dtype))

    is_loaded = is_readable and view.dtype in LOADED_DTYPES
    packed = View(tuple(taken), c_order(tuple(taken)), view.dtype if is_loaded else dtype)
    if not is_loaded:
        reading_packed = reading(packed)
        return packing
    if card != HOST or view[:2] == packed[:2]:
        return reading(view)
    reading_view, reading_packed = reading(view), reading(packed)
    span = 1 + sum((n - 1) * abs(step) for n, step in zip(taken, view.strides, strict=True))
    count = math.prod(taken)
    goes_packed = count < FEWEST_ELEMENTS or span > MOST_SPREAD * count
    return _of_host_view(reading_view, packing, goes_packed)


def _of_host_view(reading: Job, packing: Job, goes_packed: bool) -> Job:
    """The CPU reads any view, but some are better packed on their way to a card."""

    def job(x: Array) -> Array:
        if _devices.current().is_cpu:
            return reading(x)
        if not goes_packed:
            # A view may be one item that is too large, where a packed batch goes in pieces.
            with suppress(MemoryError):
                return reading(x)
        return packing(x)

    return job


def _copy(kind: Arrays, x: Array) -> Array:
    with kind.beside(x):
        return kind.copy(kind.adopt(x))
