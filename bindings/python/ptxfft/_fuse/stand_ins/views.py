"""The rules for NumPy's functions that move elements.

Where it can, NumPy itself checks the arguments and finds the shape, on an array with no memory.
"""

import functools
from collections.abc import Sequence
from operator import index
from typing import Any

import numpy as np

from ..._axes import normalize_axis_index, normalize_axis_tuple
from .dispatch import if_present, traces
from .errors import refusal
from .maps import astype, full_like, result_type
from .stand_in import Method, active
from .traced import Traced, apply, hollow, kind, new, node_of, view


def _reshaped(a: Any, shape: Sequence[int]) -> Traced:
    return view(a, active().trace.reshape(node_of(a), shape))


def _asking(function: Method) -> Method:
    return lambda a, *arguments, **keywords: function(hollow(a), *arguments, **keywords)


def _reshaping(function: Method) -> Method:
    def rule(a: Any, *arguments: Any, **keywords: Any) -> Traced:
        return _reshaped(a, function(hollow(a), *arguments, **keywords).shape)

    return rule


def _permuting(function: Method) -> Method:
    def rule(a: Any, *arguments: Any, **keywords: Any) -> Traced:
        node = node_of(a)
        # Each axis of this array has its own number as its length.
        numbered = np.empty(range(len(node.shape)))
        order = function(numbered, *arguments, **keywords).shape
        return view(a, active().trace.permute(node, order))

    return rule


for _function in if_present("shape", "ndim", "size"):
    traces(_function)(_asking(_function))
for _function in if_present("squeeze", "expand_dims"):
    traces(_function)(_reshaping(_function))
for _function in if_present("transpose", "swapaxes", "moveaxis", "rollaxis", "matrix_transpose"):
    traces(_function)(_permuting(_function))


@traces(np.reshape)
def _reshape(a: Any, shape: Any, order: str = "C") -> Traced:
    return _reshaped(a, hollow(a).reshape(shape).shape)


@traces(np.ravel)
def _ravel(a: Any, order: str = "C") -> Traced:
    return _reshape(a, -1)


@traces(np.broadcast_to)
def _broadcast_to(array: Any, shape: Any) -> Traced:
    shape = np.broadcast_to(hollow(array), shape).shape
    return view(array, active().trace.broadcast(node_of(array), shape), "a broadcast array")


@traces(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    m = view(m, node_of(m))
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    return m[tuple(slice(None, None, -1 if n in axes else 1) for n in range(m.ndim))]


traces(np.flipud)(lambda m: _flip(m, 0))
traces(np.fliplr)(lambda m: _flip(m, 1))


@traces(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Traced:
    node, trace = node_of(a), active().trace
    if axis is None:
        return _reshaped(_roll(_ravel(a), shift, 0), node.shape)
    pairs = np.broadcast(shift, normalize_axis_tuple(axis, len(node.shape), allow_duplicate=True))
    if pairs.ndim > 1:
        raise ValueError("'shift' and 'axis' should be scalars or 1D sequences")
    for places, along in pairs:
        node = trace.roll(node, int(along), int(places) % max(node.shape[along], 1))
    return new(node)


@traces(np.pad)
def _pad(array: Any, pad_width: Any, mode: Any = "constant", *, constant_values: Any = 0) -> Traced:
    if mode != "constant" or np.asarray(constant_values).any():
        raise refusal("numpy.pad with anything but zeros")
    node = node_of(array)
    if isinstance(pad_width, dict):
        given = {normalize_axis_index(axis, len(node.shape)): n for axis, n in pad_width.items()}
        pad_width = [np.broadcast_to(given.get(axis, 0), 2) for axis in range(len(node.shape))]
    widths = np.broadcast_to(np.asarray(pad_width), (len(node.shape), 2))
    if (widths < 0).any():
        raise ValueError("index can't contain negative values")
    for axis, (before, after) in enumerate(widths):
        if index(before) or index(after):
            node = active().trace.pad(node, axis, index(before), index(after))
    return new(node)


@traces(np.concatenate)
def _concatenate(arrays: Any, /, axis: int | None = 0, out: None = None) -> Traced:
    """Each part is padded to the whole, and a padded row of ones says where it is chosen."""
    parts = [new(node_of(part)) for part in arrays]
    if axis is None:
        parts, axis = [_ravel(part) for part in parts], 0
    shape = np.concatenate([hollow(part) for part in parts], axis).shape
    axis = normalize_axis_index(axis, len(shape))
    dtype, after = result_type(*parts), len(shape) - axis - 1
    start, masked = 0, []
    for part in parts:
        length = part.shape[axis]
        widths = [(start, shape[axis] - start - length), *[(0, 0)] * after]
        mask = _pad(full_like(part, True, bool, shape=(length, *[1] * after)), widths)
        masked.append((mask, _pad(astype(part, dtype), [(0, 0)] * axis + widths)))
        start += length
    return functools.reduce(
        lambda rest, pair: apply("where", *pair, rest), masked[1:], masked[0][1]
    )


@traces(np.stack)
def _stack(arrays: Any, axis: int = 0, out: None = None) -> Traced:
    return _concatenate([np.expand_dims(new(node_of(a)), index(axis)) for a in arrays], axis)


@traces(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1) -> Any:
    if n < 0:
        raise ValueError(f"order must be non-negative but got {n}")
    leading = (slice(None),) * normalize_axis_index(axis, np.ndim(a))
    for _ in range(n):
        later, earlier = a[(*leading, slice(1, None))], a[(*leading, slice(-1))]
        a = apply("not_equal" if kind(a) == "b" else "subtract", later, earlier)
    return a


@traces(np.hstack)
def _hstack(tup: Any) -> Traced:
    parts = [_with_rank(1, part) for part in tup]
    return _concatenate(parts, 0 if parts[0].ndim == 1 else 1)


@traces(np.vstack)
def _vstack(tup: Any) -> Traced:
    return _concatenate([_with_rank(2, part) for part in tup])


def _with_rank(least: int, a: Any) -> Traced:
    shape = node_of(a).shape
    return _reshaped(a, (1,) * (least - len(shape)) + shape)


def _splitting(function: Method) -> Method:
    def rule(ary: Traced, indices_or_sections: Any, axis: int = 0) -> list[Traced]:
        leading = (slice(None),) * normalize_axis_index(axis, ary.ndim)
        runs = function(np.arange(ary.shape[axis]), indices_or_sections)
        return [
            ary[(*leading, slice(run[0], run[-1] + 1) if len(run) else slice(0))] for run in runs
        ]

    return rule


for _function in (np.split, np.array_split):
    traces(_function)(_splitting(_function))
