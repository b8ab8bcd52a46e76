"""Runs a program on all the lines of some arrays along one axis, and reads them where they lie.

The axes are taken in the order of memory, and the result lies in that order too.
"""

import math
from collections.abc import Callable, Hashable
from typing import NamedTuple

from .._arrays import Array, Arrays, Outputs, Shape, View
from .._native import Call
from .._programs import Runnable
from ._array_code import is_double, permuted, readable
from ._recent import WeighedJobs, program_bytes


class Work(NamedTuple):
    """What is done to each line."""

    # It takes the `Lines`, and then the settings.
    call: Callable[..., Call]
    settings: tuple[Hashable, ...]
    # Those of the result.
    length: int
    dtype: str
    # Another axis of the array, which the result lacks. The program finds it last.
    bins: int | None = None
    # The lengths of further axes, with which the result ends.
    more: Shape = ()


class Lines(NamedTuple):
    """The arrays of a program, with the same lengths along their other axes."""

    views: list[View]
    axis: int
    is_double: bool


_jobs: WeighedJobs[tuple[Runnable, Shape | None]] = WeighedJobs()


def along(kind: Arrays, arrays: list[Array], axis: int, work: Work, weights: list[Array]) -> Array:
    """The arrays have one rank, and are broadcast along their other axes. None is empty.

    ``weights`` are the program's further inputs, whose views are among the settings.
    """
    device = kind.device(arrays[0])
    inputs, layouts = zip(*[readable(kind, x, kind.dtype(x), device) for x in arrays], strict=True)
    key = work, axis, layouts
    if (job := _jobs.get(key)) is None:
        views = [kind.view(x) for x in inputs]
        lines, outputs, order = arranged(kind, views, axis, *work[2:])
        runnable = Runnable(work.call(lines, *work.settings), kind, layouts[0][1], outputs)
        job = _jobs.keep(key, (runnable, order), program_bytes(runnable))
    [y] = job[0].run([*inputs, *weights], [])
    return y if job[1] is None else permuted(kind, y, job[1])


def arranged(
    kind: Arrays,
    views: list[View],
    axis: int,
    length: int,
    dtype: str,
    bins: int | None = None,
    more: Shape = (),
) -> tuple[Lines, Outputs, Shape | None]:
    """How a program sees some arrays, what it makes, and any order that puts that right."""
    shape = tuple(map(max, zip(*(view.shape for view in views), strict=True)))
    largest = max(views, key=lambda view: math.prod(view.shape))
    axes = [a for a in in_memory_order(largest, axis) if a != bins]

    def seen(view: View) -> View:
        own = with_length(shape, axis, view.shape[axis])
        strides = [
            step * (n == m) for step, n, m in zip(view.strides, view.shape, own, strict=True)
        ]
        whole = view._replace(shape=own, strides=tuple(strides))
        return reordered(whole, axes if bins is None else [*axes, bins])

    result = (*(length if a == axis else shape[a] for a in axes), *more)
    order = (*map(axes.index, sorted(axes)), *range(len(axes), len(result)))
    lines = Lines([*map(seen, views)], axes.index(axis), is_double(dtype))
    return lines, [(result, kind.own_dtype(dtype))], None if axes == sorted(axes) else order


def in_memory_order(view: View, samples: int) -> list[int]:
    """The axes from the slowest. Rows that do not step through memory come first."""

    def distance(axis: int) -> float:
        is_still = axis != samples and (view.shape[axis] == 1 or not view.strides[axis])
        return math.inf if is_still else abs(view.strides[axis])

    return sorted(range(len(view.shape)), key=distance, reverse=True)


def reordered(view: View, axes: list[int]) -> View:
    return view._replace(
        shape=tuple(view.shape[a] for a in axes), strides=tuple(view.strides[a] for a in axes)
    )


def with_length(shape: Shape, axis: int, length: int) -> Shape:
    return (*shape[:axis], length, *shape[axis + 1 :])
