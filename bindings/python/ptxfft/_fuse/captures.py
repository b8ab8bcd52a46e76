"""Finds all that a function may read beside its arguments, so that none of it goes stale.

The walk starts at the function, follows the paths that its code reads, and goes on into the
functions that it finds. It runs none of them, so a branch that is not taken counts too. Each value
at the end of a path has one of three fates.

- It is *lifted*: it becomes an input that each call fetches, and a copy of the function is traced
  with a stand-in in its place. That is for arrays, and for floats that have been seen to change.
- It is *watched*: a guard has the function traced again when it changes.
- It is refused.

An object that is used whole, as one that is passed on is, may go anywhere. So it is watched in each
attribute that any of the code names, and nothing in it is lifted.
"""

import builtins
import functools
import inspect
import sys
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter, itemgetter
from types import CellType, FunctionType, MappingProxyType, MethodType, ModuleType
from typing import Any

from .._arrays import Arrays, Layout
from . import libraries
from .arguments import NUMBER, Path, place_name, role_of
from .bytecode import STORE, WHOLE, Paths, Step, by_first_step, reads_of
from .callables import Method, Wrapper, parameter
from .errors import TraceError
from .guards import ARGS, KWARGS, MISSING, Guards, Source, has_contents, same
from .overlay import Overlay
from .tracing import is_traced

# Each call compares a watched array with a copy, which takes about 4 µs at this size.
MOST_WATCHED_BYTES = 64 << 10

_USE_OUTSIDE = "use it outside, and pass in what it gives as an argument"
_METADATA = {(".", name) for name in ("shape", "ndim", "size", "dtype", "itemsize")}
_CONSTRUCTORS = {"__new__", "__init__", "__post_init__"}
# Special methods that count only if the code asks for them.
_ON_REQUEST = {*_CONSTRUCTORS, "__eq__", "__hash__", "__repr__", "__del__", "__annotate_func__"}
_ACCESSORS = {
    property: ("fget", "fset"),
    functools.cached_property: ("func",),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    functools.singledispatchmethod: ("dispatcher",),
    slice: ("start", "stop", "step"),
}


@dataclass
class Survey:
    """What holds for all the code that a function reaches. A walk needs it, and adds to it."""

    attributes: Paths = frozenset()
    written: set[Any] = field(default_factory=set)
    words: set[str] = field(default_factory=set)
    # The objects that are not to be lifted or copied, by their ids.
    pinned: dict[int, Any] = field(default_factory=dict)

    def size(self) -> int:
        return len(self.attributes) + len(self.written) + len(self.words) + len(self.pinned)


@dataclass
class Policy:
    """What a walk may lift."""

    # The kind and card of the call's arrays, or None if it has none.
    place: Layout | None
    lifts_arrays: bool
    # The first value of each captured float, or None if no float is to be lifted.
    first_values: dict[str, Any] | None


class Walk:
    """One pass over what a call reaches. Each `visit` returns the value to trace with."""

    def __init__(self, survey: Survey, policy: Policy, stand_in: Callable[[Any], Any]) -> None:
        self.guards = Guards()
        self.lifted: list[Source] = []
        self._survey, self._policy, self._stand_in = survey, policy, stand_in
        self._place = policy.place
        self._attributes = by_first_step(survey.attributes)
        self._reflects = bool(survey.words & libraries.REFLECTION)
        self._may_lift = not survey.words & libraries.TYPE_TESTS
        # Each object, which keeps its id from being used again, and what takes its place.
        self._visited: dict[tuple[int, Paths, bool], tuple[Any, Any]] = {}
        # The code could tell an object from what replaces it, if it also got it whole.
        self._replaced: set[int] = set()
        self._kept: set[int] = set()

    def function(self, function: Any) -> Any:
        source = self.guards.constant(function, getattr(function, "__name__", "the function"))
        if not isinstance(function, type) and not libraries.is_library(type(function)):
            source = self._step(source, (".", "__call__"))
        return self.visit(source, WHOLE, self._may_lift)

    def argument(self, function: Any, call: tuple[Any, Any], path: Path) -> Any:
        """The object at ``path`` in a call's positional and keyword arguments."""
        side, key, *rest = path
        name, paths = parameter(function, key)
        given = Source(call[side], (ARGS, KWARGS)[side], ("args", "kwargs")[side])
        source = self.guards.read(given, itemgetter(key), name or f"{given.name}[{key!r}]")
        for key in rest:
            source, paths = self._step(source, ("[", key)), WHOLE
        return self.visit(source, paths, self._may_lift)

    def record(self, cls: type) -> None:
        """The class of an argument that is a named tuple."""
        self._class(self.guards.constant(cls, cls.__name__), ())

    def visit(self, source: Source, paths: Paths, lift: bool = False) -> Any:
        value = source.value
        if not paths:
            return value
        if is_traced(value):
            raise _refusal(source, "holds a stand-in from an earlier trace", "return the new value")
        if libraries.is_constant(value):
            return self._constant(source, lift)
        lift = lift and id(value) not in self._survey.pinned
        key = (id(value), paths, lift)
        if key in self._visited and not isinstance(role_of(value), Arrays):
            self.guards.expect(source)
        else:
            # What reaches itself gets itself, and so is pinned if it is also replaced.
            self._visited[key] = value, value
            self._visited[key] = value, self._object(source, paths, lift)
        result = self._visited[key][1]
        if result is not value:
            self._replaced.add(id(value))
        elif () in paths:
            self._kept.add(id(value))
        if id(value) in self._replaced and id(value) in self._kept:
            self._survey.pinned[id(value)] = value
        return result

    def _constant(self, source: Source, lift: bool) -> Any:
        value, first = source.value, self._policy.first_values
        may_lift = lift and role_of(value) is NUMBER
        if may_lift and first is not None and not same(value, first.setdefault(source.name, value)):
            first[source.name] = MISSING
            return self._lift(source)
        self.guards.expect(source)
        return value

    def _lift(self, source: Source) -> Any:
        self.guards.fetch(source)
        self.lifted.append(source)
        return self._stand_in(source.value)

    def _object(self, source: Source, paths: Paths, lift: bool) -> Any:
        value, steps = source.value, by_first_step(paths)
        is_whole = () in paths
        kind = role_of(value)
        if steps.pop(STORE, None) and isinstance(kind, Arrays):
            self._survey.pinned[id(value)] = value
        # Each call can read `w[0]` and `w.shape` anew, without the rest of the array.
        is_computed_with = is_whole or any(how == "." for how, _ in steps.keys() - _METADATA)
        if isinstance(kind, Arrays) and is_computed_with:
            return self._array(source, kind, lift)
        overrides = {}
        for step, rest in steps.items():
            part = self._step(source, step)
            result = self.visit(part, rest, lift and not is_whole and self._is_kept(step[1]))
            if result is not part.value:
                overrides[step] = result
        if is_whole:
            return self._whole(source, lift and not steps)
        return Overlay(value, overrides) if overrides else value

    def _array(self, source: Source, kind: Arrays, lift: bool) -> Any:
        value = source.value
        if lift and self._policy.lifts_arrays:
            place = kind.in_place(value)[1][:2]
            self._place = self._place or place
            if place == self._place and _is_numeric(value):
                return self._lift(source)
        if has_contents(value) and value.nbytes <= MOST_WATCHED_BYTES:
            self.guards.expect_contents(source)
            return value
        if lift and self._place and (place := kind.in_place(value)[1][:2]) != self._place:
            what = f"is {place_name(place)}, in a call with {place_name(self._place)}"
            raise _refusal(source, what, "move it there and pass it in as an argument")
        what = (
            "is or holds an array that could change unseen, as only NumPy's arrays of up to "
            f"{MOST_WATCHED_BYTES >> 10} KiB can be watched"
        )
        raise _refusal(source, what)

    def _whole(self, source: Source, lift: bool) -> Any:
        value = source.value
        is_routine = inspect.isroutine(value) or type(value) is Method
        owner = getattr(value, "__self__", None) if is_routine else None
        if owner is not None and not isinstance(owner, ModuleType):
            return self._method(source, lift)
        self.guards.expect(source)
        if isinstance(value, Wrapper):
            inner = self.guards.constant(value.__wrapped__, source.name)
            result = self.visit(inner, WHOLE, lift)
            return value if result is inner.value else result
        if isinstance(value, FunctionType) and not libraries.is_library(value):
            return self._function(source, lift)
        if type(value) is partial:
            return self._partial(source, lift)
        if isinstance(value, ModuleType):
            self._module(source)
        elif isinstance(value, type):
            self._class(source, _CONSTRUCTORS)
        elif type(value) in _ACCESSORS:
            self._parts(source, _ACCESSORS[type(value)])
        elif libraries.is_routine(value):
            self._library_function(source)
        else:
            self._instance(source)
        return value

    def _function(self, source: Source, lift: bool) -> Any:
        function = source.value
        code, survey = function.__code__, self._survey
        reads = reads_of(code)
        survey.attributes |= reads.attributes
        survey.written |= reads.written
        survey.words |= reads.words
        self.guards.expect(self._step(source, (".", "__code__")))

        # A copy of the globals would miss a store to them.
        is_copyable = not reads.writes_globals and survey.written.isdisjoint(reads.globals)
        names = {}
        for name, paths in reads.globals.items():
            # The others are a tool's, such as those in the assertions that pytest rewrites.
            if name.isidentifier():
                part = self.guards.look_up(function.__globals__, name, name)
                if part.value is MISSING:
                    self.guards.expect(part)
                    part = self.guards.constant(getattr(builtins, name, MISSING), name)
                if (result := self.visit(part, paths, lift and is_copyable)) is not part.value:
                    names[name] = result

        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
        is_changed = bool(names)
        for name, cell in cells.items():
            if paths := reads.variables.get(name, frozenset()):
                part = self._cell(cell, name)
                result = self.visit(part, paths, lift and self._is_kept(name))
                if result is not part.value:
                    cells[name], is_changed = CellType(result), True

        defaults = self._bound(source, "__defaults__", function, lift, code.co_argcount)
        keywords = self._bound(source, "__kwdefaults__", function, lift)
        for name in reads.imports:
            self._import(name)
        self._parts(source, self._named(vars(function)))
        is_changed |= defaults is not function.__defaults__
        if not is_changed and keywords is function.__kwdefaults__:
            return function
        namespace = function.__globals__ | names if names else function.__globals__
        copy = FunctionType(code, namespace, function.__name__, defaults, tuple(cells.values()))
        copy.__kwdefaults__, copy.__dict__ = keywords, function.__dict__
        return copy

    def _bound(self, owner: Source, attribute: str, function: Any, lift: bool, end: int = 0) -> Any:
        """A tuple or a dict of arguments for ``function``. A tuple's last goes before ``end``."""
        values = getattr(owner.value, attribute)
        if not values and attribute != "keywords":
            return values
        source = self._step(owner, (".", attribute))
        is_tuple = isinstance(values, tuple)
        self.guards.expect(self.guards.read(source, len if is_tuple else tuple))
        results = {}
        for key in range(len(values)) if is_tuple else values:
            name, paths = parameter(function, key + end - len(values) if is_tuple and end else key)
            results[key] = self.visit(self.guards.read(source, itemgetter(key), name), paths, lift)
        if all(result is values[key] for key, result in results.items()):
            return values
        return tuple(results.values()) if is_tuple else results

    def _partial(self, source: Source, lift: bool) -> Any:
        value = source.value
        function = self.visit(self.guards.constant(value.func, source.name), WHOLE, lift)
        args = self._bound(source, "args", value.func, lift)
        keywords = self._bound(source, "keywords", value.func, lift)
        if function is value.func and args is value.args and keywords is value.keywords:
            return value
        return partial(function, *args, **keywords)

    def _method(self, source: Source, lift: bool) -> Any:
        """A bound method is a new object at each read, so only its parts are watched."""
        method = source.value
        function = getattr(method, "__func__", None)
        if function is None or libraries.is_sink(method):
            self.guards.expect(self._step(source, (".", "__qualname__")))
        if libraries.is_sink(method):
            return method
        name, paths = parameter(function, 0)
        name = name or source.name.rpartition(".")[0] or source.name
        owner = self.guards.read(source, attrgetter("__self__"), name)
        target = self.visit(owner, paths, lift and function is not None)
        if function is None:
            return method
        result = self.visit(self.guards.read(source, attrgetter("__func__")), WHOLE, lift)
        is_same = result is function and target is owner.value
        return method if is_same else MethodType(result, target)

    def _library_function(self, source: Source) -> None:
        """It counts only for what it has been given by the user."""
        function = source.value
        _check_pure(source, libraries.full_name(function))
        # NumPy's functions name the module that exports them.
        module, name = (getattr(function, each, "") for each in ("__module__", "__name__"))
        _check_pure(source, f"{module}.{name}")
        if hasattr(function, "__wrapped__"):
            if not libraries.is_library(inspect.unwrap(function)):
                self._parts(source, ["__wrapped__", "registry"])
        elif "<locals>" in getattr(function, "__qualname__", ""):
            for cell in getattr(function, "__closure__", None) or ():
                self.visit(self._cell(cell, source.name), WHOLE)

    def _import(self, name: str) -> None:
        while name:
            self.visit(self.guards.look_up(sys.modules, name, name), WHOLE)
            name = name.rpartition(".")[0]

    def _module(self, source: Source) -> None:
        module = source.value
        if libraries.is_library(module):
            for _, name in self._attributes:
                member = source._replace(name=f"{source.name}.{name}")
                _check_pure(member, f"{module.__name__}.{name}")
        else:
            self._namespace(source, vars(module), self._named(vars(module)) | {"__getattr__"})

    def _class(self, source: Source, wanted: Iterable[str]) -> None:
        cls = source.value
        if libraries.is_library(cls):
            _check_pure(source, libraries.full_name(cls))
            return
        unwanted = _ON_REQUEST - self._survey.words - set(wanted)
        for base in (*cls.__mro__, *type.mro(type(cls))[:-2]):
            if not libraries.is_library(base):
                members = vars(base)
                special = {n for n, x in members.items() if _is_special(n) and inspect.isroutine(x)}
                self._namespace(source, members, self._named(members) | (special - unwanted))

    def _instance(self, source: Source) -> None:
        value, cls = source.value, type(source.value)
        if not libraries.is_transparent(cls):
            what = f"is or holds a {cls.__name__}, whose state cannot be watched"
            raise _refusal(source, what, _USE_OUTSIDE)
        self._class(self.guards.constant(cls, source.name), _CONSTRUCTORS if self._reflects else ())
        if isinstance(value, dict | MappingProxyType):
            self._items(self.guards.read(source, lambda x: (*x, *x.values())))
        elif isinstance(value, tuple | list | set | frozenset | deque):
            self._items(self.guards.read(source, tuple))
        members = getattr(value, "__dict__", {})
        slots = {n for n in dir(cls) if inspect.ismemberdescriptor(getattr(cls, n, None))}
        names = {*members, *slots}
        if hasattr(value, "__dict__"):
            self.guards.expect(self.guards.read(source, lambda x: len(x.__dict__)))
        # These have methods that we do not read, and that may read any attribute.
        has_methods = any(
            base.__module__.startswith(("collections", "enum")) for base in cls.__mro__
        )
        for name in sorted(self._named(names, has_methods)):
            get = attrgetter(name) if name in slots else partial(_member, name)
            part = self.guards.read(source, get, f"{source.name}.{name}")
            self.visit(part, WHOLE if has_methods else self._paths(name))

    def _items(self, items: Source) -> None:
        if libraries.is_constant(items.value):
            self.guards.expect(items)
            return
        self.guards.expect(self.guards.read(items, len))
        for index in range(len(items.value)):
            self.visit(self.guards.read(items, itemgetter(index)), WHOLE)

    def _namespace(self, source: Source, members: Any, names: set[str]) -> None:
        self.guards.expect(self.guards.read(self.guards.constant(members, source.name), len))
        for name in sorted(names):
            part = self.guards.look_up(members, name, f"{source.name}.{name}")
            # A class has the descriptor, and not what the code gets from it.
            is_descriptor = hasattr(type(part.value), "__get__")
            self.visit(part, WHOLE if is_descriptor else self._paths(name))

    def _parts(self, source: Source, names: Iterable[str]) -> None:
        for name in sorted(names):
            self.visit(self.guards.read(source, attrgetter(name)), WHOLE)

    def _cell(self, cell: CellType, name: str) -> Source:
        return self.guards.read(self.guards.constant(cell, name), attrgetter("cell_contents"))

    def _step(self, source: Source, step: Step) -> Source:
        how, key = step
        if how == ".":
            return self.guards.read(source, attrgetter(key), f"{source.name}.{key}")
        return self.guards.read(source, itemgetter(key), f"{source.name}[{key!r}]")

    def _named(self, names: Iterable[str], every: bool = False) -> set[str]:
        """Those attributes of an object that is used whole which the code may read."""
        every = every or self._reflects
        return {n for n in names if (".", n) in self._attributes or (every and not _is_special(n))}

    def _paths(self, name: str) -> Paths:
        return WHOLE if self._reflects else self._attributes.get((".", name), WHOLE)

    def _is_kept(self, name: Any) -> bool:
        """Whether the code never assigns to this name, so that a stand-in may take its place."""
        return name not in self._survey.written


def _member(name: str, x: Any) -> Any:
    return x.__dict__[name]


def _is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


def _is_numeric(x: Any) -> bool:
    return getattr(getattr(x, "dtype", None), "kind", "f") in "biufc"


def _check_pure(source: Source, name: str) -> None:
    if libraries.is_impure(name):
        raise _refusal(source, "may give something else at each call", _USE_OUTSIDE)


def _refusal(source: Source, what: str, advice: str = "pass it in as an argument") -> TraceError:
    return TraceError(f"a fused function reads `{source.name}`, which {what}; {advice}")
