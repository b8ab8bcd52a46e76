"""The rules for reading and assigning items."""

from operator import getitem, index, setitem
from typing import Any

import numpy as np

from . import dtypes
from .dispatch import traces
from .errors import refusal
from .maps import astype
from .stand_in import StandIn, active
from .traced import Traced, apply, hollow, kind, new, node_of, view


@traces(getitem)
def _getitem(a: Traced, key: Any) -> Traced:
    if not all(map(_is_basic, _parts(key))):
        raise refusal("fancy or boolean indexing; use slices, or numpy.where")
    taken = hollow(a)[key]
    node, trace = node_of(a), active().trace
    for axis, kept in _ranges(a, key):
        start, step = kept.start if kept else 0, kept.step if kept[1:] else 1
        node = trace.slice(node, axis, start, step, len(kept))
    node = trace.reshape(node, taken.shape)
    return view(a, node) if isinstance(taken, np.ndarray) else new(node, is_scalar=True)


@traces(setitem)
def _setitem(a: Traced, key: Any, value: Any) -> Traced:
    """What the array becomes."""
    if type(value) in (int, complex):
        # NumPy checks that one of these fits.
        np.empty((), dtypes.nearest(node_of(a).dtype))[...] = value
    value, parts = astype(value, a.dtype), _parts(key)
    if all(map(_is_basic, parts)):
        spread = _in_place(a, key, value)
        return apply("where", _region(a, key), spread, a)
    if not value.ndim and not any(isinstance(part, StandIn) for part in parts):
        mask = np.zeros(a.shape, bool)
        mask[key] = True
        return apply("where", mask, value, a)
    if not value.ndim and isinstance(key, Traced) and kind(key) == "b":
        if key.shape != a.shape[: key.ndim]:
            raise IndexError(f"a boolean index of the shape {key.shape} does not match {a.shape}")
        return apply("where", key[(..., *[None] * (a.ndim - key.ndim))], value, a)
    raise refusal("this assignment with fancy or boolean indexing; use slices, or numpy.where")


def _region(a: Traced, key: Any) -> Any:
    """Where a basic index leads. Its tables are only as long as the axes."""
    region: Any = True
    for axis, kept in _ranges(a, key):
        row = np.zeros((a.shape[axis], *[1] * (a.ndim - axis - 1)), bool)
        row[np.arange(kept.start, kept.stop, kept.step)] = True
        region = apply("logical_and", region, row) if region is not True else row
    return region


def _in_place(a: Traced, key: Any, value: Traced) -> Any:
    """An array that broadcasts to ``a``, and has the value where a basic index leads."""
    shape = np.shape(hollow(a)[key])
    while value.ndim > len(shape) and len(value) == 1:
        value = value[0, ...]
    spread: Any = np.broadcast_to(value, shape)
    if not value.ndim or not spread.size:
        return value if spread.size else a
    ranges = dict(_ranges(a, key))
    spread = spread.reshape([len(ranges.get(axis, range(n))) for axis, n in enumerate(a.shape)])
    for axis, kept in ranges.items():
        if kept.step < 0:
            spread, kept = np.flip(spread, axis), kept[::-1]
        leading = (slice(None),) * axis
        if kept[1:] and kept.step > 1:
            gapped = np.pad(np.expand_dims(spread, axis + 1), {axis + 1: (0, kept.step - 1)})
            merged = gapped.reshape(*spread.shape[:axis], -1, *spread.shape[axis + 1 :])
            spread = merged[(*leading, slice(kept[-1] + 1 - kept[0]))]
        spread = np.pad(spread, {axis: (kept[0], a.shape[axis] - 1 - kept[-1])})
    return spread


def _parts(key: Any) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)


def _is_basic(part: object) -> bool:
    if isinstance(part, bool | StandIn):
        return False
    return part is None or part is ... or isinstance(part, int | np.integer | slice)


def _ranges(a: Traced, key: Any) -> list[tuple[int, range]]:
    """The positions that a valid basic index keeps, for each axis that it changes."""
    parts = [part for part in _parts(key) if part is not None]
    if ... in parts:
        at = parts.index(...)
        parts[at : at + 1] = [slice(None)] * (a.ndim + 1 - len(parts))
    ranges = []
    for axis, part in enumerate(parts):
        whole = range(a.shape[axis])
        kept = whole[part] if isinstance(part, slice) else whole[whole[part] :][:1]
        bounds = (part.start, part.stop) if isinstance(part, slice) else ()
        if any(it is not None and abs(index(it)) > len(whole) for it in bounds):
            active().overrun.add(len(whole))
        if kept != whole:
            ranges.append((axis, kept))
    return ranges
