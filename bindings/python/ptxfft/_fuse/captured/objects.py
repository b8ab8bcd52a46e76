"""The walk into the modules, classes and objects that are used whole.

Such an object, as one that is passed on is, may go anywhere. So it is watched in each attribute
that any of the code names, and nothing in it is lifted unless the object itself is copied.
"""

import inspect
from collections import deque
from collections.abc import Iterable
from functools import partial
from operator import attrgetter, is_not, itemgetter
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from ..stand_ins.errors import read_refusal
from . import libraries
from .bytecode import WHOLE
from .copies import slots_of
from .guards import Source
from .survey import is_special

if TYPE_CHECKING:
    from .captures import Walk

_USE_OUTSIDE = "use it outside, and pass in what it gives as an argument"
CONSTRUCTORS = {"__new__", "__init__", "__post_init__"}
# Special methods that count only if the code asks for them.
_ON_REQUEST = {*CONSTRUCTORS, "__eq__", "__hash__", "__repr__", "__del__", "__annotate_func__"}


def visit_module(walk: "Walk", source: Source) -> None:
    module = source.value
    if libraries.is_library(module):
        for _, name in walk.survey.steps:
            member = source._replace(name=f"{source.name}.{name}")
            check_pure(member, f"{module.__name__}.{name}")
    else:
        _namespace(walk, source, vars(module), walk.survey.named(vars(module)) | {"__getattr__"})


def visit_class(walk: "Walk", source: Source, wanted: Iterable[str]) -> None:
    cls = source.value
    if libraries.is_library(cls):
        check_pure(source, libraries.full_name(cls))
        return
    unwanted = _ON_REQUEST - walk.survey.words - set(wanted)
    for base in (*cls.__mro__, *type.mro(type(cls))[:-2]):
        if not libraries.is_library(base):
            members = vars(base)
            special = {n for n, x in members.items() if is_special(n) and inspect.isroutine(x)}
            _namespace(walk, source, members, walk.survey.named(members) | (special - unwanted))


def visit_instance(walk: "Walk", source: Source, lift: bool) -> Any:
    """With ``lift``, it may give a copy that has stand-ins."""
    value, cls, survey = source.value, type(source.value), walk.survey
    if not libraries.is_transparent(cls):
        what = f"is or holds a {cls.__name__}, whose state cannot be watched"
        raise read_refusal(source.name, what, _USE_OUTSIDE)
    wanted = CONSTRUCTORS if survey.reflects else ()
    visit_class(walk, walk.guards.constant(cls, source.name), wanted)
    items = None
    if isinstance(value, dict | MappingProxyType):
        items = _items(walk, walk.guards.read(source, lambda x: (*x, *x.values())), lift)
    elif isinstance(value, tuple | list | set | frozenset | deque):
        items = _items(walk, walk.guards.read(source, tuple), lift)
    slots = slots_of(cls)
    if hasattr(value, "__dict__"):
        walk.guards.expect(walk.guards.read(source, lambda x: len(x.__dict__)))
    # These have methods that we do not read, and that may read any attribute.
    has_methods = any(base.__module__.startswith(("collections", "enum")) for base in cls.__mro__)
    members = {}
    for name in sorted(survey.named({*getattr(value, "__dict__", ()), *slots}, has_methods)):
        get = attrgetter(name) if name in slots else partial(_member, name)
        part = walk.guards.read(source, get, f"{source.name}.{name}")
        result = walk.visit(part, WHOLE if has_methods else survey.paths(name), lift)
        if result is not part.value:
            members[name] = result
    return walk.copies.make(source, items, members) if items or members else value


def _items(walk: "Walk", items: Source, lift: bool) -> list[Any] | None:
    """What to trace with, if that is anything but the items themselves."""
    if libraries.is_constant(items.value):
        walk.guards.expect(items)
        return None
    walk.guards.expect(walk.guards.read(items, len))
    parts = (walk.guards.read(items, itemgetter(index)) for index in range(len(items.value)))
    results = [walk.visit(part, WHOLE, lift) for part in parts]
    return results if any(map(is_not, results, items.value)) else None


def _namespace(walk: "Walk", source: Source, members: Any, names: set[str]) -> None:
    walk.guards.expect(walk.guards.read(walk.guards.constant(members, source.name), len))
    for name in sorted(names):
        part = walk.guards.look_up(members, name, f"{source.name}.{name}")
        # A class has the descriptor, and not what the code gets from it.
        is_descriptor = hasattr(type(part.value), "__get__")
        walk.visit(part, WHOLE if is_descriptor else walk.survey.paths(name))


def visit_parts(walk: "Walk", source: Source, names: Iterable[str]) -> None:
    for name in sorted(names):
        walk.visit(walk.guards.read(source, attrgetter(name)), WHOLE)


def check_pure(source: Source, name: str) -> None:
    if libraries.is_impure(name):
        raise read_refusal(source.name, "may give something else at each call", _USE_OUTSIDE)


def _member(name: str, x: Any) -> Any:
    return x.__dict__[name]
