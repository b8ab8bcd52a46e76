"""The rules for indexing, and for NumPy's functions that move elements.

Where it can, NumPy itself checks the arguments and finds the shape, on an array with no memory.
"""

import functools
from collections.abc import Sequence
from operator import getitem, index
from typing import Any

import numpy as np

from .._axes import normalize_axis_index, normalize_axis_tuple
from .dispatch import if_present, traces
from .errors import refusal
from .maps import astype, full_like, result_type
from .stand_in import Method, StandIn, active
from .traced import Traced, apply, kind, new, node_of, view


def _hollow(a: Any) -> Any:
    """A NumPy array of the same shape, whose elements have no bytes."""
    return np.empty(a.shape if isinstance(a, Traced) else (), np.dtype([]))


def _reshaped(a: Any, shape: Sequence[int]) -> Traced:
    return view(a, active().trace.reshape(node_of(a), shape))


def _asking(function: Method) -> Method:
    return lambda a, *arguments, **keywords: function(_hollow(a), *arguments, **keywords)


def _reshaping(function: Method) -> Method:
    def rule(a: Any, *arguments: Any, **keywords: Any) -> Traced:
        return _reshaped(a, function(_hollow(a), *arguments, **keywords).shape)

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
    return _reshaped(a, _hollow(a).reshape(shape).shape)


@traces(np.ravel)
def _ravel(a: Any, order: str = "C") -> Traced:
    return _reshape(a, -1)


@traces(np.broadcast_to)
def _broadcast_to(array: Any, shape: Any) -> Traced:
    shape = np.broadcast_to(_hollow(array), shape).shape
    return view(array, active().trace.broadcast(node_of(array), shape), "a broadcast array")


@traces(getitem)
def _getitem(a: Traced, key: Any) -> Traced:
    parts = key if isinstance(key, tuple) else (key,)
    if not all(map(_is_basic, parts)):
        raise refusal("fancy or boolean indexing; use slices, or numpy.where")
    hollow = _hollow(a)[key]
    ranges = [part for part in parts if part is not None]
    if ... in ranges:
        at = ranges.index(...)
        ranges[at : at + 1] = [slice(None)] * (a.ndim + 1 - len(ranges))
    node, trace = node_of(a), active().trace
    for axis, part in enumerate(ranges):
        whole = range(a.shape[axis])
        kept = whole[part] if isinstance(part, slice) else whole[whole[part] :][:1]
        if kept != whole:
            start, step = kept.start if kept else 0, kept.step if kept[1:] else 1
            node = trace.slice(node, axis, start, step, len(kept))
    node = trace.reshape(node, hollow.shape)
    return view(a, node) if isinstance(hollow, np.ndarray) else new(node, is_scalar=True)


def _is_basic(part: object) -> bool:
    if isinstance(part, bool | StandIn):
        return False
    return part is None or part is ... or isinstance(part, int | np.integer | slice)


@traces(np.flip)
def _flip(m: Any, axis: Any = None) -> Traced:
    m = view(m, node_of(m))
    axes = range(m.ndim) if axis is None else normalize_axis_tuple(axis, m.ndim)
    return _getitem(m, tuple(slice(None, None, -1 if n in axes else 1) for n in range(m.ndim)))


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
    shape = np.concatenate([_hollow(part) for part in parts], axis).shape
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
