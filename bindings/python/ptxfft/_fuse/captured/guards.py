"""The reads that tell whether a trace still holds, and fetch its captured inputs."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from ..._arrays import Array

# What a read gives if it raises.
MISSING: Any = object()
# What a read expects if only later reads depend on it.
ANYTHING: Any = object()

# Those for which an equal value is as good as the same object.
_VALUES = (int, float, complex, str, bytes, range, np.number, np.bool_, np.dtype)
_BOUNDS = attrgetter("start", "stop", "step")


class Source(NamedTuple):
    """A value, the slot in which a check finds it, and what the user calls it."""

    value: Any
    slot: int
    name: str


class Contents(NamedTuple):
    """All that there is to know of a NumPy array."""

    shape: tuple[int, ...]
    dtype: np.dtype[Any]
    data: bytes

    @classmethod
    def of(cls, x: Array) -> "Contents":
        return cls(x.shape, x.dtype, x.tobytes())


# The slots of MISSING, and of a call's positional and keyword arguments.
NOWHERE, ARGS, KWARGS = range(3)


class Guards:
    """A flat list of reads. Each fills a slot from an earlier one, and may expect a value."""

    def __init__(self) -> None:
        self._slots: list[Any] = [MISSING, None, None]
        self._reads: dict[int, tuple[int, int, Callable[[Any], Any], Any]] = {}
        self._inputs: list[int] = []
        self._pairs: list[tuple[int, int]] = []
        self._distinct: list[int] = []
        self.nbytes = 0

    def constant(self, value: Any, name: str) -> Source:
        self._slots.append(value)
        return Source(value, len(self._slots) - 1, name)

    def read(self, source: Source, get: Callable[[Any], Any], name: str | None = None) -> Source:
        try:
            value = get(source.value)
        except Exception:
            value = MISSING
        slot = self.constant(None, "").slot
        self._reads[slot] = (slot, source.slot, get, ANYTHING)
        return Source(value, slot, source.name if name is None else name)

    def look_up(self, namespace: Mapping[str, Any], key: str, name: str) -> Source:
        return self.read(Source(MISSING, NOWHERE, name), partial(namespace.get, key))

    def expect(self, source: Source) -> None:
        """The read must give this object again, or an equal constant."""
        self._set(source.slot, source.value)

    def expect_same(self, source: Source, earlier: Source) -> None:
        """The two reads must give one object again."""
        self._pairs.append((source.slot, earlier.slot))

    def expect_alike(self, source: Source) -> None:
        """The read must give an object of this class, which no other such read gives."""
        self.expect(self.read(source, type))
        self._distinct.append(source.slot)

    def expect_contents(self, source: Source) -> None:
        self._set(source.slot, Contents.of(source.value))
        self.nbytes += source.value.nbytes

    def fetch(self, source: Source) -> None:
        """The read gives the next input."""
        self._inputs.append(source.slot)

    def reached(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """Every value that a check reads, or reads from."""
        slots = self._slots.copy()
        slots[ARGS], slots[KWARGS] = args, kwargs
        for slot, source, get, _ in self._reads.values():
            with suppress(Exception):
                slots[slot] = get(slots[source])
        return slots

    def check(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any] | None:
        """The present captured inputs, or None if anything else has changed."""
        slots = self._slots.copy()
        slots[ARGS], slots[KWARGS] = args, kwargs
        for slot, source, get, expected in self._reads.values():
            try:
                value = slots[slot] = get(slots[source])
            except Exception:
                value = slots[slot] = MISSING
            if value is not expected and expected is not ANYTHING and not same(value, expected):
                return None
        for slot, earlier in self._pairs:
            if slots[slot] is not slots[earlier]:
                return None
        if (distinct := self._distinct) and len({id(slots[n]) for n in distinct}) < len(distinct):
            return None
        return self._inputs and [slots[slot] for slot in self._inputs]

    def _set(self, slot: int, expected: Any) -> None:
        if slot in self._reads:
            self._reads[slot] = (*self._reads[slot][:3], expected)


def has_contents(x: Any) -> bool:
    """Whether its `Contents` are all that it holds."""
    return type(x) in (np.ndarray, np.memmap) and not x.dtype.hasobject


def same(value: Any, expected: Any) -> bool:
    """Whether a function could not tell the two apart, but by asking for their identity."""
    if value is expected:
        return True
    cls = type(expected)
    if cls is Contents:
        return (
            has_contents(value) and value.shape == expected.shape and Contents.of(value) == expected
        )
    if type(value) is not cls:
        return False
    if cls is tuple:
        return len(value) == len(expected) and all(map(same, value, expected))
    if cls is slice:
        return same(_BOUNDS(value), _BOUNDS(expected))
    if not isinstance(value, _VALUES) or value != expected:
        return False
    # Zeros of either sign are equal.
    return not isinstance(value, float | complex | np.inexact) or repr(value) == repr(expected)
