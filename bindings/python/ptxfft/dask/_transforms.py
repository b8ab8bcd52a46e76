"""Transforms with a task for each chunk: in one pass if an item is small, or else in several."""

import copy
import functools
import inspect
from collections.abc import Callable, Sequence
from typing import Any, Concatenate, ParamSpec, TypeAlias

import dask.array as da
import numpy as np
from dask.array.utils import validate_axis
from dask.base import tokenize
from numpy.typing import NDArray

from .. import _devices
from .._arguments import integers, several_axes
from ._cards import on_own_card
from ._parts import Input, as_array, empty_like
from ._passes import Axis, plan
from ._rechunking import (
    block_bytes,
    bytes_along,
    check_gathering,
    chunk_bytes,
    is_whole,
    with_items_that_fit,
    with_whole_items,
)

Rest = ParamSpec("Rest")
Transform: TypeAlias = Callable[..., Any]
Settings: TypeAlias = dict[str, Any]

# A batch keeps its chunks while they grow no more than from real singles to complex doubles.
MOST_GROWTH = 4


def batched(
    transform: Callable[Concatenate[Any, Rest], Any], others: Transform | None = None
) -> Callable[Concatenate[Input, Rest], da.Array]:
    """One of ptxfft's transforms, for Dask arrays and captures.

    A real or Hermitian one of several axes is so only along the last. ``others`` is the complex
    transform that it makes along the rest.
    """
    signature, label = inspect.signature(transform), transform.__name__

    @functools.wraps(transform)
    def lazy(*arguments: Any, **keywords: Any) -> da.Array:
        bound = signature.bind(*arguments, **keywords)
        bound.apply_defaults()
        x = as_array(bound.arguments.pop("x"))
        settings, axes = _settled(bound.arguments, x.shape)
        empty = _empty_result(transform, x, settings)
        if "axes" in settings and _needs_passes(x, axes, empty):
            return _in_passes(transform, others, x, settings, empty)
        check_gathering(x, axes, "one transform", chunk_bytes())
        return _one_pass(transform, x, settings, axes, is_first=True)

    lazy.__module__ = __package__
    lazy.__doc__ = f"``ptxfft.{label}`` of a Dask array, with a task for each chunk."
    return lazy


def _settled(given: Settings, shape: tuple[int, ...]) -> tuple[Settings, Sequence[int]]:
    """The settings and their axes, counted from the start so that one may be added at the end."""
    # A chunk may be needed again.
    settings: Settings = given | {"overwrite_x": False}
    if "axis" in settings:
        settings["axis"] = validate_axis(settings["axis"], len(shape))
        axes: Sequence[int] = [settings["axis"]]
    else:
        settings["s"] = integers(settings["s"], "shape")
        _, axes = several_axes(shape, settings["s"], integers(settings["axes"], "axes"))
        settings["axes"] = axes
    return copy.deepcopy(settings), axes


def _empty_result(transform: Transform, x: da.Array, settings: Settings) -> NDArray[Any]:
    """An empty batch checks the arguments, and has the result's type and lengths."""
    with _devices.device("cpu"):
        empty: NDArray[Any] = transform(np.empty((*x.shape, 0), x.dtype), **settings)
    return empty


def _needs_passes(x: da.Array, axes: Sequence[int], empty: NDArray[Any]) -> bool:
    """Passes round differently. So an item that is whole, or small enough to join, has none."""
    limit = chunk_bytes()
    is_large = bytes_along(x, axes) > limit or bytes_along(empty, axes) > MOST_GROWTH * limit
    return is_large and not is_whole(x, axes)


def _in_passes(
    transform: Transform,
    others: Transform | None,
    x: da.Array,
    settings: Settings,
    empty: NDArray[Any],
) -> da.Array:
    """Each ``norm`` is a product of one factor for each axis, so every pass takes it as it is."""
    axes, limit = settings["axes"], max(chunk_bytes(), block_bytes(x))
    real = axes[-1] if others else None
    starts_real = real is not None and empty.dtype.kind == "c"
    ends_real = real is not None and not starts_real

    lengths = {axis: empty.shape[axis] for axis in axes}
    if starts_real:
        lengths[real] = several_axes(x.shape, settings["s"], axes)[0][-1]
    spectrum = {axis: n // 2 + 1 if axis == real else n for axis, n in lengths.items()}
    # What `s` leaves out is dropped before anything moves.
    taken = spectrum if ends_real else lengths
    x = x[tuple(slice(taken.get(axis)) for axis in range(x.ndim))]

    described = []
    for axis in axes:
        check_gathering(x, [axis], f"one line along axis {axis}", limit)
        first, last = starts_real and axis == real, ends_real and axis == real
        described.append(
            Axis(axis, x.shape[axis], spectrum[axis], is_whole(x, [axis]), first, last)
        )
    value_bytes = empty.itemsize * (2 if ends_real else 1)
    for index, group in enumerate(plan(described, limit // value_bytes)):
        step = transform if others is None or real in group else others
        own = settings | {"axes": group, "s": [lengths[axis] for axis in group]}
        x = _one_pass(step, x, own, group, is_first=index == 0)
    return x


def _one_pass(
    transform: Transform, x: da.Array, settings: Settings, axes: Sequence[int], is_first: bool
) -> da.Array:
    """Only the first pass may let chunks grow, lest each add to the growth of the last."""
    empty = _empty_result(transform, x, settings)
    before, after = bytes_along(x, axes), bytes_along(empty, axes)
    if not is_whole(x, axes):
        x = with_whole_items(x, axes, max(before, after))
    elif not is_first or after > MOST_GROWTH * before:
        x = with_items_that_fit(x, after, axes)
    chunks = list(x.chunks)
    for axis in axes:
        chunks[axis] = (empty.shape[axis],)
    label = transform.__name__
    result: da.Array = x.map_blocks(
        functools.partial(on_own_card, transform, **settings),
        name=f"{label}-{tokenize(label, x, settings)}",
        chunks=tuple(chunks),
        meta=empty_like(x, x.ndim, empty.dtype),
    )
    return result
