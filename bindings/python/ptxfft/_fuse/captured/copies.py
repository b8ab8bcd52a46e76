"""Copies of a user's lists, dicts and objects, which have stand-ins in place of their arrays."""

import inspect
from types import SimpleNamespace
from typing import Any

from ..arguments import MAPPING, RECORD, SEQUENCE, role_of
from ..stand_ins.errors import read_refusal
from .guards import Source, same
from .libraries import is_library, is_transparent, module_of


class Copies:
    """Those of one walk. A copy would miss a change to its object, and hide one to itself."""

    def __init__(self) -> None:
        self._states: list[tuple[str, Any, tuple[Any, ...]]] = []

    def make(self, source: Source, items: list[Any] | None, members: dict[str, Any]) -> Any:
        """A copy with these items and attributes. A dict's items are its keys, then its values."""
        value, cls = source.value, type(source.value)
        role, items = role_of(value), items or _items(value)
        if role is MAPPING:
            copy = cls(zip(items[: len(value)], items[len(value) :], strict=True))
        elif role is SEQUENCE or role is RECORD:
            copy = cls(items) if role is SEQUENCE else tuple.__new__(cls, items)
        else:
            copy = cls() if cls is SimpleNamespace else object.__new__(cls)
        slots = slots_of(cls)
        for name, member in (_members(value) | members).items():
            if name in slots:
                object.__setattr__(copy, name, member)
            else:
                vars(copy)[name] = member
        self._states += [(source.name, each, _state(each)) for each in (value, copy)]
        return copy

    def check(self) -> None:
        """Refuses a function that has changed a copy, or what it is a copy of."""
        for name, value, state in self._states:
            if not same(_state(value), state):
                advice = "make that change outside, or pass it in as separate arguments"
                raise read_refusal(name, "holds arrays and is changed by the function", advice)


def is_copyable(x: Any) -> bool:
    """Whether it is a plain container, or an object whose attributes are all that it holds."""
    cls = type(x)
    if role_of(x) in (SEQUENCE, RECORD, MAPPING) or cls is SimpleNamespace:
        return True
    bases = [base for base in cls.__mro__[:-1] if module_of(base) not in ("abc", "typing")]
    is_users = bool(bases) and not any(map(is_library, bases))
    return is_users and is_transparent(cls) and not hasattr(cls, "__del__")


def slots_of(cls: type) -> set[str]:
    return {name for name in dir(cls) if inspect.ismemberdescriptor(getattr(cls, name, None))}


def _items(x: Any) -> list[Any]:
    if isinstance(x, dict):
        return [*x, *x.values()]
    return list(x) if isinstance(x, tuple | list) else []


def _members(x: Any) -> dict[str, Any]:
    slots = sorted(slots_of(type(x)) - {"__dict__"})
    return {n: getattr(x, n) for n in slots if hasattr(x, n)} | getattr(x, "__dict__", {})


def _state(x: Any) -> tuple[Any, ...]:
    return (*_items(x), *_members(x).items())
