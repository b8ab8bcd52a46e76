"""Sorts a call's arguments into arrays, numbers and a key."""

import array
import functools
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from .._arrays import HOST, NUMPY, Array, Arrays, Layout, Shape, kind_of

# The subscripts that lead to a leaf of nested tuples, lists and dicts.
Path: TypeAlias = tuple[Any, ...]

# The part that a value plays in a call. That of an array is its kind.
NUMBER, CONSTANT, OBJECT = "number", "constant", "object"
SEQUENCE, RECORD, MAPPING = "sequence", "record", "mapping"
_ARRAY_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


@dataclass
class Placeholder:
    """A tensor with no values, for an abstract trace."""

    shape: Shape
    dtype: Any
    device: Any


class Arguments:
    """Calls with equal keys may share a trace, if their other objects pass its guards.

    Abstract ones take only the shapes and dtypes of arrays, for PyTorch's operator.
    """

    __slots__ = ("arrays", "is_abstract", "key", "numbers")

    def __init__(self, is_abstract: bool = False) -> None:
        self.is_abstract = is_abstract
        self.key: list[Any] = []
        self.arrays: list[Array] = []
        self.numbers: list[Any] = []

    def add_call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.add(args)
        if kwargs:
            self.key.append(tuple(kwargs))
            self.add(kwargs.values())

    def add(self, values: Iterable[Any]) -> None:
        """It takes the leaves in the order that `mapped` does."""
        key = self.key
        for x in values:
            cls: type = type(x)
            role = _role_of_class(cls)
            if isinstance(role, Arrays):
                x, layout = (x, role.describe(x)) if self.is_abstract else role.in_place(x)
                self.arrays.append(x)
                key.append(layout)
                continue
            key.append(cls)
            if role is NUMBER:
                self.numbers.append(x)
            elif role is CONSTANT:
                key.append(x)
            elif role is SEQUENCE or role is RECORD:
                key.append(len(x))
                self.add(x)
            elif role is MAPPING and _has_plain_keys(x):
                key.append(tuple(x))
                self.add(x.values())

    def extend(self, other: "Arguments") -> None:
        """Takes its inputs, and not its key."""
        self.arrays += other.arrays
        self.numbers += other.numbers

    def place(self) -> Layout | None:
        """The kind and the card that all the arrays must share, if there are any."""
        places = dict.fromkeys(role_of(x).describe(x)[:2] for x in self.arrays)
        if len(places) > 1:
            kinds = {kind for kind, _ in places}
            raise (TypeError if len(kinds) > 1 else ValueError)(
                f"a fused function was given {' and '.join(map(place_name, places))}; "
                "move them all to one library and one device"
            )
        return next(iter(places), None)


def role_of(x: Any) -> Any:
    """The part that a value plays."""
    cls: type = type(x)
    return _role_of_class(cls)


@functools.lru_cache(maxsize=256)
def _role_of_class(cls: Any) -> Arrays | str:
    if cls in (float, complex) or issubclass(cls, np.inexact):
        return NUMBER
    if cls in (int, bool, str, bytes, type(None)) or issubclass(
        cls, np.integer | np.bool_ | np.dtype
    ):
        return CONSTANT
    if cls in (tuple, list):
        return SEQUENCE
    if issubclass(cls, tuple) and hasattr(cls, "_make"):
        return RECORD
    if cls in (dict, OrderedDict):
        return MAPPING
    kind = kind_of(sys.modules["torch"].Tensor if cls is Placeholder else cls)
    if kind is not NUMPY or cls in (memoryview, array.array):
        return kind
    is_array = any(hasattr(cls, name) for name in _ARRAY_PROTOCOLS)
    return NUMPY if is_array and not issubclass(cls, np.generic) else OBJECT


def mapped(
    function: Callable[[Any, Path], Any],
    tree: Any,
    path: Path = (),
    records: set[type] | None = None,
) -> Any:
    """``tree`` with ``function(leaf, path)`` for each leaf.

    The classes of its named tuples are added to ``records``.
    """
    cls: Any = type(tree)
    role = role_of(tree)
    if role is MAPPING and _has_plain_keys(tree):
        return cls((k, mapped(function, x, (*path, k), records)) for k, x in tree.items())
    if role is not SEQUENCE and role is not RECORD:
        return function(tree, path)
    if role is RECORD and records is not None:
        records.add(cls)
    items = [mapped(function, x, (*path, i), records) for i, x in enumerate(tree)]
    return cls(items) if role is SEQUENCE else tuple.__new__(cls, items)


def place_name(layout: Layout) -> str:
    kind, card = layout[:2]
    return f"a {kind.name} array on {'the host' if card == HOST else f'card {card}'}"


def _has_plain_keys(mapping: dict[Any, Any]) -> bool:
    return all(type(key) in (str, int) for key in mapping)
